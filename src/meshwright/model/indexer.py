"""The Indexer: documents in, headings out."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from meshwright.arrays import Ints
from meshwright.document import Document, Failure, Heading, Record
from meshwright.errors import DataError
from meshwright.formats import as_records
from meshwright.model.background import ASSIGNED
from meshwright.model.batching import USUAL_HEADINGS, batches
from meshwright.model.folder import STARTER, Model, contains, read_manifest
from meshwright.model.options import Options, parse_options
from meshwright.model.ranking import PAPER_SYSTEMS, Chooser
from meshwright.model.results import Assembler, grouped, named
from meshwright.parallel import cores, ordered_map
from meshwright.sources.batch import Batch
from meshwright.sources.probe_net import CANDIDATES
from meshwright.text.identity import identities

Result = TypeVar("Result")


def load(path: str | Path | None = None) -> "Indexer":
    """The model in a folder, or the bundled starter."""
    return Indexer(STARTER if path is None else Path(path))


class Indexer:
    """Thread-safe. Keywords are the fields of `Options`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, read_manifest(folder)
        self._model = Model(folder)
        self.thesaurus = self._model.thesaurus
        self._steps = lru_cache(maxsize=32)(self._prepare)

    def _prepare(self, options: Options) -> tuple[Chooser, Assembler]:
        chooser = Chooser(self._model, self.manifest, options)
        return chooser, Assembler(chooser)

    def index(self, items: Any, **options: Any) -> Iterator[Record]:
        """One result for each string, dict, document or row of a frame, in order."""
        records = as_records(items, columns=options.pop("columns", None))
        chooser, assembler = self._steps(parse_options(options))
        return self._run(records, chooser.options, assembler.results)

    def suggest(self, text: str | Document, **options: Any) -> list[Heading]:
        """One text's headings, best first."""
        (result,) = self.index([text], **options)
        if isinstance(result, Failure):
            raise DataError(result.error)
        return list(result.headings or ())

    def rank(
        self, items: Any, **options: Any
    ) -> Iterator[tuple[tuple[str, ...], tuple[float, ...]]]:
        """Only heading ids and scores, which is faster. An item that fails raises."""
        chooser, _ = self._steps(parse_options(options))

        def ids_and_scores(batch: Batch) -> Iterable[Any]:
            offsets, headings, values = chooser.choose(batch).scores
            ids = grouped(named(self.thesaurus.ids, headings), offsets)
            return zip(ids, grouped(values.tolist(), offsets), strict=True)

        for result in self._run(as_records(items), chooser.options, ids_and_scores):
            if isinstance(result, Failure):
                raise DataError(f"{result.id}: {result.error}")
            yield result

    def _run(
        self, records: Iterable[Record], options: Options, step: Callable[[Batch], Iterable[Result]]
    ) -> Iterator[Result | Failure]:
        def run_batch(records: list[Record]) -> list[Result | Failure]:
            documents = [record for record in records if isinstance(record, Document)]
            if not documents:
                return list(records)  # type: ignore[arg-type]
            batch = self._model.analyser.analyse(documents, options.language)
            results = zip(step(batch), batch.languages, strict=True)
            return [
                record if isinstance(record, Failure) else self._checked(record, *next(results))
                for record in records
            ]

        jobs = options.jobs or cores()
        # A low threshold keeps nearly every candidate.
        headings = options.top or (USUAL_HEADINGS if options.threshold is None else CANDIDATES)
        return chain.from_iterable(ordered_map(run_batch, batches(records, jobs, headings), jobs))

    def _checked(self, document: Document, result: Result, language: str) -> Result | Failure:
        if language in self.manifest.languages:
            return result
        return Failure(
            document.id,
            f"its language is '{language}', which this model lacks; "
            "if that is wrong, give --language en or fr",
            document,
        )

    def threshold(self, document: Document, **options: Any) -> float:
        """The lowest score that the default cut-off would keep for this document."""
        chooser, _ = self._steps(replace(parse_options(options), top=None, threshold=None))
        batch = self._model.analyser.analyse([document], chooser.options.language)
        if chooser.method in PAPER_SYSTEMS:
            return round(float(chooser.choose(batch).scores.values.min(initial=1)), 5)
        return float(chooser.thresholds(batch)[0])

    def trained_on(self, document: Document) -> bool:
        """Whether its PMID, or its title with its abstract, was among the training citations."""
        return any(map(contains, self._model.trained(), identities([document])[0].tolist()))

    @property
    def frequencies(self) -> Ints:
        """In how many training citations each heading stood."""
        return np.array(self._model.background().counts[:, ASSIGNED])
