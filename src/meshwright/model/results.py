"""Chosen headings as the records that callers get."""

from collections.abc import Iterable, Sequence
from itertools import islice, repeat
from typing import Any

import numpy as np
from msgspec.structs import replace

from meshwright.arrays import Bools, Floats, Ints, offsets_of, rows_of
from meshwright.document import (
    FIELDS,
    AttendedWord,
    Concept,
    Document,
    Evidence,
    Heading,
    Qualifier,
)
from meshwright.mesh.check_tags import NEVER_MAJOR
from meshwright.methods import evidence
from meshwright.methods.combinations import combinations_of, combine
from meshwright.methods.pairs import Pairs
from meshwright.methods.supplementary import supplementary
from meshwright.model.ranking import Choice, Chooser, has_usable_text
from meshwright.sources.batch import Batch
from meshwright.sources.neighbours import related
from meshwright.sources.scores import Scores

UNKNOWN: Iterable[Any] = repeat(None)


def rounded(scores: Floats) -> list[Any]:
    return list(scores.astype(float).round(5).tolist())


def grouped(values: Iterable[Any], offsets: Ints) -> list[tuple[Any, ...]]:
    remaining = iter(values)
    return [tuple(islice(remaining, length)) for length in np.diff(offsets).tolist()]


def named(names: Sequence[Any], numbers: Ints) -> Iterable[Any]:
    return map(names.__getitem__, numbers.tolist())


