"""From MeSH and training files to the prepared corpus."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from meshwright.arrays import Ints, load_arrays, save_arrays
from meshwright.errors import DataError
from meshwright.mesh.thesaurus import Thesaurus
from meshwright.model.folder import Model
from meshwright.parallel import cores, ordered_map
from meshwright.sources.batch import Analyser
from meshwright.sources.dictionary import Dictionary
from meshwright.sources.dictionary_build import build_dictionary
from meshwright.text.journals import Journals
from meshwright.text.lexicon import Lexicon, WordCounts, build_lexicon, count_words
from meshwright.training.alignment import Pair, learn_bridge, read_pairs, term_pairs
from meshwright.training.corpus import Corpus, encode, write_corpus
from meshwright.training.counts import entry_outcomes
from meshwright.training.parts import CALIBRATION, DROPPED, RANKER, SOURCES, assign_parts
from meshwright.training.settings import CorpusSettings
from meshwright.training.shards import SHARD_SIZE, Citation, Tally, load_shard, write_shards

logger = logging.getLogger(__name__)

_FEWEST_HELD_OUT = 6
_MOST_COUNTED_WORDS = 3_000_000
_ERRORS_SHOWN = 5
_MOST_PAIRS = 100_000
_LEAST_FOR_PROCESSES = 20 << 20  # bytes to read
_MOST_PROCESSES = 61  # Windows allows no more


class Prepared(NamedTuple):
    """All that the learning stages start from."""

    thesaurus: Thesaurus
    analyser: Analyser
    corpus: Corpus
    entry_counts: Ints  # [entry, exact or not, matched or right], over the sources' part
    held_out: dict[int, list[Citation]]  # the ranker's and the calibration part, in corpus order

    @classmethod
    def load(cls, folder: Path) -> "Prepared":
        held_out = (folder / "held-out.msgpack").read_bytes()
        return cls(
            Thesaurus.load(folder / "mesh"),
            Analyser.load(folder),
            load_arrays(folder / "corpus", Corpus),
            np.load(folder / "entry-counts.npy"),
            msgspec.msgpack.decode(held_out, type=dict[int, list[Citation]]),
        )


def _write_dictionary(folder: Path, thesaurus: Thesaurus) -> None:
    save_arrays(folder, build_dictionary(thesaurus))


_workers_thesaurus = cache(Thesaurus.load)


def _in_worker(job: Callable[[Thesaurus], None], mesh: Path) -> None:
    job(_workers_thesaurus(mesh))


def _read_files(files: Sequence[Path], thesaurus: Thesaurus, folder: Path) -> list[Path]:
    """Each file's folder of shards. The dictionary is built meanwhile."""
    folders = [folder / "shards" / str(number) for number in range(len(files))]
    jobs = [partial(_write_dictionary, folder / "shards" / "dictionary")]
    for path, shards in zip(files, folders, strict=True):
        if not (shards / "tally.msgpack").exists():
            jobs.append(partial(write_shards, path, shards))
    if cores() == 1 or sum(path.stat().st_size for path in files) < _LEAST_FOR_PROCESSES:
        for job in jobs:
            job(thesaurus)
    else:
        processes = min(cores(), len(jobs), _MOST_PROCESSES)
        with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
            list(pool.map(partial(_in_worker, mesh=folder / "mesh"), jobs))
    return folders


