"""From files, folders, uploads and Python values to records."""

import io
import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from meshwright.document import Deletion, Document, Failure, Record
from meshwright.errors import DataError, UsageError
from meshwright.formats.annif import subject_file
from meshwright.formats.input import Input, opened
from meshwright.formats.names import check_columns
from meshwright.formats.plain import as_document
from meshwright.formats.recognise import recognise

if TYPE_CHECKING:
    from meshwright.formats.rows import Layout

STANDARD_INPUT = Path("-")
Change = TypeVar("Change", bound=Record | Deletion)


def expand(sources: Iterable[str | Path]) -> list[Path]:
    """Files as named, and each folder's files at any depth, sorted and without hidden ones."""
    files = []
    for path in map(Path, sources):
        if path != STANDARD_INPUT and path.is_dir():
            found = sorted(_visible_files(path), key=lambda each: each.parts)  # alike on Windows
            if not found:
                raise DataError(f"{path}: the folder holds no files to read")
            files += found
        elif path == STANDARD_INPUT or path.exists():
            files.append(path)
        else:
            raise UsageError(f"{path}: no such file or folder")
    subject_files = set(map(subject_file, files))
    return [path for path in files if path not in subject_files]


def _visible_files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        # Checksums lie beside NLM's files, and Windows and Office leave files of their own.
        if path.name.startswith((".", "~$")) or path.name.endswith(
            (".md5", "Thumbs.db", "desktop.ini")
        ):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _visible_files(path)


def _changes(file: Input) -> Iterator[Record | Deletion]:
    return import_module(f"meshwright.formats.{recognise(file)}").read(file)


def _from_files(
    paths: list[Path], columns: Mapping[str, str] | None, keep_source: bool
) -> Iterator[Record | Deletion]:
    for path in paths:
        if path == STANDARD_INPUT:
            yield from _changes(Input(sys.stdin.buffer, "standard input", columns, keep_source))
        else:
            with opened(path, columns, keep_source) as file:
                yield from _changes(file)


def _numbered(records: Iterable[Change]) -> Iterator[Change]:
    """A record without an id is named by its place, in a way that no PMID can be taken for."""
    for number, record in enumerate(records, 1):
        yield record if record.id else replace(record, id=f"record-{number}")


def _records(changes: Iterable[Record | Deletion]) -> Iterator[Record]:
    return _numbered(change for change in changes if not isinstance(change, Deletion))


def read(
    *sources: str | Path, columns: Mapping[str, str] | None = None, keep_source: bool = True
) -> Iterator[Record]:
    """Stream the records of files, folders and "-", whatever their formats.

    `columns` maps our fields to a table's headers, as in {"abstract": "Summary"}. A bad record
    comes as a Failure; an unreadable or truncated file raises DataError.
    """
    check_columns(columns)
    return _records(_from_files(expand(sources), columns, keep_source))


def read_changes(
    path: str | Path, columns: Mapping[str, str] | None = None
) -> Iterator[Record | Deletion]:
    """One file's records and deletions in order, without their sources."""
    return _numbered(_from_files([Path(path)], columns, keep_source=False))


def read_bytes(
    data: bytes, name: str, columns: Mapping[str, str] | None = None
) -> Iterator[Record]:
    """The records of an upload. `name` only serves in messages and ids."""
    check_columns(columns)
    return _records(_changes(Input(io.BytesIO(data), name, columns)))


def table_layout(data: bytes, name: str) -> "Layout | None":
    """An upload's header and the fields found in it, even none. None unless it is a table."""
    file = Input(io.BytesIO(data), name)
    if (module := recognise(file)) not in ("delimited", "xlsx"):
        return None
    return import_module(f"meshwright.formats.{module}").layout_in(file)


def as_records(items: Any, columns: Mapping[str, str] | None = None) -> Iterator[Record]:
    """Records from strings, dicts or records, one or many, or from a pandas or Polars frame."""
    check_columns(columns)
    if isinstance(items, str | Mapping | Document | Failure):
        items = [items]
    elif hasattr(type(items), "columns"):  # a lazy frame warns when it is asked itself
        from meshwright.formats.frames import read_frame

        return _numbered(read_frame(items, columns or {}))
    elif isinstance(items, Path | bytes) or not isinstance(items, Iterable):
        raise UsageError(
            f"cannot index a {type(items).__name__}; give texts, dicts, a frame or "
            "meshwright.read(path)"
        )
    return _numbered(
        item if isinstance(item, Document | Failure) else _as_record(item, number, columns or {})
        for number, item in enumerate(items, 1)
    )


def _as_record(item: Any, number: int, columns: Mapping[str, str]) -> Record:
    if isinstance(item, str):
        return as_document(item)
    from meshwright.formats.mapping import as_text, from_mapping

    try:
        if isinstance(item, Mapping):
            return from_mapping(item, columns)
        if as_text(item):
            raise ValueError(f"expected a text or a dict, not a {type(item).__name__}")
    except ValueError as error:
        id_ = item.get("pmid") or item.get("id") if isinstance(item, Mapping) else None
        return Failure(str(id_ or ""), f"item {number}: {error}")
    return Document()  # a missing value in a column of texts
