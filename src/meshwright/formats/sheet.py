"""Records as the rows of one table: the columns they came with, then ours."""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from meshwright.document import Document, Failure, Record
from meshwright.formats import concepts
from meshwright.formats.fields import one_line
from meshwright.formats.mapping import as_text, concept_names
from meshwright.formats.notation import kept_and_added, notation
from meshwright.formats.rows import Layout
from meshwright.formats.source import details_of, document_of, source_of

# A column's key is our name for its field, so that two databases' titles share a column.
_HEADERS = {
    **{"id": "ID", "pmid": "PMID", "title": "Title", "abstract": "Abstract", "body": "Body"},
    **{"headings": "MeSH", "automatic": "Automatic MeSH"},
    **{"authors": "Authors", "year": "Year", "journal": "Journal"},
    **{"journal_title": "Full journal name", "volume": "Volume", "issue": "Issue"},
    **{"pages": "Pages", "doi": "DOI", "accession": "Accession number"},
    "automatic_ids": "Automatic MeSH IDs",
    "automatic_scores": "Automatic MeSH scores",
    "own_publication_types": "MeSH publication types",
    "automatic_publication_types": "Automatic publication types",
    "own_supplementary": "MeSH supplementary concepts",
    "automatic_supplementary": "Automatic supplementary concepts",
    "error": "Reading error",
    "refusal": "Indexing error",  # unlike a reading error, it does not stop another try
}
_OURS = ("automatic", "automatic_ids", "automatic_scores")
_CELL = 32_000  # characters, a little under what a spreadsheet's cell holds
_MOST_TAGS = 200  # with a column each; past any exporter's, and every row pays for every column


class Sheet(NamedTuple):
    header: dict[str, str]  # by key
    rows: Iterator[list[Any]]
    delimiter: str  # that of the first table read


def _keys(layout: Layout) -> list[str]:
    fields = {place: field for field, place in layout.places.items()}
    seen: Counter[str] = Counter()
    keys = []
    for place, name in enumerate(layout.header):
        seen[name] += 1
        keys.append(fields.get(place, f"{name} #{seen[name]}"))
    return keys


def _gathered(columns: dict[str, str], tags: set[str]) -> dict[str, str]:
    """`tags` are those with a column so far. Once there are too many, new ones share a column."""
    own, others = {}, []
    for header, text in columns.items():
        if not header.startswith("RIS ") or not text:
            own[header] = text
        elif header in tags or len(tags) < _MOST_TAGS:
            tags.add(header)
            own[header] = text
        else:
            others.append(f"{header.removeprefix('RIS ')}: {text}")
    return own | {"RIS others": "; ".join(others)}


def _new_cells(document: Document, tags: set[str]) -> dict[str, Any]:
    details = details_of(document)
    optional = {
        "body": document.body if document.original is None else "",
        "journal_title": document.journal_title != document.journal and document.journal_title,
        "volume": details.volume,
        "issue": details.issue,
        "pages": details.pages,
        "doi": details.doi,
        "accession": details.accession,
    }
    lists = {"authors": "; ".join(details.authors)}
    if other_columns := getattr(document.source, "other_columns", None):
        lists |= _gathered(other_columns(document), tags)
    for key, text in lists.items():
        optional[key] = text[:_CELL]
        # A consortium or a reference list must not cost the whole workbook.
        for part, at in enumerate(range(_CELL, len(text), _CELL), 2):
            optional[f"{_HEADERS.get(key, key)}, part {part}"] = text[at : at + _CELL]
    return {
        "id": one_line(document.id),
        "pmid": document.pmid,
        "title": one_line(document.title),
        "abstract": one_line(document.abstract),
        "journal": document.journal,
        "year": document.year,
    } | {key: value for key, value in optional.items() if value}


def _append(cells: dict[str, Any], key: str, values: Iterable[str]) -> None:
    cells[key] = "; ".join(filter(None, (as_text(cells.get(key, "")), *values)))


def _add_concepts(cells: dict[str, Any], document: Document) -> None:
    for kind in concepts.KINDS:
        if not (getattr(document, kind) or concepts.own(document, kind)):
            continue
        written = concept_names(cells, kind)
        for whose, listed in (("own", concepts.own), ("automatic", concepts.added)):
            if new := concepts.missing(listed(document, kind), written):
                _append(cells, f"{whose}_{kind}", map(concepts.name_of, new))


def _add_headings(cells: dict[str, Any], document: Document) -> None:
    kept, added = kept_and_added(document)
    source = source_of(document, "table")
    if ((source and source.headings) or ()) != kept:
        cells |= {key: "" for key in ("headings", *_OURS) if key in cells}
        if kept:
            cells["headings"] = "; ".join(map(notation, kept))
    if document.original is not None:
        ids = [heading.id or "" for heading in added]
        scores = ["" if heading.score is None else f"{heading.score:.2f}" for heading in added]
        for key, values in zip(_OURS, (map(notation, added), ids, scores), strict=True):
            _append(cells, key, values)
        cells.pop("refusal", None)


def _new_columns(keys: set[str]) -> dict[str, str]:
    """Ours, then the records' other fields, whose keys are their headers."""
    others = sorted(
        keys - _HEADERS.keys(), key=lambda key: (key != "Keywords", key.startswith("RIS "), key)
    )
    return {key: _HEADERS.get(key, key) for key in (*_HEADERS, *others) if key in keys}


@contextmanager
def as_sheet(records: Iterable[Record]) -> Iterator[Sheet]:
    """Any record may bring a new column, so the rows wait on disk until the header is known."""
    given: dict[str, str] = {}
    tags: set[str] = set()
    used, count, layout, keys, delimiter = set[str](), 0, None, [], ""
    with TemporaryFile() as waiting:
        for record in records:
            document = document_of(record)
            if source := source_of(document or record, "table"):
                if source.record.layout is not layout:
                    layout = source.record.layout
                    keys, delimiter = _keys(layout), delimiter or layout.delimiter
                    for key, name in zip(keys, layout.header, strict=True):
                        given.setdefault(key, name)
                cells = dict(zip(keys, source.record.cells, strict=False))
            elif document:
                cells = _new_cells(document, tags)
            else:
                cells = {"pmid" if "pmid" in given else "id": record.id}
            if document:
                _add_headings(cells, document)
                _add_concepts(cells, document)
            if isinstance(record, Failure):
                cells["refusal" if document else "error"] = record.error
            used.update(cells)
            pickle.dump(cells, waiting)
            count += 1
        used = used or {"id", "title", "abstract"}
        header = given | _new_columns(used - given.keys())
        waiting.seek(0)

        def rows() -> Iterator[list[Any]]:
            for _ in range(count):
                cells = pickle.load(waiting)
                yield [cells.get(key) for key in header]

        yield Sheet(header, rows(), delimiter)


def cell_text(value: Any) -> str:
    """As `as_text`, but a frame's lists and dicts are spelled out rather than refused."""
    return str(value) if isinstance(value, (list, tuple, dict, bytes)) else as_text(value)
