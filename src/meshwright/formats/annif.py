"""Annif's corpora: short texts in TSV, a folder of texts with subject files, and its JSON keys."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from meshwright.document import Heading, Record
from meshwright.formats.input import Input, intact, opened
from meshwright.formats.notation import parse_heading, parse_headings
from meshwright.formats.plain import as_document


def read(file: Input) -> Iterator[Record]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            text, _, uris = line.rpartition("\t") if "\t" in line else (line, "", "")
            try:
                intact(line)
            except ValueError as error:
                yield file.failure(error, f"line {number}")
            else:
                yield replace(as_document(text), headings=parse_headings(uris.split()))


def subject_file(text_file: Path) -> Path | None:
    """The file beside a text that lists its subjects."""
    if text_file.suffix != ".txt":
        return None
    if (uris := text_file.with_suffix(".tsv")).is_file():
        with uris.open("rb") as file:
            opening = file.read(16).lstrip(b"\xef\xbb\xbf \r\n")
        if not opening or opening.startswith((b"<http", b"http")):
            return uris
    return labels if (labels := text_file.with_suffix(".key")).is_file() else None


def _subject(uri: str, label: str) -> str:
    """Its MeSH URI, or else its label."""
    return uri if parse_heading(uri).id else label or uri


def subjects_beside(text_file: Path) -> tuple[Heading, ...] | None:
    if not (path := subject_file(text_file)):
        return None
    with opened(path) as file:
        lines = file.whole().splitlines()
    return parse_headings(_subject(*f"{line}\t".split("\t")[:2]) for line in lines)


def in_our_terms(document: dict[str, Any]) -> dict[str, Any]:
    metadata, subjects = document.get("metadata"), document.get("subjects")
    values = {**(metadata if isinstance(metadata, dict) else {}), **document}
    if isinstance(subjects, list) and subjects and all(isinstance(s, dict) for s in subjects):
        headings = [_subject(str(s.get("uri") or ""), str(s.get("label") or "")) for s in subjects]
        values.setdefault("headings", headings)
    return values
