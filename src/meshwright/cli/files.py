"""The file options that commands share, and the way their records go in and out."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshwright.errors import UsageError

if TYPE_CHECKING:
    from meshwright.document import Record

logger = logging.getLogger(__name__)

Files = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="FILE...",
        help="Files of any known format, gzipped or not, or folders. - is standard input.",
        show_default=False,
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="F",
        help="jsonl, table, nbib, ris, xml, csv, tsv, xlsx, bioasq, html or mti. By default that "
        "of -o's extension, else a table on a terminal and JSON Lines elsewhere.",
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="OUT", help="Write this file, whole or not at all."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=HEADER",
        help="The column that holds a field, as in abstract=Summary. Repeatable. Fields: id, "
        "pmid, title, abstract, body, journal, year, language, headings.",
    ),
]
ReplaceHeadings = Annotated[
    bool,
    typer.Option("--replace-headings", help="Drop the headings that records already have."),
]


def named_columns(options: Sequence[str] | None) -> dict[str, str]:
    """The values of --column, as `read` takes them."""
    columns = {}
    for option in options or ():
        field, _, header = option.partition("=")
        if not header.strip():
            raise UsageError(f"--column {option}: write FIELD=HEADER, as in abstract=Summary")
        columns[field.strip().lower()] = header
    return columns


def read_files(files: Sequence[Path], columns: Sequence[str] | None = None) -> "Iterator[Record]":
    """The records of FILE..., given the values of --column."""
    from meshwright import formats

    return formats.read(*files, columns=named_columns(columns))


def write_records(
    records: "Iterable[Record]",
    output: Path | None,
    format: str | None,
    *,
    inputs: Sequence[Path] = (),
    replace: bool = False,
) -> None:
    """Write every record and name each failure; then exit with status 1 if there was one."""
    from meshwright import formats
    from meshwright.formats.watch import Watch

    _protect(formats.expand(inputs), output)
    watch = Watch(records)
    try:
        formats.write(watch, output, format, replace=replace)
    except BrokenPipeError:
        # The reader has what it wanted. Typer would make this status 1.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if watch.failures:
        if output and output.is_file():  # a file that is refused whole exits 1 too
            share = f"{watch.failures:,} of {watch.total:,}"
            logger.error("Wrote %s, with errors in %s records", output, share)
        raise typer.Exit(1)


def _protect(inputs: Sequence[Path], output: Path | None) -> None:
    if output is None or not output.is_file():
        return
    for path in inputs:
        status = os.fstat(0) if str(path) == "-" else path.stat()
        if os.path.samestat(status, output.stat()):
            raise UsageError(f"{output} is also an input; give -o another name")
