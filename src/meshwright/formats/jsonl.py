"""JSON Lines: one layout for input, gold and predictions."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

import msgspec

from meshwright.document import (
    AttendedWord,
    Concept,
    Document,
    Failure,
    Heading,
    Record,
    Translation,
)
from meshwright.formats.fields import pmid_of_id
from meshwright.formats.input import Input


class _Line(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """The layout itself. A line that departs from it takes the slower, more forgiving way."""

    id: str
    title: str | None = None
    abstract: str | None = None
    body: str = ""
    journal: str | None = None
    year: int | None = None
    language: str | None = None
    translations: dict[str, Translation] | None = None
    indexing_method: str | None = None
    headings: tuple[Heading, ...] | None = None
    publication_types: tuple[Concept, ...] | None = None
    supplementary: tuple[Concept, ...] | None = None
    attention: tuple[AttendedWord, ...] | None = None


def read(file: Input) -> Iterator[Record]:
    decode = msgspec.json.Decoder(_Line).decode
    for number, text in enumerate(file.lines(), 1):
        try:
            line = decode(text)
        except (ValueError, RecursionError):
            if text.strip():
                yield _other_layout(file, text, f"line {number}")
            continue
        yield Document(
            line.id,
            line.title or "",
            line.abstract or "",
            line.body,
            line.journal,
            line.year,
            line.language,
            line.translations,
            line.indexing_method,
            line.headings,
            line.publication_types,
            line.supplementary,
            line.attention,
            pmid_of_id(line.id),
        )


def _other_layout(file: Input, text: str, place: str) -> Record:
    from meshwright.formats.json_records import bad_json, from_json

    try:
        value = msgspec.json.decode(text)
    except (ValueError, RecursionError) as error:
        if not text.endswith("\n") and "truncated" in str(error):
            raise file.truncation(place) from error
        return bad_json(file, text, error, place)
    return from_json(file, value, place)


def _line(record: Record) -> _Line | Failure:
    if isinstance(record, Failure):
        return Failure(record.id, record.error)
    if record.original is not None:
        return _Line(
            record.id,
            language=record.language,
            headings=record.headings,
            publication_types=record.publication_types,
            supplementary=record.supplementary,
            attention=record.attention,
        )
    return _Line(*msgspec.structs.astuple(record)[: len(_Line.__struct_fields__)])


def to_json(record: Record) -> dict[str, Any]:
    """A record's line as a dict. An indexed document leaves its text out."""
    return msgspec.json.decode(msgspec.json.encode(_line(record)))


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    encode = msgspec.json.Encoder().encode
    for record in records:
        stream.write(encode(_line(record)) + b"\n")
