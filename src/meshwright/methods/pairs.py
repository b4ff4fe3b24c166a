"""Keyword/qualifier pairs, from the text and from the neighbours."""

from typing import NamedTuple

import numpy as np

from meshwright.arrays import Bools, Floats, Ints, Ragged, rows_of
from meshwright.methods.candidates import follow, sums
from meshwright.methods.statistics import FULL_SHARE, Statistics
from meshwright.sources.batch import Batch
from meshwright.sources.dictionary import EXACT
from meshwright.sources.keys import distinct, documents_of, headings_of, keys_of, places_in
from meshwright.sources.neighbour_search import Neighbours
from meshwright.sources.neighbours import NeighbourIndex, shares, tally
from meshwright.sources.scores import Scores
from meshwright.text.segment import SENTENCE

LEAST_SCORE = 0.25
_HABIT = 0.1  # what a heading's usual qualifiers weigh, beside a vote of 1
_ATTACHED = 0.15  # what a qualifier in the text adds
_SUBSTITUTED = 0.25
_FALLBACK_KEYWORDS = 2


class Pairs(NamedTuple):
    """Sorted by entry, and then from the best qualifier down."""

    entries: Ints  # of the scores that they go with
    qualifiers: Ints
    scores: Floats


class Entries(NamedTuple):
    """The way from a key to its entry of some scores."""

    keys: Ints
    order: Ints

    @classmethod
    def of(cls, scores: Scores) -> "Entries":
        keys = scores.entry_keys()
        order = np.argsort(keys)
        return cls(keys[order], np.append(order, -1))

    def find(self, keys: Ints) -> Ints:
        """-1 for a key that has none."""
        return self.order[places_in(self.keys, keys)]


def _attached(batch: Batch, scores: Scores, entries: Entries, allowable: Bools) -> Ints:
    """A loose qualifier joins the keywords of its sentence that allow it.

    If there are none, it joins the document's most frequent keywords that do.
    """
    found, document = batch.matches.found, rows_of(batch.matches.offsets)
    starts = np.flatnonzero(batch.tokens.marks & SENTENCE)
    sentence = np.searchsorted(starts, found["first"], side="right") - 1
    is_keyword = (found["heading"] >= 0) & (found["nested"] == 0)
    entry = entries.find(keys_of(document[is_keyword], found["heading"][is_keyword]))
    keywords = distinct(keys_of(sentence[is_keyword][entry >= 0], entry[entry >= 0]))
    is_loose = (found["heading"] < 0) & (found["kind"] == EXACT)
    loose = distinct(keys_of(sentence[is_loose], found["concept"][is_loose] - len(allowable)))

    def hosts(guests: Ints, places: Ints, hosting: Ints, size: int) -> tuple[Ints, Ints]:
        """Each guest (a place with a qualifier), with each entry in that place that allows it."""
        rows = Ragged(np.searchsorted(places, np.arange(size + 1)), hosting)
        guest, host = follow(rows, documents_of(guests))
        allowed = allowable[scores.headings[host], headings_of(guests)[guest]]
        return guest[allowed], host[allowed]

    guest, host = hosts(loose, documents_of(keywords), headings_of(keywords), len(starts))
    near = keys_of(host, headings_of(loose)[guest])

    left = np.delete(loose, guest)
    owner = np.searchsorted(batch.tokens.offsets, starts[documents_of(left)], side="right") - 1
    left = distinct(keys_of(owner, headings_of(left)))
    counts = np.bincount(entry[entry >= 0], minlength=len(scores.headings))
    frequent = np.flatnonzero(counts)
    places = rows_of(scores.offsets)[frequent]
    frequent = frequent[np.lexsort((-counts[frequent], places))]
    guest, host = hosts(left, places, frequent, len(batch.documents))
    first = np.arange(len(guest)) - np.searchsorted(guest, guest) < _FALLBACK_KEYWORDS
    return distinct(np.concatenate([near, keys_of(host[first], headings_of(left)[guest[first]])]))


def _voted(
    neighbours: Neighbours, index: NeighbourIndex, entries: Entries
) -> tuple[Ints, Floats, Floats]:
    """Each neighbour's pairs with its weight, and each entry's weight in all.

    A neighbour whose qualifiers are unknown abstains.
    """
    weights = shares(neighbours) * index.facts["knows_pairs"][neighbours.rows]
    voter, pairs = follow(index.pairs, neighbours.rows)
    entry = entries.find(keys_of(rows_of(neighbours.offsets)[voter], pairs["heading"]))
    turnout = tally(neighbours, index, weights)
    counted = entries.find(turnout.entry_keys())
    totals = sums(counted[counted >= 0], turnout.values[counted >= 0], len(entries.keys))
    listed = entry >= 0
    return keys_of(entry[listed], pairs["qualifier"][listed]), weights[voter[listed]], totals


def find_pairs(
    scores: Scores,
    text: Batch | None,
    voters: tuple[Neighbours, NeighbourIndex] | None,
    substituted: tuple[Ints, Ints],
    statistics: Statistics,
    allowable: Bools,
) -> Pairs:
    """The allowable pairs worth giving. `substituted` holds keys and qualifiers from the rules.

    A score is the share of a heading's voters that have the pair, drawn towards its share in all
    training, plus what the text and the rules add.
    """
    entries = Entries.of(scores)
    usual = statistics.qualifiers.take(scores.headings, axis=0)
    entry, place = np.nonzero(usual["share"])
    turnout = np.full(len(scores.headings), _HABIT)
    parts = []
    if voters:
        keys, weights, totals = _voted(*voters, entries)
        turnout += totals
        parts.append((keys, weights / turnout[documents_of(keys)]))
    habits = usual["share"][entry, place] / FULL_SHARE * _HABIT / turnout[entry]
    parts.append((keys_of(entry, usual["qualifier"][entry, place]), habits))
    if text is not None:
        keys = _attached(text, scores, entries, allowable)
        # With nothing known of a heading's qualifiers, the text is all there is to go by.
        unknown = (turnout == _HABIT) & (usual["share"][:, 0] == 0)
        parts.append((keys, np.where(unknown[documents_of(keys)], LEAST_SCORE, _ATTACHED)))
    hosts = entries.find(substituted[0])
    keys = keys_of(hosts[hosts >= 0], substituted[1][hosts >= 0])
    parts.append((keys, np.full(len(keys), _SUBSTITUTED)))

    keys, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    keys, which = np.unique(keys, return_inverse=True)
    values = np.minimum(sums(which, values, len(keys)), 1)
    keys, values = keys[values >= LEAST_SCORE], values[values >= LEAST_SCORE]
    entry, qualifier = documents_of(keys), headings_of(keys)
    order = np.lexsort((-values, entry))
    order = order[allowable[scores.headings[entry], qualifier][order]]
    return Pairs(entry[order], qualifier[order], values[order].astype(np.float32))
