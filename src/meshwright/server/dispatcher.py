"""Runs the model off the event loop: small requests together, long work apart from them."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from starlette.exceptions import HTTPException

from meshwright.document import FIELDS, Document, Record
from meshwright.server import limits

Value = TypeVar("Value")
Operation = Callable[..., Iterator[Any]]  # the indexer's `index` or `rank`

# Work is measured in characters of text, or in what costs about as much.
DOCUMENT_COST = 500
BRANCH_COST = 50_000
QUICK_COST = 100_000  # the most that one turn of the quick lane takes on


class Places:
    """Counts the requests of one kind that are open, and refuses the one too many."""

    def __init__(self, count: int) -> None:
        self.free = count

    @contextmanager
    def take(self) -> Iterator[None]:
        if self.free <= 0:
            raise HTTPException(429, "the queue is full: try again shortly", {"retry-after": "1"})
        self.free -= 1
        try:
            yield
        finally:
            self.free += 1


class Job(NamedTuple):
    """A small request that waits for its turn."""

    call: tuple[Operation, dict[str, Any]]  # jobs with equal calls can share one
    records: Sequence[Record]
    cost: int
    results: asyncio.Future[list[Any]]


def characters(record: Record) -> int:
    if not isinstance(record, Document):
        return 0
    return sum(len(getattr(record, field)) for field in FIELDS)


class Dispatcher:
    """Used from the event loop's thread only.

    The quick lane is one thread. Requests that arrive while it works are joined into one call,
    since a document costs far less in a batch and its headings do not depend on the batch. Nothing
    ever waits for company, so a lone request pays nothing for this.
    """

    def __init__(self) -> None:
        self.requests = Places(limits.OPEN_REQUESTS)
        self.long_jobs = Places(limits.OPEN_LONG_JOBS)
        self._quick_lane = ThreadPoolExecutor(1, "quick")
        self._long_lane = ThreadPoolExecutor(2, "long")
        self._waiting: list[Job] = []
        self._drainer: asyncio.Task[None] | None = None

    async def run(
        self, operation: Operation, records: Sequence[Record], **options: Any
    ) -> list[Any]:
        """One result of `operation` for each record."""
        branches = len(options.get("include", ())) + len(options.get("exclude", ()))
        cost = sum(map(characters, records)) + DOCUMENT_COST * len(records) + BRANCH_COST * branches
        if cost > QUICK_COST:
            with self.long_jobs.take():
                return await self.run_long(lambda: list(operation(records, **options)))
        job = Job((operation, options), records, cost, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if self._drainer is None or self._drainer.done():
            self._drainer = asyncio.create_task(self._drain())
        return await job.results

    async def run_long(self, work: Callable[[], Value]) -> Value:
        """For a caller that holds one of the `long_jobs` places."""
        return await asyncio.get_running_loop().run_in_executor(self._long_lane, work)

    async def _drain(self) -> None:
        while self._waiting:
            await self._serve(self._next_turn())

    def _next_turn(self) -> list[Job]:
        """The oldest job, and as many of its kind as fit."""
        turn, rest, room = [], [], QUICK_COST
        for job in self._waiting:
            if job.call == self._waiting[0].call and job.cost <= room:
                turn.append(job)
                room -= job.cost
            else:
                rest.append(job)
        self._waiting = rest
        return turn

    async def _serve(self, turn: list[Job]) -> None:
        operation, options = turn[0].call
        records = [record for job in turn for record in job.records]
        try:
            results = await asyncio.get_running_loop().run_in_executor(
                self._quick_lane, lambda: list(operation(records, **options, jobs=1))
            )
        except Exception as error:
            if len(turn) > 1:  # only the request at fault should fail
                for job in turn:
                    await self._serve([job])
            elif not turn[0].results.cancelled():
                turn[0].results.set_exception(error)
            return
        start = 0
        for job in turn:
            if not job.results.cancelled():
                job.results.set_result(results[start : start + len(job.records)])
            start += len(job.records)