class Assembler:
    """Whole columns are turned into objects at once, since this part holds the GIL."""

    def __init__(self, chooser: Chooser) -> None:
        self._chooser, self._model = chooser, chooser.model
        self._thesaurus = thesaurus = chooser.model.thesaurus
        self._names, self._labels = thesaurus.labels(chooser.options.labels)
        self._qualifier_ids = [qualifier.id for qualifier in thesaurus.qualifiers]
        self._never_major = [thesaurus.numbers.get(id_, -1) for id_ in NEVER_MAJOR]
        self._combinations = combinations_of(thesaurus, self._names, self._labels)

    def results(self, batch: Batch) -> list[Document]:
        choice = self._chooser.choose(batch)
        chosen, candidates = choice.scores, choice.ranking.candidates
        majors = self._majors(choice)
        pairs, starred = self._own_pairs(choice), None
        types = concepts = UNKNOWN
        if candidates and (record := self._model.record()):
            logits = record.logits(chosen, *candidates.reading)
            if len(record.arrays.qualifiers):
                pairs, starred = record.pairs(
                    logits,
                    chosen,
                    self._model.ranker(self._chooser.method).calibration.pair_threshold,
                )
            if len(record.arrays.types):
                types = self._types(record.types(logits), has_usable_text(batch))
        if candidates and len(self._thesaurus.links.supplements.utf8):
            concepts = self._supplementary(choice, batch)
        headings = map(
            Heading,
            named(self._thesaurus.ids, chosen.headings),
            named(self._names, chosen.headings),
            rounded(chosen.values),
            UNKNOWN if majors is None else majors.tolist(),
            self._qualifiers(pairs, starred, majors, len(chosen.values)) if pairs else UNKNOWN,
            self._evidence(choice, batch),
            self._related(choice),
        )
        rows = grouped(headings, chosen.offsets)
        if pairs and self._combinations:
            rows = list(map(self._combined, rows))
        attention = self._attention(batch) if self._chooser.options.attention else UNKNOWN
        return [
            replace(
                document,
                language=language,
                headings=headings,
                publication_types=kinds,
                supplementary=substances,
                attention=weights,
                original=document,
            )
            for document, language, headings, kinds, substances, weights in zip(
                batch.documents, batch.languages, rows, types, concepts, attention, strict=False
            )
        ]

    def _majors(self, choice: Choice) -> Bools | None:
        chosen, (_, stars, _, candidates, *_) = choice.scores, choice.ranking
        if stars is None or candidates is None:
            return None
        calibration = self._model.ranker(self._chooser.method).calibration
        if max(calibration.star_thresholds) < 0:
            return None
        least = np.take(calibration.star_thresholds, candidates.regimes)[rows_of(chosen.offsets)]
        likely = chosen.values * stars[choice.origins] >= np.where(least < 0, 0.3, least)
        return np.logical_and(likely, ~np.isin(chosen.headings, self._never_major))

    def _own_pairs(self, choice: Choice) -> Pairs | None:
        """The method's pairs, for the headings that were chosen."""
        pairs = choice.ranking.pairs
        if pairs is None:
            return None
        entries = np.full(len(choice.ranking.scores.values) + 1, -1)
        entries[choice.origins] = np.arange(len(choice.origins))
        entries = entries[pairs.entries]
        order = np.argsort(entries, kind="stable")[np.count_nonzero(entries < 0) :]
        return Pairs(entries[order], pairs.qualifiers[order], pairs.scores[order])

    def _qualifiers(
        self, pairs: Pairs, starred: Bools | None, majors: Bools | None, entries: int
    ) -> list[tuple[Qualifier, ...]]:
        stars = UNKNOWN
        if starred is not None and majors is not None:
            stars = (starred & majors[pairs.entries]).tolist()
        qualifiers = map(
            Qualifier,
            named(self._qualifier_ids, pairs.qualifiers),
            named(self._labels, pairs.qualifiers),
            rounded(pairs.scores),
            stars,
        )
        return grouped(qualifiers, offsets_of(np.bincount(pairs.entries, minlength=entries)))

    def _combined(self, headings: tuple[Heading, ...]) -> tuple[Heading, ...]:
        known, wanted = self._combinations, self._chooser.wanted
        if not any((one.id, its.id) in known for one in headings for its in one.qualifiers or ()):
            return headings
        numbers = self._thesaurus.numbers
        combined = combine(
            headings, known, lambda new: wanted is None or wanted[numbers[new.id or ""]]
        )
        return combined[: self._chooser.options.top]

    def _evidence(self, choice: Choice, batch: Batch) -> list[tuple[Evidence, ...]]:
        if self._chooser.options.path == "neighbours":
            return [()] * len(choice.origins)
        candidates = choice.ranking.candidates
        weighed = candidates and (self._model.bag(), candidates.reading.inputs)
        offsets, spans = evidence.evidence(choice.scores, batch, weighed)
        fields, starts, ends, sources = spans.T
        columns = named(FIELDS, fields), starts.tolist(), ends.tolist()
        return grouped(map(Evidence, *columns, named(evidence.SOURCES, sources)), offsets)

    def _related(self, choice: Choice) -> Iterable[tuple[str, ...] | None]:
        neighbours, index = choice.ranking.neighbours, self._model.neighbours()
        if neighbours is None or index is None:
            return UNKNOWN
        offsets, pmids = related(neighbours, index, choice.scores)
        return grouped(map(str, pmids.tolist()), offsets)

    def _types(self, types: Scores, usable: Bools) -> list[tuple[Concept, ...]]:
        types = types.keep(usable[rows_of(types.offsets)])
        columns = named(self._thesaurus.ids, types.headings), named(self._names, types.headings)
        return grouped(map(Concept, *columns, rounded(types.values)), types.offsets)

    def _supplementary(self, choice: Choice, batch: Batch) -> list[tuple[Concept, ...]]:
        sizes, background = self._model.analyser.dictionary.sizes, self._model.background()
        found = supplementary(choice.ranking.scores, batch.matches, background, sizes)
        records = map(self._thesaurus.supplement, found.headings.tolist())
        scored = zip(records, rounded(found.values), strict=True)
        return grouped((Concept(*record, score) for record, score in scored), found.offsets)

    def _attention(self, batch: Batch) -> list[tuple[AttendedWord, ...]]:
        offsets, words, weights = (
            self._model.probe(self._chooser.probe_kind).read(batch).attention()
        )
        tokens = batch.tokens
        spans = (
            named(FIELDS, tokens.field[words]),
            tokens.start[words].tolist(),
            tokens.end[words].tolist(),
        )
        return grouped(map(AttendedWord, *spans, map(tuple, rounded(weights))), offsets)
