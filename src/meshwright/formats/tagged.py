"""What the formats of tagged lines share."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from meshwright.document import Document, Record
from meshwright.formats import limits
from meshwright.formats.fields import one_line
from meshwright.formats.input import Input, intact
from meshwright.formats.source import document_of, source_of

_RETYPED = str.maketrans("\xa0–—", " --")  # what web pages and word processors make of "TI  - "


class Field(Struct, gc=False):
    tag: str  # empty for a blank line
    values: list[str]  # one a line
    lines: list[str]  # as the file has them
    line_number: int = 0
    size: int = 0  # as the limit counts it

    @property
    def text(self) -> str:
        return one_line(" ".join(self.values))


class Entry:
    """One record's fields."""

    def __init__(self, fields: Iterable[Field] = ()) -> None:
        self.fields: list[Field] = []
        self.by_tag: dict[str, list[Field]] = {}
        self.size = 0
        self.extend(fields)

    def extend(self, fields: Iterable[Field]) -> None:
        for field in fields:
            self.fields.append(field)
            self.by_tag.setdefault(field.tag, []).append(field)
            self.size += field.size

    def add(self, field: Field, file: Input) -> None:
        """Refuses the file if the record grows past the limit."""
        self.extend((field,))
        if self.size > limits.RECORD:
            raise file.refusal(f"the record is {limits.TOO_LONG}", self.place)

    def has(self, *tags: str) -> bool:
        return not self.by_tag.keys().isdisjoint(tags)

    def all(self, *tags: str) -> list[str]:
        return [text for tag in tags for field in self.by_tag.get(tag, ()) if (text := field.text)]

    def first(self, *tags: str) -> str:
        for tag in tags:
            for field in self.by_tag.get(tag, ()):
                if text := field.text:
                    return text
        return ""

    def each_line(self, *tags: str) -> list[str]:
        """For fields that hold a list, one item a line."""
        fields = (field for tag in tags for field in self.by_tag.get(tag, ()))
        return [one_line(value) for field in fields for value in field.values if value.strip()]

    @property
    def place(self) -> str:
        return f"line {self.fields[0].line_number}"


def fields(file: Input, opener: re.Pattern[str]) -> Iterator[Field]:
    """A line that `opener` matches starts a field, whose tag it captures. Others continue it.

    A field with no tag stands for the blank lines before the next, or for the last line end.
    """
    field, blank, line = None, False, ""
    for number, line in enumerate(file.lines(), 1):
        text = line.rstrip("\n")
        retyped = text if text[:6].isascii() else text[:6].translate(_RETYPED) + text[6:]
        if found := opener.match(retyped):
            text = retyped
            if field:
                yield field
            if blank:
                yield Field("", [], [])
            size = len(text) + limits.FIELD_COST
            field, blank = Field(found[1], [text[found.end() :]], [text], number, size), False
        elif not text.strip():
            blank = True
        elif field:
            field.values.append(text)
            field.lines += ["", text] if blank else [text]
            field.size += len(text) + limits.FIELD_COST
            blank = False
            if field.size > limits.RECORD:
                raise file.refusal(f"the field is {limits.TOO_LONG}", f"line {field.line_number}")
    if field:
        yield field
    if line.endswith("\n"):
        yield Field("", [], [])


def record(file: Input, entry: Entry, build: Callable[[Entry], Document]) -> Record:
    """The entry's document, or the failure that names it."""
    document = Document()
    try:
        document = build(entry)
        intact("".join([line for field in entry.fields for line in field.lines]))
    except ValueError as error:
        return file.failure(error, entry.place, document.id, document.source)
    return document


def to_write(
    records: Iterable[Record], format: str, fields_of: Callable[[Document], list[Field]]
) -> Iterator[list[Field]]:
    """Each record's fields. One that could not be read goes back byte for byte, so none is lost."""
    for record in records:
        if document := document_of(record):
            yield fields_of(document)
        elif source := source_of(record, format):
            yield source.record
