"""Counts over the corpus, taken a block of citations at a time."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from meshwright.arrays import Bools, Ints, Ragged, rows_of
from meshwright.model import background
from meshwright.parallel import cores, ordered_map
from meshwright.sources.bags import WHOLE
from meshwright.sources.batch import Batch
from meshwright.sources.dictionary import is_weak
from meshwright.sources.keys import keys_of, places_in
from meshwright.sources.probe_member import Outputs
from meshwright.training.corpus import Corpus

Rows = TypeVar("Rows", Ints, list[Any])

_BLOCK = 20_000
_RECENT_YEARS = range(1995, 2022)  # modern MeSH, and indexed by people


def blocks(rows: Rows, size: int = _BLOCK) -> Iterator[Rows]:
    return (rows[start : start + size] for start in range(0, len(rows), size))


def summed(count: Callable[[Ints], Ints], rows: Ints) -> Ints:
    """The total of `count` over blocks of `rows`, on every core."""
    return sum(ordered_map(count, blocks(rows), cores()), count(rows[:0]))


def is_among(documents: Ints, headings: Ints, labels: Ragged) -> Bools:
    """Whether each heading is one of its document's `labels`."""
    gold = np.sort(keys_of(rows_of(labels.offsets), labels.values["heading"]))
    return places_in(gold, keys_of(documents, headings)) >= 0


def heading_uses(corpus: Corpus, rows: Ints, headings: int) -> Ints:
    """How many of the citations have each heading."""

    def count(block: Ints) -> Ints:
        return np.bincount(corpus.labels.take(block).values["heading"], minlength=headings)

    return summed(count, rows)


def by_frequency(uses: Ints, settled: Ints) -> Outputs:
    """The `settled` headings in their places, then the others in use, the commonest first."""
    used = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    return Outputs.of(np.append(settled, used[~np.isin(used, settled)]), len(uses))


def heading_counts(corpus: Corpus, rows: Ints, headings: int) -> Ints:
    """`Background.counts`."""

    def count(block: Ints) -> Ints:
        counts = np.zeros((headings, background.KINDS_COUNTED), np.int64)
        labels, concepts = corpus.labels.take(block), corpus.concepts.take(block)
        facts, assigned = corpus.facts[block][rows_of(labels.offsets)], labels.values["heading"]
        matched, whole = concepts.items["id"], concepts.items["flags"] & WHOLE > 0
        right = is_among(rows_of(concepts.offsets), matched, labels)
        for column, chosen in {
            background.ASSIGNED: assigned,
            background.WHOLE: matched[whole],
            background.WHOLE_RIGHT: matched[whole & right],
            background.WEAK: matched[~whole],
            background.WEAK_RIGHT: matched[~whole & right],
            background.STARS_KNOWN: assigned[facts["knows_stars"]],
            background.STARRED: assigned[labels.values["major"]],
            background.RECENT: assigned[np.isin(facts["year"], _RECENT_YEARS)],
        }.items():
            counts[:, column] = np.bincount(chosen, minlength=headings)[:headings]
        return counts

    return summed(count, rows)


def entry_outcomes(batch: Batch, labels: Ragged, counted: Ints) -> Ints:
    """Flat places in [entry, whole or weak, matched or right], for each `counted` citation."""
    found, document = batch.matches.found, rows_of(batch.matches.offsets)
    chosen = (found["entry"] >= 0) & (found["heading"] >= 0) & counted[document]
    found, document = found[chosen], document[chosen]
    slot = 2 * found["entry"].astype(np.int64) + is_weak(found["kind"], found["nested"])
    once = np.sort(document << 33 | slot << 1 | is_among(document, found["heading"], labels))
    once = once[np.diff(once >> 1, append=-1) != 0] & (1 << 33) - 1
    return np.concatenate([once & ~1, once[once & 1 == 1]])