def _total(folders: Sequence[Path]) -> tuple[WordCounts, Counter[tuple[str, str]]]:
    words = WordCounts(Counter(), Counter(), Counter())
    journals, unknown = Counter[tuple[str, str]](), Counter[str]()
    for folder in folders:
        tally = msgspec.msgpack.decode((folder / "tally.msgpack").read_bytes(), type=Tally)
        unknown.update(tally.unknown)
        for error in tally.errors[:_ERRORS_SHOWN]:
            logger.warning("Left out: %s", error)
        if len(tally.errors) > _ERRORS_SHOWN:
            logger.warning("and %d more records of that file", len(tally.errors) - _ERRORS_SHOWN)
        journals.update({(short, full): count for short, full, count in tally.journals})
        for total, counts in zip(words, tally.words, strict=True):
            total.update(counts)
        if len(words.documents) > _MOST_COUNTED_WORDS:
            kept = [word for word, _ in words.documents.most_common(_MOST_COUNTED_WORDS // 2)]
            words = WordCounts(*(Counter({word: total[word] for word in kept}) for total in words))
    if unknown:
        logger.warning(
            "Left out %d uses of %d headings that this MeSH lacks, such as %s",
            unknown.total(),
            len(unknown),
            "; ".join(name for name, _ in unknown.most_common(3)),
        )
    return words, journals


def _lexicon(
    words: WordCounts, citations: int, thesaurus: Thesaurus, most: int
) -> tuple[Lexicon, list[str]]:
    fewest = 3 if citations > 20_000 else 1
    spellings = [word for word, count in words.documents.most_common(most) if count >= fewest]
    # MeSH's own words are what French cognates must reach.
    names = count_words(thesaurus.names).documents
    return build_lexicon(words, citations, [*spellings, *names])


def _shards(folders: Sequence[Path], parts: Sequence[Ints]) -> Iterator[tuple[Path, Ints]]:
    for folder, of_file in zip(folders, parts, strict=True):
        for number, start in enumerate(range(0, len(of_file), SHARD_SIZE)):
            if (of_shard := of_file[start : start + SHARD_SIZE]).any():
                yield folder / f"{number}.msgpack", of_shard


def _own_pairs(shards: Iterator[tuple[Path, Ints]]) -> list[Pair]:
    pairs: list[Pair] = []
    for path, parts in shards:
        for citation, part in zip(load_shard(path), parts.tolist(), strict=True):
            if part == SOURCES and citation.french and citation.language != "fr":
                both = zip(citation.french, (citation.title, citation.abstract), strict=True)
                pairs += filter(all, both)
        if len(pairs) > _MOST_PAIRS:
            break
    return pairs


def _encode_all(shards: Iterator[tuple[Path, Ints]], analyser: Analyser, folder: Path) -> None:
    counts = np.zeros((len(analyser.dictionary.entries), 2, 2), np.int32)
    held_out: dict[int, list[Citation]] = {RANKER: [], CALIBRATION: []}

    def encode_shard(shard: tuple[Path, Ints]) -> tuple[list[Citation], Corpus, Ints]:
        path, parts = shard
        citations = [one for one, part in zip(load_shard(path), parts, strict=True) if part]
        batch = analyser.analyse([one.document() for one in citations])
        piece = encode(citations, batch, parts[parts != DROPPED])
        return citations, piece, entry_outcomes(batch, piece.labels, piece.facts["part"] == SOURCES)

    def pieces() -> Iterator[Corpus]:
        for citations, piece, outcomes in ordered_map(encode_shard, shards, cores()):
            np.add.at(counts.ravel(), outcomes, 1)
            for part, held in held_out.items():
                held += [citations[row] for row in piece.rows(part)]
            yield piece

    write_corpus(pieces(), folder / "corpus")
    np.save(folder / "entry-counts.npy", counts)
    (folder / "held-out.msgpack").write_bytes(msgspec.msgpack.encode(held_out))


def prepare(
    files: Sequence[Path],
    validation: Path | None,
    parallel: Sequence[Path],
    thesaurus: Thesaurus,
    settings: CorpusSettings,
    seed: int,
    folder: Path,
    earlier: Model | None = None,
) -> None:
    """Fill `folder` for `Prepared.load`. An `earlier` model keeps its words and journals."""
    thesaurus.save(folder / "mesh")
    pairs = [pair for path in parallel for pair in read_pairs(path)]
    folders = _read_files([*files, *filter(None, [validation])], thesaurus, folder)
    summaries = [np.load(shards / "summary.npy") for shards in folders]
    sizes = [len(summary) for summary in summaries]
    summary = np.concatenate(summaries)
    del summaries
    words, journal_counts = _total(folders)
    validating = np.arange(len(summary)) >= sum(sizes[: len(files)])
    seen = np.zeros(len(summary), bool)
    if earlier:
        pmids, texts = earlier.trained()
        seen = np.isin(summary["pmid"], pmids) | np.isin(summary["text"], texts)
    parts = assign_parts(summary, validating, seen, settings, seed)
    totals = np.bincount(parts, minlength=4)
    if totals[RANKER] < _FEWEST_HELD_OUT or not totals[CALIBRATION]:
        usable = np.count_nonzero((parts != DROPPED) & ~seen)
        hint = ". Or give old and new records together, from a model that saw none of them"
        raise DataError(
            f"only {usable} of {len(parts)} records have text and known headings, are of the years "
            f"and methods asked for{', and are new to the earlier model' if earlier else ''}: "
            f"training needs {4 * _FEWEST_HELD_OUT}, and one more in any validation file"
            f"{hint if earlier else ''}"
        )
    logger.info(
        "%d citations fit the sources, %d the ranker and %d the cut-offs; "
        "%d are unindexed, replaced, deleted or not selected",
        *totals[[SOURCES, RANKER, CALIBRATION, DROPPED]],
    )
    by_file = np.split(parts, np.cumsum(sizes)[:-1])
    dictionary = load_arrays(folder / "shards" / "dictionary", Dictionary)
    if earlier:
        analyser = earlier.analyser._replace(dictionary=dictionary)
    else:
        lexicon, spellings = _lexicon(
            words, int(summary["labelled"].sum()), thesaurus, settings.words
        )
        if summary["french"].any():
            pairs += _own_pairs(_shards(folders, by_file))
        bridge = learn_bridge([*pairs, *term_pairs(thesaurus)], lexicon, spellings)
        analyser = Analyser(lexicon, bridge, dictionary, Journals.of(journal_counts, fewest=5))
    analyser.save(folder)
    _encode_all(_shards(folders, by_file), analyser, folder)
