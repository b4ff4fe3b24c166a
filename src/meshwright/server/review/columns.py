"""Tables whose columns a person has to name."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from meshwright.errors import DataError
from meshwright.formats import table_layout
from meshwright.formats.names import fold, place_of
from meshwright.formats.rows import Layout
from meshwright.server.review.store import Upload


class Table(Struct, frozen=True):
    """A table's headers, and which of them was recognised for each field."""

    file: str
    headers: list[str]
    columns: dict[str, str]


def _doubtful(file: Upload, layout: Layout | None) -> Table | None:
    if layout is None:
        return None
    headers = [name for name in layout.header if name.strip()]
    columns = {field: layout.header[place] for field, place in layout.places.items()}
    # In a catalogue, Description may be "1 vol., 24 cm".
    is_sure = fold(columns.get("text", "description")) != "description"
    is_complete = "title" in columns and (is_sure or "abstract" in columns or "body" in columns)
    if is_complete or set(headers) <= set(columns.values()):
        return None
    if "text" in columns:  # the page offers one choice for both
        columns.setdefault("abstract", columns.pop("text"))
    return Table(file.name, headers, columns)


def columns_for(file: Upload, columns: dict[str, str]) -> dict[str, str]:
    """Those named for several files, unless this is a table that neither has nor needs them."""
    layout = table_layout(file.content, file.name) if columns else None
    if layout is None or all(place_of(one, layout.header) is not None for one in columns.values()):
        return columns
    return columns if _doubtful(file, layout) else {}


def doubtful_table(files: Iterable[Upload]) -> Table | None:
    """The first that lacks a title or a text, and has an unknown column that might hold it."""
    for file in files:
        with suppress(DataError):  # the upload itself will report it
            if table := _doubtful(file, table_layout(file.content, file.name)):
                return table
    return None
