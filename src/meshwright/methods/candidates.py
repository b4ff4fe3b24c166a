"""The list that MTI and MAIF revise: every heading that either path suggests."""

from typing import Any, NamedTuple

import numpy as np

from meshwright.arrays import Bools, Floats, Ints, Ragged, rows_of
from meshwright.sources.keys import distinct, documents_of, headings_of, keys_of, places_in
from meshwright.sources.scores import Scores, descending

# A path lists even its faintest guesses; this much makes one a recommendation.
_LEAST_TRUST, _LEAST_VOTE = 0.2, 0.07


def sums(places: Ints, values: Any, size: int) -> Floats:
    """Floats even if there is nothing to add up, when `np.bincount` gives integers."""
    return np.bincount(places, values, size).astype(float, copy=False)


def maxima(places: Ints, values: Floats, size: int) -> Floats:
    highest = np.zeros(size)
    np.maximum.at(highest, places, values)
    return highest


def follow(links: Ragged, headings: Ints) -> tuple[Ints, Any]:
    """Every link of `headings`: which of them it starts from, and its value."""
    offsets, values = links.take(headings)
    return rows_of(offsets), values


class Candidates(NamedTuple):
    """Columns of equal length, sorted by key. A path that lacks a heading gives it 0."""

    keys: Ints
    scores: Floats
    matched: Floats  # the dictionary path's score
    trust: Floats  # see statistics.py
    voted: Floats  # the share of the neighbours' vote
    ruled: Floats  # the score that a rule gave it

    @classmethod
    def of(cls, keys: Ints, **columns: Floats) -> "Candidates":
        """From distinct keys in any order; a column that is not given is 0."""
        order = np.argsort(keys)
        zeros = np.zeros(len(keys))
        return cls(
            keys[order],
            *(columns.get(name, zeros)[order].astype(float) for name in cls._fields[1:]),
        )

    @classmethod
    def voted_for(cls, votes: Scores, least: float) -> "Candidates":
        votes = votes.keep(votes.values >= least)
        return cls.of(votes.entry_keys(), voted=votes.values)

    @property
    def documents(self) -> Ints:
        return documents_of(self.keys)

    @property
    def headings(self) -> Ints:
        return headings_of(self.keys)

    @property
    def by_both(self) -> Bools:
        return (self.matched > 0) & (self.voted > 0)

    @property
    def agreed(self) -> Bools:
        """Recommended by both paths."""
        return (self.trust >= _LEAST_TRUST) & (self.voted >= _LEAST_VOTE)

    def keep(self, chosen: Bools) -> "Candidates":
        return Candidates(*(column[chosen] for column in self))

    def join(self, other: "Candidates") -> "Candidates":
        """The union, with the greater value wherever both have one."""
        keys = distinct(np.concatenate([self.keys, other.keys]))
        mine, theirs = np.searchsorted(keys, self.keys), np.searchsorted(keys, other.keys)
        columns = np.zeros((len(self) - 1, len(keys)))
        for column, own, others in zip(columns, self[1:], other[1:], strict=True):
            column[mine] = own
            column[theirs] = np.maximum(column[theirs], others)
        return Candidates(keys, *columns)

    def total(self, values: Floats) -> Floats:
        """For each candidate, the sum of `values` over its document."""
        return sums(self.documents, values, 0)[self.documents]

    def highest(self, values: Floats) -> Floats:
        """For each candidate, the greatest of `values` in its document."""
        documents = self.documents
        return maxima(documents, values, documents.max(initial=0) + 1)[documents]

    def ancestry(self, parents: Ragged, among: Bools, levels: int) -> tuple[Ints, Ints]:
        """The places of each descendant and ancestor `among` these, up to `levels` apart."""
        places = np.flatnonzero(among)
        keys, documents = self.keys[places], self.documents
        climbing, found = keys_of(places, headings_of(keys)), []
        for _ in range(levels):
            origin, above = follow(parents, headings_of(climbing))
            climbing = distinct(keys_of(documents_of(climbing)[origin], above))
            below = documents_of(climbing)
            reached = places_in(keys, keys_of(documents[below], headings_of(climbing)))
            found.append(keys_of(below[reached >= 0], places[reached[reached >= 0]]))
        links = distinct(np.concatenate(found))
        below, above = documents_of(links), headings_of(links)
        return below[below != above], above[below != above]  # descriptors can form a cycle

    def best_first(self, document_count: int, most: int) -> Scores:
        """Each document's `most` best."""
        offsets = np.searchsorted(self.documents, np.arange(document_count + 1))
        order = descending(offsets, self.scores.astype(np.float32))
        headings, values = self.headings[order], self.scores[order]
        ranked = Scores(offsets, headings.astype(np.int32), values.astype(np.float32))
        return ranked.keep(ranked.ranks() < most)
