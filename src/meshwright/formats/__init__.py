"""The files that people bring and take away. A format's module is imported on first use."""

from meshwright.formats.jsonl import to_json
from meshwright.formats.reading import (
    as_records,
    expand,
    read,
    read_bytes,
    read_changes,
    table_layout,
)
from meshwright.formats.writing import WRITERS, choose_format, write, write_stream

__all__ = [
    "WRITERS",
    "as_records",
    "choose_format",
    "expand",
    "read",
    "read_bytes",
    "read_changes",
    "table_layout",
    "to_json",
    "write",
    "write_stream",
]
