"""Counting records on their way to a writer."""

import logging
from collections.abc import Iterable, Iterator

from meshwright.document import Failure, Record
from meshwright.formats.fields import one_line

logger = logging.getLogger(__name__)


class Watch:
    """Passes `records` on, and names each failure among them."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._records = records
        self.total = self.failures = 0

    def __iter__(self) -> Iterator[Record]:
        for record in self._records:
            self.total += 1
            if isinstance(record, Failure):
                self.failures += 1
                logger.error("meshwright: %s", one_line(f"{record.error} (id {record.id})"))
            yield record
