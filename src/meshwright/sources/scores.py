"""The one form in which every source and method answers."""

from typing import Any, NamedTuple

import numpy as np

from meshwright.arrays import Bools, Floats, Ints, offsets_of, rows_of
from meshwright.kernel import inline, kernel
from meshwright.sources.keys import keys_of


class Scores(NamedTuple):
    """A sparse documents-by-headings matrix. A heading stands at most once in a row."""

    offsets: Ints  # int64
    headings: Ints  # int32
    values: Floats  # float32

    @classmethod
    def empty(cls, documents: int) -> "Scores":
        return cls(
            np.zeros(documents + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32)
        )

    def keep(self, chosen: Bools) -> "Scores":
        """Only the `chosen` entries."""
        offsets = offsets_of(chosen)[self.offsets]
        return Scores(offsets, self.headings[chosen], self.values[chosen])

    def entry_keys(self) -> Ints:
        return keys_of(rows_of(self.offsets), self.headings)

    def ranks(self) -> Ints:
        """Each entry's place in its row, from 0."""
        return np.arange(len(self.values)) - self.offsets[rows_of(self.offsets)]

    def best_first(self) -> "Scores":
        """Rows sorted downwards; equal scores keep their order."""
        order = descending(self.offsets, self.values)
        return Scores(self.offsets, self.headings[order], self.values[order])


@kernel
def descending(offsets: Ints, values: Floats) -> Ints:
    """The order that sorts each row downwards."""
    order = np.empty(len(values), np.int64)
    for row in range(len(offsets) - 1):
        first, stop = offsets[row], offsets[row + 1]
        if stop - first > 200:
            order[first:stop] = first + np.argsort(-values[first:stop], kind="mergesort")
            continue
        for entry in range(first, stop):
            at = entry
            while at > first and values[order[at - 1]] < values[entry]:
                order[at] = order[at - 1]
                at -= 1
            order[at] = entry
    return order


@inline
def push_best(items: Ints, values: Floats, held: int, item: Any, value: Any) -> int:
    """Insert into a short list sorted downwards, dropping its last if full; the new length."""
    at = min(held, len(items) - 1)
    if held == len(items) and value <= values[at]:
        return held
    while at > 0 and values[at - 1] < value:
        items[at], values[at] = items[at - 1], values[at - 1]
        at -= 1
    items[at], values[at] = item, value
    return min(held + 1, len(items))
