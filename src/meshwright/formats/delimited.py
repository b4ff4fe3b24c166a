"""CSV and TSV."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any

from meshwright.document import Record
from meshwright.formats import limits, rows
from meshwright.formats.fields import one_line
from meshwright.formats.input import Input
from meshwright.formats.rows import Layout
from meshwright.formats.sheet import as_sheet, cell_text

csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD))
DELIMITERS = "\t,;|"
_NO_DELIMITER = "\x1f"  # for a single column, whose text may hold any of them
# A spreadsheet runs a cell that starts so. An apostrophe makes it text, and is taken off again.
_FORMULA = re.compile(r"'*+[\s\x00-\x1f]*+[=+\-@]")
_NEGATIVE = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")
_EMBASE_ROWS = re.compile(r'^"?TITLE"?([\t,;]).*\n(?:.*\n){0,3}"?AUTHOR NAMES"?\1', re.MULTILINE)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def _sample(file: Input, delimiter: str) -> list[list[str]]:
    sample: list[list[str]] = []
    with suppress(csv.Error):
        lines = io.StringIO(file.opening[:200_000])
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        sample += islice(reader, rows.HEADER_DEPTH)
    return sample


def _header(file: Input) -> tuple[int, Layout]:
    """The header's row and layout, under the delimiter that makes most sense of it."""
    alike = [each for each in DELIMITERS if each not in file.opening][1:]  # one absent is enough
    tried = (each for each in DELIMITERS if each not in alike)
    found = [rows.find_header(_sample(file, each), file.columns, each) for each in tried]
    at, layout = max(found, key=lambda each: (rows.fitness(each[1]), len(each[1].header)))
    return at, layout._replace(delimiter=_NO_DELIMITER) if len(layout.header) == 1 else layout


def layout_in(file: Input) -> Layout:
    return _header(file)[1]


def is_table(file: Input) -> bool:
    """Prose has commas too, and may list "author, year, title" or open with "Abstract"."""
    at, layout = _header(file)
    if (
        file.file_name.lower().endswith((".csv", ".tsv"))
        or (file.columns and not rows.header_problem(layout, file.columns))
        or _EMBASE_ROWS.search(file.opening, 0, 50_000)
    ):
        return True
    if at and not layout.places:
        return False
    if len(layout.header) < 2:
        lines = file.opening.split("\n", at + 4)[at + 1 : at + 4]
        return rows.has_text(layout) and any(_QUOTED.fullmatch(line) for line in lines)
    below = [row for row in _sample(file, layout.delimiter)[at + 1 :] if row]
    is_even = bool(below) and all(len(row) == len(layout.header) for row in below[:-1] or below)
    if _is_spaced(file, layout):
        return len(layout.places) > max(1, len(layout.header) / 2) and (is_even or not at)
    return len(layout.places) > 1 or (is_even and max(map(len, layout.header)) <= 60)


def is_row(file: Input, opening: str, start: int) -> bool:
    """Whether the line at `start` lies in a table, whose cells may quote another format."""
    if not start or not is_table(file):
        return False
    above, line = opening[:start], opening[start:].partition("\n")[0]
    layout = layout_in(file)
    return bool(above.count('"') % 2) or (
        rows.has_text(layout)
        and all(name in above for name in layout.header)
        and len(_split(line, layout.delimiter)) == len(layout.header)
    )


def _is_spaced(file: Input, layout: Layout) -> bool:
    """Whether a space follows the header's delimiters, as in prose or a table typed by hand."""
    # Cells have lost their odd spaces and some of their quotation marks, so the text must too.
    opening, *cells = (
        one_line(text.replace('"', "")) for text in (file.opening[:200_000], *layout.header[:2])
    )
    spaced = any(f"{gap}{layout.delimiter} ".join(cells) in opening for gap in ("", " "))
    return spaced and layout.delimiter.join(cells) not in opening


class _Lines:
    """The file's lines. Those that an unclosed quote swallowed can be given back."""

    def __init__(self, file: Input) -> None:
        self.file, self.fresh, self.returned = file, file.lines(), deque[str]()
        self.row: list[str] = []
        self.number = self.size = self.read_once = self.read_again = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.returned.popleft() if self.returned else next(self.fresh)
        self.row.append(line)
        self.size += len(line) + limits.FIELD_COST
        if self.size > limits.RECORD:
            raise self.file.refusal(f"the row is {limits.TOO_LONG}", self.place)
        return line

    @property
    def place(self) -> str:
        return f"line {self.number + 1}"

    def start_row(self) -> None:
        self.number, self.read_once = self.number + len(self.row), self.read_once + self.size
        self.row, self.size = [], 0

    def keep_first(self) -> str:
        self.returned.extendleft(reversed(self.row[1:]))
        self.read_again += self.size
        self.row, self.size = self.row[:1], len(self.row[0])
        if self.read_again > limits.RECORD + 4 * self.read_once:
            raise self.file.refusal("its quotation marks do not pair up; mend them", self.place)
        return self.row[0]


