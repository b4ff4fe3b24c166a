"""Records in one JSON value, streamed: BioASQ's layouts, Europe PMC's answers, or a bare array."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from meshwright.document import Failure, Record
from meshwright.formats import annif, europe_pmc, limits
from meshwright.formats.input import BLOCK, STRAY_BYTES, Input
from meshwright.formats.mapping import from_mapping
from meshwright.formats.recognise import ARRAY, has_envelope

_BETWEEN = re.compile(r"[\s,]*")
_LAST = re.compile(r"(?<=\})\s*(?=\][\s}]*\Z)")
_FIRST_KEY = re.compile(r'\{\s*("[^"\\]{1,50}")')
_ID = re.compile(r'"(?:pmid|id)"\s*:\s*"?([\w./-]{1,100})')


def from_json(file: Input, value: Any, place: str) -> Record:
    """The record that a decoded JSON value stands for."""
    if not isinstance(value, dict):
        return file.failure("is not a JSON object", place)
    if isinstance(value.get("error"), str) and value.keys() <= {"id", "error"}:
        return file.failure(value["error"], place, str(value.get("id", "")))
    try:
        document = from_mapping(_in_our_terms(value), file.columns, file.kept("json"))
        msgspec.json.encode(document)  # refuses stray bytes, wherever they lie
    except (ValueError, RecursionError) as error:
        id_ = value.get("pmid") or value.get("id")
        return file.failure(_problem(error), place, str(id_) if isinstance(id_, str | int) else "")
    return document


def _in_our_terms(value: dict[str, Any]) -> dict[str, Any]:
    if "labels" in value and "pmid" in value:  # a BioASQ submission
        return {"id": value["pmid"], "headings": value["labels"], **value}
    if europe_pmc.is_result(value):
        return europe_pmc.in_our_terms(value)
    return annif.in_our_terms(value) if "text" in value else value


def _problem(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "is nested too deeply; mend or remove it"
    if isinstance(error, UnicodeError):
        return STRAY_BYTES
    if isinstance(error, json.JSONDecodeError) or type(error) is msgspec.DecodeError:
        return f"is not valid JSON ({getattr(error, 'msg', error)}); mend or remove it"
    return str(error)


def bad_json(file: Input, text: str, error: Exception, place: str) -> Failure:
    found = _ID.search(text)
    return file.failure(_problem(error), place, found[1] if found else "")


class _Cursor:
    """A moving window on the file's text."""

    def __init__(self, file: Input) -> None:
        self.file, self.stream = file, file.text()
        self.text, self.at, self.count = "", 0, 0
        self.decode = json.JSONDecoder(strict=False).raw_decode

    @property
    def place(self) -> str:
        return f"record {self.count}"

    def extend(self) -> bool:
        """Widen the window, by doubling so that a long record is not scanned too often."""
        rest = self.text[self.at :]
        if len(rest) > limits.RECORD:
            raise self.file.refusal(f"is {limits.TOO_LONG}", self.place)
        more = self.stream.read(max(BLOCK, len(rest)))
        self.text, self.at = rest + more, 0
        return bool(more)

    def peek(self) -> str:
        """The next character that is no space or comma, or nothing at the end of the file."""
        while True:
            self.at = _BETWEEN.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self.extend():
                return self.text[self.at : self.at + 1]

    def search(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        while not (found := pattern.search(self.text, self.at)) and self.extend():
            pass
        return found

    def value(self) -> Any:
        while True:
            try:
                value, self.at = self.decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut_short = error.pos > len(self.text) - 10 or error.msg.startswith("Unterminated")
                if not (cut_short and self.extend()):
                    raise
            else:
                return value


def _skip_bad_record(cursor: _Cursor, error: Exception, first_key: str) -> Failure:
    """Move on to the next object that opens like the records before it, or to the array's end."""
    opening = first_key or r'"(?:pmid|title|abstractText|journal)"'
    following = re.compile(rf",\s*(?=\{{\s*{opening})|(?<=\n)(?=\{{)")
    cursor.at += 1
    if not (found := cursor.search(following) or _LAST.search(cursor.text, cursor.at)):
        raise cursor.file.truncation(cursor.place)
    text, cursor.at = cursor.text[cursor.at : found.start()], found.end()
    return bad_json(cursor.file, text, error, cursor.place)


def _array(cursor: _Cursor) -> Iterator[Record]:
    first_key = ""
    while (character := cursor.peek()) != "]":
        cursor.count += 1
        if not character:
            raise cursor.file.truncation(cursor.place)
        if not first_key and (found := _FIRST_KEY.match(cursor.text, cursor.at)):
            first_key = re.escape(found[1])
        try:
            value = cursor.value()
        except (ValueError, RecursionError) as error:
            yield _skip_bad_record(cursor, error, first_key)
        else:
            yield from_json(cursor.file, value, cursor.place)
    cursor.at += 1


def read(file: Input) -> Iterator[Record]:
    cursor = _Cursor(file)
    if cursor.peek() == "[":
        while cursor.peek() == "[":
            cursor.at += 1
            yield from _array(cursor)
        if cursor.peek():
            raise file.refusal("text follows the JSON array; mend it", cursor.place)
    elif has_envelope(file.opening):
        while found := cursor.search(ARRAY):  # saved pages of one search may follow each other
            cursor.at = found.end()
            yield from _array(cursor)
    else:
        while cursor.peek():
            cursor.count += 1
            try:
                value = cursor.value()
            except (ValueError, RecursionError) as error:
                raise file.refusal(
                    "the JSON is truncated or malformed; export it again", cursor.place
                ) from error
            yield from_json(file, value, cursor.place)
