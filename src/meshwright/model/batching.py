"""Sharing a stream of records among threads."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise

from meshwright.document import Document, Failure, Record

LONGEST_TEXT = 20_000_000  # characters in one document
USUAL_HEADINGS = 25

# Work is counted in characters. Large batches spread NumPy's and Numba's cost for each call.
_A_HEADING = 40
_LARGEST_BATCH = 1_250_000
_SMALLEST_BATCH = 100_000  # worth a thread
_LARGEST_ROUND = 6 * _LARGEST_BATCH  # so that memory does not grow with the cores


def batches(
    records: Iterable[Record], jobs: int, headings: int = USUAL_HEADINGS
) -> Iterator[list[Record]]:
    """In rounds of one equal batch a thread, so that none is left to finish alone.

    `headings` is about the most that a record will get.
    """
    overhead = _A_HEADING * max(headings, USUAL_HEADINGS)
    most = min(jobs * _LARGEST_BATCH, _LARGEST_ROUND)
    held: list[Record] = []
    costs = [0]  # before each held record, and after the last
    for record in records:
        length = 0
        if isinstance(record, Document):
            length = len(record.title) + len(record.abstract) + len(record.body)
            if length > LONGEST_TEXT:
                problem = f"its text is longer than {LONGEST_TEXT:,} characters"
                record = Failure(record.id, problem, record)
        held.append(record)
        costs.append(costs[-1] + overhead + length)
        if costs[-1] >= most:
            yield from _divided(held, costs, jobs)
            held, costs = [], [0]
    if held:
        yield from _divided(held, costs, jobs)


def _divided(records: list[Record], costs: list[int], jobs: int) -> list[list[Record]]:
    parts = min(jobs, 1 + costs[-1] // _SMALLEST_BATCH)
    cuts = [bisect_left(costs, costs[-1] * part // parts) for part in range(parts + 1)]
    return [records[first:stop] for first, stop in pairwise(cuts) if first < stop]
