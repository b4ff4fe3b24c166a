"""Tables whose columns a person has to name."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from meshwright.errors import DataError
from meshwright.formats import table_layout
from meshwright.server.review.store import Upload


class Table(Struct, frozen=True):
    """A table's headers, and which of them was recognised for each field."""

    file: str
    headers: list[str]
    columns: dict[str, str]


def _doubtful(file: Upload) -> Table | None:
    layout = table_layout(file.content, file.name)
    if layout is None:
        return None
    headers = [name for name in layout.header if name.strip()]
    columns = {field: layout.header[place] for field, place in layout.places.items()}
    is_complete = "title" in columns and not columns.keys().isdisjoint(("abstract", "body", "text"))
    if is_complete or set(headers) <= set(columns.values()):
        return None
    return Table(file.name, headers, columns)


def doubtful_table(files: Iterable[Upload]) -> Table | None:
    """The first that lacks a title or a text, and has an unknown column that might hold it."""
    for file in files:
        with suppress(DataError):  # the upload itself will report it
            if table := _doubtful(file):
                return table
    return None
