"""A document from named values: a table's row, a JSON object or a Python dict."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec
from msgspec.structs import replace

from meshwright.document import Concept, Document, Heading, Translation
from meshwright.formats import concepts, names
from meshwright.formats.fields import (
    doi_in,
    is_medline,
    one_line,
    pmid_in,
    pmid_of_id,
    prose,
    year_in,
)
from meshwright.formats.input import intact
from meshwright.formats.notation import notation, parse_headings
from meshwright.formats.plain import as_document, titled
from meshwright.formats.source import Details, Source

# The keys that only our own layout has.
_EXTRAS: dict[str, Any] = {
    "translations": dict[str, Translation],
    "indexing_method": str,
    "publication_types": tuple[Concept, ...],
    "supplementary": tuple[Concept, ...],
}
_PLAIN_VALUES = (str, list, tuple, dict)
_BETWEEN_HEADINGS = re.compile(r"[;|\n]| (?=<?https?://)")


def as_text(value: Any) -> str:
    """A cell's value as its user sees it; a missing value is empty."""
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    if not _is_text(value):
        raise ValueError(f"expected text, not a {type(value).__name__}")
    return " ".join(value) if isinstance(value, list | tuple) else str(value)


def _headings(value: Any) -> tuple[Heading, ...] | None:
    if hasattr(value, "tolist"):  # a frame's cell may hold an array
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return parse_headings(_listed(as_text(value)))
    if value and all(isinstance(each, str) for each in value):
        return parse_headings(value)
    return tuple(
        each if isinstance(each, Heading) else msgspec.convert(each, Heading) for each in value
    )


def _listed(text: str) -> list[str]:
    """The headings in one cell. Commas part nothing, since names hold them."""
    if text.startswith(("['", '["')):  # a list, as pandas saves it
        return [quoted[1:-1] for quoted in re.findall(r"""'[^']*'|"[^"]*\"""", text)]
    return _BETWEEN_HEADINGS.split(text)


def concept_names(cells: Mapping[str, Any], kind: str) -> list[str]:
    """Those in a row's two columns of one kind: its own, and ours."""
    texts = (as_text(cells.get(f"{whose}_{kind}")) for whose in ("own", "automatic"))
    return [name.strip() for text in texts if text for name in text.split("; ")]


def from_fields(values: Mapping[str, Any], format: str = "", record: Any = None) -> Document:
    """From values under the field names of `names`. Raises ValueError for one of a wrong type.

    With a `format`, the document keeps its source.
    """
    texts = {field: as_text(value) for field, value in values.items() if field != "headings"}
    intact("".join(texts.values()))
    text = defaultdict(str, texts)
    title, abstract, body = prose(text["title"]), prose(text["abstract"]), text["body"].strip()
    if text["text"].strip() and not (abstract or body):
        whole = titled(title, text["text"]) if title else as_document(text["text"])
        title, abstract, body = whole.title, whole.abstract, whole.body
    headings = _headings(values.get("headings"))
    if text["automatic"].strip():
        own = map(notation, headings or ())
        headings = parse_headings([*own, *_listed(text["automatic"])])
    pmid = pmid_in(text["pmid"], text["accession"] if is_medline(text["database"]) else None)
    garbled = one_line(text["pmid"]) if re.search("[1-9]", text["pmid"]) else ""
    ids = (pmid, one_line(text["id"]), doi_in(text["doi"]), one_line(text["accession"]), garbled)
    journal, journal_title = one_line(text["journal"]), one_line(text["journal_title"])
    return Document(
        id=str(next(filter(None, ids), "")),
        title=title,
        abstract=abstract,
        body=body,
        journal=journal or journal_title or None,
        year=year_in(text["year"]),
        language=one_line(text["language"]) or None,
        indexing_method="Automated" if text["automatic"].strip() else None,
        headings=headings,
        publication_types=concepts.named(concept_names(text, "publication_types")),
        supplementary=concepts.named(concept_names(text, "supplementary")),
        pmid=pmid,
        journal_title=journal_title if journal and journal_title else None,
        source=Source(format, record, headings, Details.of(texts)) if format else None,
    )


def by_field(record: Mapping[Any, Any], columns: Mapping[str, str]) -> dict[str, Any]:
    """The values whose keys we know, under our names for them."""
    keys, cells = tuple(map(str, record)), list(record.values())
    return {
        field: cells[place]
        for field, place in _locate(keys, tuple(columns.items())).items()
        if keys[place] in names.FIELDS or field == "headings" or _is_text(cells[place])
    }


@lru_cache(maxsize=64)
def _locate(keys: tuple[str, ...], columns: tuple[tuple[str, str], ...]) -> dict[str, int]:
    return names.locate(keys, dict(columns))


def _is_text(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(part, str) for part in value)
    return not isinstance(value, Mapping | bytes)


def from_mapping(
    record: Mapping[Any, Any], columns: Mapping[str, str], format: str = ""
) -> Document:
    """From our JSON layout or any with known keys. Raises ValueError for a bad record."""
    values = by_field(record, columns)
    if values.keys().isdisjoint((*names.TEXT_FIELDS, "headings")):
        raise ValueError("has no title, abstract or text; name its key with --column")
    if isinstance(language := record.get("language"), str) and len(language) == 2:
        values.setdefault("language", language)  # longer codes give the article's language
    if pmid := pmid_of_id(as_text(values.get("id"))):
        values.setdefault("pmid", pmid)
    document = from_fields(values, format)
    extras = {key: record[key] for key in _EXTRAS if isinstance(record.get(key), _PLAIN_VALUES)}
    for key in extras.keys() & {"publication_types", "supplementary"}:
        listed = extras[key].split(";") if isinstance(extras[key], str) else extras[key]
        extras[key] = [
            {"name": one_line(each)} if isinstance(each, str) else each for each in listed
        ]
    return replace(document, **{key: msgspec.convert(extras[key], _EXTRAS[key]) for key in extras})
