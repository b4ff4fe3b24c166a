"""From records to a file or a stream."""

import gzip
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, NamedTuple, cast

from msgspec.structs import replace as changed

from meshwright.atomic import atomic_file
from meshwright.document import Document, Record
from meshwright.errors import DataError, UsageError


class Writer(NamedTuple):
    extension: str
    media_type: str
    function: str  # as module.name, imported on first use


WRITERS = {
    "jsonl": Writer(".jsonl", "application/x-ndjson", "jsonl.write"),
    "table": Writer(".txt", "text/plain; charset=utf-8", "terminal.write"),
    "nbib": Writer(".nbib", "application/nbib", "medline.write"),
    "ris": Writer(".ris", "application/x-research-info-systems", "ris.write"),
    "xml": Writer(".xml", "application/xml", "pubmed_xml_writer.write"),
    "csv": Writer(".csv", "text/csv; charset=utf-8", "delimited.write_csv"),
    "tsv": Writer(".tsv", "text/tab-separated-values; charset=utf-8", "delimited.write_tsv"),
    "xlsx": Writer(
        ".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx.write"
    ),
    "bioasq": Writer(".json", "application/json", "bioasq.write"),
    "html": Writer(".html", "text/html; charset=utf-8", "heat_map.write"),
    "mti": Writer(".mti", "text/plain; charset=utf-8", "mti.write"),
}
_BY_EXTENSION = {writer.extension: name for name, writer in WRITERS.items()}


def _is_standard_output(destination: str | Path | None) -> bool:
    return destination is None or str(destination) == "-"


def choose_format(destination: str | Path | None, format: str | None) -> str:
    """The format named, else the destination's, else what suits standard output."""
    if format is not None:
        if format.lower() not in WRITERS:
            raise UsageError(f"unknown format {format!r}; choose from {', '.join(WRITERS)}")
        return format.lower()
    if _is_standard_output(destination):
        return "table" if sys.stdout.isatty() else "jsonl"
    path = Path(str(destination))
    if name := _BY_EXTENSION.get(Path(path.name.lower().removesuffix(".gz")).suffix):
        return name
    if path.exists() and not (path.is_file() or path.is_dir()):
        return "jsonl"  # a device or a pipe
    raise UsageError(
        f"{destination}: its extension names no format; end it in "
        f"{', '.join(_BY_EXTENSION)}, or give --format"
    )


def write_stream(
    records: Iterable[Record], stream: IO[bytes], format: str, *, replace: bool = False
) -> None:
    """`replace` drops the headings that indexed records came with."""
    module, function = WRITERS[choose_format(None, format)].function.split(".")
    if replace:
        records = map(_without_own_headings, records)
    getattr(import_module(f"meshwright.formats.{module}"), function)(records, stream)


def _without_own_headings(record: Record) -> Record:
    if isinstance(record, Document) and record.original is not None:
        return changed(record, original=changed(record.original, headings=None))
    return record


@contextmanager
def _standard_output(format: str) -> Iterator[IO[bytes]]:
    """Its bytes, so that neither the locale nor Windows' line ends change the data."""
    takes_bytes = hasattr(sys.stdout, "buffer")  # a notebook's takes only text
    if format == "xlsx" and (sys.stdout.isatty() or not takes_bytes):
        raise UsageError("a workbook cannot be shown on a terminal; give -o FILE.xlsx")
    sys.stdout.flush()
    if takes_bytes:
        yield sys.stdout.buffer
    else:
        yield (held := io.BytesIO())
        sys.stdout.write(held.getvalue().decode("utf-8-sig", "replace"))
    sys.stdout.flush()


def write(
    records: Iterable[Record],
    destination: str | Path | None = None,
    format: str | None = None,
    *,
    replace: bool = False,
) -> None:
    """Write a file whole or not at all, gzipped if it ends in .gz. None is standard output."""
    format = choose_format(destination, format)
    if _is_standard_output(destination):
        with _standard_output(format) as stream:
            write_stream(records, stream, format, replace=replace)
        return
    path = Path(str(destination))
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"{path}: name a file in a folder that exists")
    try:
        with atomic_file(path) as draft, draft.open("wb", buffering=1 << 18) as stream:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 4, stream, mtime=0) as packed:
                    write_stream(records, cast(IO[bytes], packed), format, replace=replace)
            else:
                write_stream(records, stream, format, replace=replace)
    except BrokenPipeError:
        raise
    except OSError as error:
        # Windows does not let a file be replaced while a spreadsheet shows it.
        is_held = isinstance(error, PermissionError) and path.exists()
        cure = "; close it if another program has it open" if is_held else ""
        raise DataError(f"{path}: not written ({error.strerror or error}){cure}") from error
