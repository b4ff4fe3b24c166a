"""Excel workbooks. The older .xls, which Web of Science still exports, is read too."""

import datetime
import io
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from meshwright.document import Record
from meshwright.errors import DataError
from meshwright.formats import limits, rows
from meshwright.formats.input import Input
from meshwright.formats.sheet import Sheet, as_sheet, cell_text

LONGEST_CELL, MOST_ROWS, MOST_COLUMNS = 32_767, 1_048_576, 16_384  # Excel's own
_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]{0,200}?\br=["']([A-Za-z]+)([0-9]{1,12})["'][^<>/]*>""")
_WIDTHS = {
    **dict.fromkeys(("title", "abstract", "body", "headings", "automatic"), 50),
    **dict.fromkeys(("authors", "journal", "journal_title", "doi", "Keywords"), 30),
}
_DAMAGED = "the workbook is truncated, damaged or locked by a password; save it again"


def _cells_spanned(part: IO[bytes]) -> int:
    """The reader makes room for every cell up to the farthest, however few are filled."""
    last_row, last_column, rest = 0, b"", b""
    for block in iter(partial(part.read, limits.MB), b""):
        for column, row in _FILLED_CELL.findall(rest + block):
            last_row = max(last_row, int(row))
            if (len(column), column) > (len(last_column), last_column):
                last_column = column
        rest = block[-500:]
    letters = reversed(last_column.upper()[:8])
    return last_row * sum((letter - 64) * 26**place for place, letter in enumerate(letters))


def _check_archive(file: Input, data: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise file.refusal(
                    "is a zip archive or a word processor's file; unzip it, or save it as "
                    "PDF, text or XLSX"
                )
            unpacked = sum(part.file_size for part in archive.infolist())
            if limits.inflated(unpacked, len(data)) or unpacked > 4 * limits.PACKAGE:
                raise file.refusal("the workbook unpacks to more than the limit; save it as CSV")
            for name in archive.namelist():
                with archive.open(name) as part:
                    if _cells_spanned(part) > limits.CELLS:
                        raise file.refusal(
                            f"a sheet spans more than {limits.CELLS:,} cells; save it as CSV"
                        )
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise file.refusal(_DAMAGED) from error


def _sheets(file: Input) -> Iterator[tuple[str, list[list[Any]]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    data = file.package()
    if data.startswith(b"PK"):
        _check_archive(file, data)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                yield sheet.name, cells.to_python(skip_empty_area=False)
    except BaseException as error:
        # A panic in the library's Rust is no Exception.
        if isinstance(error, CalamineError | OSError) or type(error).__name__ == "PanicException":
            raise file.refusal(_DAMAGED) from error
        raise


def layout_in(file: Input) -> rows.Layout | None:
    """That of the first sheet with text, or else of the first that is not empty."""
    layouts = (rows.find_header(table, file.columns)[1] for _, table in _sheets(file) if table)
    return max(layouts, key=rows.has_text, default=None)


def read(file: Input) -> Iterator[Record]:
    """Every visible sheet that has a column of text."""
    refusals, sheets_read = [], 0
    for name, table in _sheets(file):
        at, layout = rows.find_header(table, file.columns)
        if problem := rows.header_problem(layout, file.columns):
            refusals += [file.refusal(problem, f"sheet {name}")] if table else []
            continue
        sheets_read += 1
        for number, cells in enumerate(table[at + 1 :], at + 2):
            yield from rows.from_row(file, layout, cells, f"sheet {name}, row {number}")
    if not sheets_read:
        raise refusals[0] if refusals else file.refusal("the workbook is empty; export it again")


def _write_cell(sheet: Any, row: int, column: int, value: Any, date_format: Any) -> None:
    """By its type, so that no text is ever taken for a formula or a link."""
    text = cell_text(value)
    if not text.isascii():
        text = text.encode(errors="replace").decode()  # the stray bytes of a bad row
    if len(text) > LONGEST_CELL or row >= MOST_ROWS or column >= MOST_COLUMNS:
        raise DataError(
            f"row {row + 1} does not fit in a workbook, which holds {MOST_ROWS:,} rows and "
            f"{LONGEST_CELL:,} characters a cell; write CSV instead"
        )
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float) and abs(value) < 1e15:
        sheet.write_number(row, column, value)
    elif isinstance(value, datetime.date) and text and not getattr(value, "tzinfo", None):
        sheet.write_datetime(row, column, value, date_format)
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and leave it unescaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    elif text:
        sheet.write_string(row, column, text)


def _fill(workbook: Any, table: Sheet) -> None:
    sheet = workbook.add_worksheet("Records")
    date_format = workbook.add_format({"num_format": "yyyy-mm-dd"})
    sheet.set_default_row(45)  # or a wrapped abstract would fill the screen
    sheet.set_row(0, 18, workbook.add_format({"bold": True}))
    for column, (key, name) in enumerate(table.header.items()):
        width = _WIDTHS.get(key, min(max(len(name) + 4, 12), 40))  # with room for a filter button
        sheet.set_column(column, column, width)
    for row, cells in enumerate(chain([table.header.values()], table.rows)):
        for column, value in enumerate(cells):
            if value is not None:
                _write_cell(sheet, row, column, value, date_format)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, row, len(table.header) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})  # ids and volumes are text


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    import xlsxwriter

    with as_sheet(records) as table, TemporaryDirectory() as scratch:
        path = Path(scratch, "workbook.xlsx")
        options = {
            **{"constant_memory": True, "tmpdir": scratch, "use_zip64": True},
            # Unwrapped text would run on into an empty neighbour.
            "default_format_properties": {"text_wrap": True, "valign": "top", "align": "left"},
        }
        try:
            with xlsxwriter.Workbook(path, options) as workbook:
                _fill(workbook, table)
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
        with path.open("rb") as finished:
            shutil.copyfileobj(finished, stream)