def _split(line: str, delimiter: str) -> list[str]:
    """One line whose quotation marks are text, unless they enclose a whole cell."""
    cell = rf'\{delimiter}("(?:[^"]|"")*+"(?=\{delimiter}|\Z)|[^\{delimiter}]*)'
    line = line.rstrip("\n")
    cells = line.split("\t") if delimiter == "\t" else re.findall(cell, delimiter + line)
    return [each[1:-1].replace('""', '"') if _QUOTED.fullmatch(each) else each for each in cells]


def _rows(lines: _Lines, layout: Layout) -> Iterator[list[str] | None]:
    """Each row's cells, or None for a row whose quotes make no sense."""
    delimiter, width = layout.delimiter, len(layout.header)
    # Web of Science never quotes, and its texts hold quotation marks.
    never_quotes = delimiter == "\t" and {"PT", "TI"} <= set(layout.header)
    is_spaced = _is_spaced(lines.file, layout)
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
    while True:
        lines.start_row()
        try:
            cells = next(reader, None)
            if never_quotes and len(lines.row) > 1 and lines.row[0].count("\t") >= width - 1:
                cells = _split(lines.keep_first(), delimiter)
        except csv.Error as error:
            is_cut = "end of data" in str(error) and not never_quotes
            if is_cut and (len(lines.row) == 1 or len(_split(lines.row[-1], delimiter)) != width):
                raise lines.file.truncation(lines.place) from error
            cells = _split(lines.keep_first(), delimiter)
            is_whole = len(cells) >= width and not "".join(cells[width:]).strip()
            yield cells if is_whole else None
            continue
        if cells is None:
            return
        if 1 < len(cells) < width and not lines.row[-1].endswith("\n"):
            raise lines.file.truncation(lines.place)
        yield cells


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _fields_in_rows(file: Input, delimiter: str) -> Iterator[Record]:
    """Embase's other layout: a row for each field, and TITLE opens a record."""
    lines, fields, place = _Lines(file), dict[str, str](), ""
    for cells in _rows(lines, Layout(("",), {}, delimiter)):
        name, *values = cells or [""]
        if name == "TITLE":
            yield from _from_fields(file, fields, place)
            fields, place = {}, lines.place
        if place and name:
            fields[name] = ("; " if name == "AUTHOR NAMES" else " ").join(filter(None, values))
    yield from _from_fields(file, fields, place)


def _from_fields(file: Input, fields: dict[str, str], place: str) -> Iterator[Record]:
    return rows.from_row(file, rows.layout_of(fields, file.columns), list(fields.values()), place)


def read(file: Input) -> Iterator[Record]:
    if embase := _EMBASE_ROWS.search(file.opening, 0, 50_000):
        yield from _fields_in_rows(file, embase[1])
        return
    at, layout = _header(file)
    if problem := rows.header_problem(layout, file.columns):
        raise file.refusal(problem, f"line {at + 1}")
    layout = layout._replace(header=tuple(map(_unguarded, layout.header)))
    lines = _Lines(file)
    for _ in islice(csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True), at + 1):
        pass
    for cells in _rows(lines, layout):
        if cells is None:
            problem = "a quotation mark is not closed; mend or remove the row"
            source = rows.unread(layout, _split(lines.row[0], layout.delimiter))
            yield file.failure(problem, lines.place, source=source)
        else:
            yield from rows.from_row(file, layout, list(map(_unguarded, cells)), lines.place)


def _guarded(value: Any) -> str:
    if value is None:
        return ""
    text = cell_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def _write(records: Iterable[Record], stream: IO[bytes], delimiters: str) -> None:
    """With the first delimiter, unless the table came with one of the others."""
    with as_sheet(records) as sheet:
        delimiter = sheet.delimiter if sheet.delimiter in list(delimiters) else delimiters[0]
        # Without a byte-order mark, Excel reads UTF-8 as the local code page.
        text = codecs.getwriter("utf-8-sig")(stream, "replace")
        table = chain([sheet.header.values()], sheet.rows)
        csv.writer(text, delimiter=delimiter).writerows(map(_guarded, row) for row in table)


def write_csv(records: Iterable[Record], stream: IO[bytes]) -> None:
    _write(records, stream, ",;")


def write_tsv(records: Iterable[Record], stream: IO[bytes]) -> None:
    _write(records, stream, "\t")
