"""The statistics of MTI and MAIF, counted over the part of the corpus that fits the sources."""

from typing import Any

import numpy as np
from scipy import sparse

from meshwright.arrays import Floats, Ints, Ragged, rows_of
from meshwright.document import Document
from meshwright.methods.statistics import (
    COMPANION,
    FULL_SHARE,
    MANNERS,
    USUAL_QUALIFIER,
    USUAL_QUALIFIERS,
    Statistics,
    by_heading,
    manner_of,
)
from meshwright.training.corpus import Corpus
from meshwright.training.counts import blocks, heading_uses, is_among, summed
from meshwright.training.parts import SOURCES
from meshwright.training.prepare import Prepared

_PRIOR_CITATIONS = 3.0  # how much evidence it takes to move a heading away from its like
_EARLIER_CITATIONS = 20.0  # or away from what an earlier model learned of it
_UNNAMED = 0.35  # of a rare heading's uses
_RARE = 30  # citations: the headings that an unseen one is expected to resemble
_MOST_FOR_COMPANIONS = 300_000  # citations; the table of pairs must fit in memory
_MOST_COMPANIONS, _MOST_IN_ALL = 8, 30_000
_MOST_NAMES = 12_000
_FEWEST_TOGETHER, _LEAST_SHARE = 3, 0.15


def fit_statistics(prepared: Prepared, earlier: Statistics | None = None) -> Statistics:
    """`earlier` ones, under the same numbers, give way heading by heading to new evidence."""
    corpus, headings = prepared.corpus, len(prepared.thesaurus)
    rows = corpus.rows(SOURCES)
    matched, right = _match_outcomes(corpus, rows, headings)
    uses = heading_uses(corpus, rows, headings)
    missed = uses - right.sum(axis=1)
    qualifiers = _usual_qualifiers(
        corpus, rows, headings, len(prepared.thesaurus.qualifiers), earlier
    )
    if earlier:
        return earlier._replace(
            trust=_smoothed(right, matched, earlier.trust / FULL_SHARE, _EARLIER_CITATIONS),
            unnamed=_smoothed(missed, uses, earlier.unnamed / FULL_SHARE, _EARLIER_CITATIONS),
            qualifiers=qualifiers,
        )
    expected, unseen = _expected_trust(matched, right)
    return Statistics(
        _smoothed(right, matched, expected, _PRIOR_CITATIONS),
        _as_share(unseen),
        np.log((len(rows) + 2) / (matched.sum(axis=1) + 1)).astype(np.float16),
        _smoothed(missed, uses, _UNNAMED, _PRIOR_CITATIONS),
        _companions(corpus, rows[:: 1 + len(rows) // _MOST_FOR_COMPANIONS], headings),
        _name_terms(prepared, uses),
        qualifiers,
    )


def _smoothed(part: Ints, whole: Ints, prior: Floats | float, citations: float) -> Ints:
    return _as_share((part + citations * prior) / (whole + citations))


def _as_share(fractions: Floats) -> Ints:
    return np.rint(FULL_SHARE * fractions.clip(0, 1)).astype(np.uint8)


def _match_outcomes(corpus: Corpus, rows: Ints, headings: int) -> Ints:
    """[matched or rightly so, heading, manner]: counts of citations."""

    def count(block: Ints) -> Ints:
        concepts = Ragged(*corpus.concepts).take(block)
        offsets, items = concepts.keep(concepts.values["id"] < headings)
        cells = items["id"] * MANNERS + manner_of(items)
        right = cells[is_among(rows_of(offsets), items["id"], corpus.labels.take(block))]
        return np.stack([np.bincount(one, minlength=headings * MANNERS) for one in (cells, right)])

    return summed(count, rows).reshape(2, headings, MANNERS)


def _expected_trust(matched: Ints, right: Ints) -> tuple[Floats, Floats]:
    """The trust in rare headings times how each heading fares on the whole; and that trust."""
    rare = matched[:, 2:].sum(axis=1) <= _RARE
    unseen = (right[rare].sum(axis=0) + 1) / (matched[rare].sum(axis=0) + 2)
    fortune = (right.sum(axis=1) + 2) / (matched @ unseen + 2)
    return np.minimum(fortune[:, None] * unseen, 0.95), unseen


def _companions(corpus: Corpus, rows: Ints, headings: int) -> Ragged:
    """For each heading, those that it makes likelier by the most."""
    offsets, labels = corpus.labels.take(rows)
    ones = np.ones(len(labels), np.float32)
    indexed = sparse.csr_array((ones, labels["heading"].copy(), offsets), (len(rows), headings))
    together = (indexed.T @ indexed).tocoo()
    counts = np.bincount(labels["heading"], minlength=headings)
    kept = (together.data >= _FEWEST_TOGETHER) & (together.row != together.col)
    owner, other = together.row[kept], together.col[kept]
    share = together.data[kept] / (counts[owner] + _PRIOR_CITATIONS)
    gain = share - counts[other] / len(rows)
    order = np.lexsort((other, -gain, owner))
    place = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])
    order = order[(place < _MOST_COMPANIONS) & (gain[order] >= _LEAST_SHARE)]
    most_useful = np.argsort(-gain[order] * counts[owner[order]], kind="stable")[:_MOST_IN_ALL]
    order = order[np.sort(most_useful)]
    companions = np.empty(len(order), COMPANION)
    companions["heading"], companions["share"] = other[order], _as_share(share[order])
    return by_heading(owner[order], companions, headings)


def _name_terms(prepared: Prepared, uses: Ints) -> Ragged:
    common = np.sort(np.argsort(-uses, kind="stable")[:_MOST_NAMES])
    names = [Document(title=prepared.thesaurus.names[heading]) for heading in common]
    offsets, items = prepared.analyser.analyse(names, "en").terms
    several = (np.diff(offsets) > 1)[rows_of(offsets)]
    return by_heading(common[rows_of(offsets)][several], items["id"][several], len(uses))


def _usual_qualifiers(
    corpus: Corpus, rows: Ints, headings: int, qualifiers: int, earlier: Statistics | None
) -> Any:
    uses, paired = np.zeros(headings), np.zeros((headings, max(qualifiers, USUAL_QUALIFIERS)))
    if earlier:
        shares = earlier.qualifiers["share"] / FULL_SHARE
        uses += (_EARLIER_CITATIONS - 1) * shares.any(axis=1)
        cells = (np.arange(headings)[:, None], earlier.qualifiers["qualifier"])
        np.add.at(paired, cells, _EARLIER_CITATIONS * shares)
    for piece in blocks(rows[corpus.facts["knows_pairs"][rows]]):
        pairs = corpus.pairs.take(piece).values
        np.add.at(uses, corpus.labels.take(piece).values["heading"], 1)
        np.add.at(paired, (pairs["heading"], pairs["qualifier"]), 1)
    best = np.argsort(-paired, axis=1, kind="stable")[:, :USUAL_QUALIFIERS]
    usual = np.empty(best.shape, USUAL_QUALIFIER)
    usual["share"] = _as_share(np.take_along_axis(paired, best, axis=1) / (uses[:, None] + 1))
    usual["qualifier"] = np.where(usual["share"] > 0, best, 0)
    return usual
