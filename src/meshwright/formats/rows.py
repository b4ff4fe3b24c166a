"""Documents from the rows of a table, whether it came as CSV, a workbook or a frame."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from meshwright.document import Failure, Record
from meshwright.formats import names
from meshwright.formats.input import Input, intact
from meshwright.formats.mapping import as_text, from_fields
from meshwright.formats.source import Source

HEADER_DEPTH = 50  # rows in which the header is looked for


class Layout(NamedTuple):
    header: tuple[str, ...]
    places: dict[str, int]  # of our fields
    delimiter: str = ","


class Row(NamedTuple):
    layout: Layout
    cells: Sequence[Any]


def layout_of(cells: Iterable[Any], columns: Mapping[str, str], delimiter: str = ",") -> Layout:
    header = tuple(map(as_text, cells))
    return Layout(header, names.locate(header, columns), delimiter)


def has_text(layout: Layout) -> bool:
    """Whether it has anything to read: text, or the headings that belong to an id."""
    return not layout.places.keys().isdisjoint((*names.TEXT_FIELDS, "automatic", "error"))


def fitness(layout: Layout) -> tuple[bool, int, bool]:
    """How much a row looks like a header. A title above one names no field and fills one cell."""
    filled = len(layout.header) - layout.header.count("")
    return has_text(layout), len(layout.places), not layout.places and filled > 1


def find_header(
    rows: Sequence[Sequence[Any]], columns: Mapping[str, str], delimiter: str = ","
) -> tuple[int, Layout]:
    """The row that names most fields, and its index. Titles and notes may stand above it."""
    layouts = [layout_of(row, columns, delimiter) for row in rows[:HEADER_DEPTH] or [[]]]
    return max(enumerate(layouts), key=lambda each: fitness(each[1]))


def header_problem(layout: Layout, columns: Mapping[str, str]) -> str | None:
    present = ", ".join(name[:40] for name in layout.header[:12] if name.strip())
    for name in columns.values():
        if names.place_of(name, layout.header) is None:
            return f"no column is called {name!r}; the columns are {present}"
    if not has_text(layout):
        return f"no column of text among {present}; name one, as in --column abstract=HEADER"
    return None


def _realigned(header: tuple[str, ...], cells: Sequence[Any]) -> Sequence[Any]:
    """Scopus gives each funding text a cell, however many of them its header has room for."""
    surplus = len(cells) - len(header)
    if (
        not (surplus and cells)
        or "Funding Text 1" not in header
        or not str(cells[-1]).startswith("2-s2.0")
    ):
        return cells
    end = max(at for at, name in enumerate(header) if name.startswith("Funding Text")) + 1
    if surplus < 0:
        return [*cells[: end + surplus], *[""] * -surplus, *cells[end + surplus :]]
    funding = " ".join(filter(None, cells[end - 1 : end + surplus]))
    return [*cells[: end - 1], funding, *cells[end + surplus :]]


def unread(layout: Layout, cells: Sequence[Any]) -> Source:
    """A bad row, to be written back. Its last cell takes those that have no header."""
    last = len(layout.header) - 1
    if len(cells) > last + 1:
        cells = [*cells[:last], layout.delimiter.join(map(as_text, cells[last:]))]
    return Source("table", Row(layout, cells))


def from_row(file: Input, layout: Layout, cells: Sequence[Any], place: str) -> Iterator[Record]:
    """The row's record, unless it is empty, a rule, a code fence or the header again."""
    cells = _realigned(layout.header, cells)
    texts = list(map(as_text, cells))
    width = len(layout.header)
    if not "".join(texts).strip().strip("-:` ") or tuple(texts[:width]) == layout.header:
        return
    values = {field: texts[at] for field, at in layout.places.items() if at < len(texts)}
    id_ = values.get("pmid") or values.get("id") or ""
    try:
        intact("".join([*layout.header, *texts]))
        if "".join(texts[width:]).strip():
            raise ValueError(
                f"has {len(texts)} cells under {width} headers; quote the text that holds "
                f"{layout.delimiter!r}"
            )
        if values.get("error"):
            yield Failure(id_, values["error"], unread(layout, cells))
        else:
            yield from_fields(values, file.kept("table"), Row(layout, cells[:width]))
    except ValueError as error:
        yield file.failure(error, place, id_, unread(layout, cells))
