"""RIS, in the dialects of EndNote, Zotero, Ovid, Embase, Scopus, Cochrane and Web of Science.

RIS libraries give a record's values. We need its lines too, to write them back as they came.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO

from meshwright.document import Document, Record
from meshwright.formats import concepts, tagged
from meshwright.formats.fields import doi_in, is_medline, one_line, pmid_in, prose, year_in
from meshwright.formats.input import Input
from meshwright.formats.notation import (
    AUTOMATIC,
    LISTED,
    kept_and_added,
    notation,
    note,
    parse_heading,
    parse_headings,
)
from meshwright.formats.source import Details, Source, details_of, source_of
from meshwright.formats.tagged import Entry, Field

_TAG = re.compile(r"([A-Z][A-Z0-9]{1,3}(?=  -)|ER(?= ?-\s*$)|PMID|DOI(?= -)) *-(?:\s|$)")
_LOOSE_TAG = re.compile(r"\s*([A-Z][A-Z0-9]|PMID|DOI)\s{0,4}-(?:\s|$)")
_TITLES = ("TI", "T1", "CT", "BT", "ST")
_JOURNALS = ("T2", "JF", "JO", "JA", "J1", "J2")
_YEARS = ("PY", "Y1", "YR", "DA")
_DOIS = ("DO", "DOI", "DI", "L3")
_DETAILS = {"AU", "A1", "VL", "IS", "SP", "EP", "AN"}
_MAY_REPEAT = {
    *_TITLES,
    "TT",
    "AB",
    "N2",
    *_JOURNALS,
    "NL",
    *_YEARS,
    "PM",
    "PMID",
    "ID",
    "C2",
    "C5",
}
# A table's headers for the tags that mean the same to every exporter.
_HEADERS = {
    **{"KW": "Keywords", "TY": "Reference type", "M3": "Type of work", "LA": "Language"},
    **{"DB": "Database", "DP": "Database provider", "ID": "Reference ID", "LB": "Label"},
    **{"N1": "Notes", "RN": "Research notes", "UR": "Links", "L2": "Links", "L1": "Files"},
    **{"AD": "Addresses", "SN": "ISSN or ISBN", "PB": "Publisher", "CY": "Place"},
    **{"ST": "Short title", "TT": "Translated title", **dict.fromkeys(_YEARS, "Date")},
}
_PMID = re.compile(
    r"(?:^|<p>)(?:PMID|PubMed(?: ID)?|MEDLINE):? ?([0-9]+)"
    r"|\bPMID: NLM([0-9]+)|[?&]db=(?:cmedm|mdc|mnh)&AN=([0-9]+)"  # EBSCO's "NLM UID" is a journal's
    r"|^https?://[\w.-]*ncbi[.-]nlm[.-]nih[.-]gov[\w.-]*/(?:pubmed/)?([0-9]+)",
    re.IGNORECASE,
)
_OVID_MEDLINE = re.compile(r"[?&]D=(?:med|prem|mesx|pmnm)\w*&(?:NEWS=N&)?AN=([0-9]+)")
_NOTE = re.compile(f"(?:{AUTOMATIC}|{LISTED}): ([^<]*)")
_CONCEPT_MARKS = tuple(f" [{label}]" for label in concepts.KINDS.values())
_SURELY_MESH = re.compile(
    r"^Humans$|(?:(?<! )/| \[)\*?(?:\w+ & \w+|drug \w+|adverse effects|therap|metabolism|physio"
    r"|methods|genetics|diagnos|patho|epidemiology|[a-z]{2} \[)"
)
# Cochrane capitalises Emtree's terms, and may list them together with MeSH.
_SURELY_EMTREE = re.compile(
    "article|conference abstract|controlled study|major clinical study|nonhuman|priority journal",
    re.IGNORECASE,
)


def _trailing(fields: Iterable[Field]) -> Iterator[Field]:
    """What is worth keeping from ER onwards: Ovid's fields and links, but not its counters."""
    for field in fields:
        if field.tag != "ER":
            yield _field(field.tag, field.values[0])
        links = re.findall(r"^Link to [^:\n]*: *(\S+)", "\n".join(field.values), re.MULTILINE)
        yield from (_field("UR", link) for link in links)


def _entries(file: Input) -> Iterator[Entry]:
    """From TY to ER. Ovid puts fields after ER, and some exporters leave out TY or ER."""
    opener = _TAG if re.search(r"^TY  - ", file.opening, re.MULTILINE) else _LOOSE_TAG
    ended, entry = Entry(), Entry()
    for field in tagged.fields(file, opener):
        if field.tag == "TY" and entry.has("TY"):
            yield from (each for each in (ended, entry) if each.fields)
            ended, entry = Entry(), Entry()
        elif field.tag == "TY" and ended.fields and not entry.has(*_TITLES, "AU", "A1"):
            ended.extend(_trailing(entry.fields))
            entry = Entry()
        if field.tag == "ER" and entry.fields:
            if ended.fields:
                yield ended
            entry.extend(_trailing([field]))
            ended, entry = entry, Entry()
        elif field.tag not in ("", "ER"):
            entry.add(field, file)
    if entry.has("TY", *_TITLES) or not ended.fields:
        raise file.truncation(entry.place if entry.fields else "line 1")
    ended.extend(_trailing(entry.fields))
    yield ended


def read(file: Input) -> Iterator[Record]:
    build = partial(_document, keep_source=file.keep_source)
    return (tagged.record(file, entry, build) for entry in _entries(file))


def _database(entry: Entry) -> str:
    """What the record says of its origin; empty if nothing."""
    links = " ".join(entry.each_line("UR", "L2", "NL"))
    if _OVID_MEDLINE.search(links):
        return "medline"
    named = entry.all("DB") or [each for each in entry.all("DP") if not year_in(each)]
    hosts = re.findall(r"\b(embase|scopus|ovid)\.com", links)
    return " ".join(named + hosts).lower()


def _pmid(entry: Entry, database: str) -> int | None:
    candidates = entry.all("PM", "PMID")
    if is_medline(database):
        candidates += entry.all("AN", "UI")
        candidates += entry.all("ID") if "ovid" in database else []
    elif not database:
        candidates += [number for number in entry.all("AN") if 7 <= len(number) <= 8]
    candidates += entry.all("C5") if "embase" in database else []
    candidates += entry.all("C2") if "scopus" in database else []
    for line in entry.each_line("AN", "UR", "L2", "NL", "C2", "C3", "C5", "M2", "U1", "U2", "N1"):
        if found := _PMID.search(line) or _OVID_MEDLINE.search(line):
            candidates.append(found[found.lastindex or 0])
    return pmid_in(*candidates)


def _concept_names(entry: Entry, kind: str) -> list[str]:
    mark = f" [{concepts.KINDS[kind]}]"
    return [each.removesuffix(mark) for each in entry.each_line("KW") if each.endswith(mark)]


def _keywords(entry: Entry) -> list[str]:
    lines = (line for line in entry.each_line("KW") if not line.endswith(_CONCEPT_MARKS))
    return [keyword for line in lines for part in line.split(";") if (keyword := part.strip())]


def _look_like_mesh(keywords: list[str]) -> bool:
    return any(map(_SURELY_MESH.search, keywords)) and not any(
        map(_SURELY_EMTREE.fullmatch, keywords)
    )


def _mesh_keywords(entry: Entry) -> list[str]:
    """RIS has one tag for authors' keywords, Emtree, MeSH and the rest: tell MeSH by its origin."""
    keywords = _keywords(entry)
    notes = (_NOTE.findall(text) for text in entry.all("N1"))
    noted = {name.strip().casefold() for found in notes for name in ";".join(found).split(";")}

    def is_noted(keyword: str) -> bool:
        heading = parse_heading(keyword)
        return (heading.name or heading.id or "").casefold() in noted

    listed = set(filter(is_noted, keywords)) if noted else set()
    # Every MeSH name has a capital letter.
    others = [each for each in keywords if each not in listed and each != each.lower()]
    if others:
        database = _database(entry)
        if is_medline(database) if database else _look_like_mesh(others):
            listed.update(others)
    return [each for each in keywords if each in listed]


def _document(entry: Entry, keep_source: bool) -> Document:
    pmid = _pmid(entry, _database(entry))
    doi = doi_in(*entry.all(*_DOIS))
    # Exporters disagree on which of these holds the abbreviation.
    journals = sorted(entry.all(*_JOURNALS), key=len)
    headings = parse_headings(_mesh_keywords(entry))
    source = None
    if keep_source:
        pages = "-".join(filter(None, (entry.first("SP"), entry.first("EP"))))
        authors = tuple(entry.all("AU", "A1"))
        accession = "; ".join(entry.all("AN"))
        details = Details(authors, entry.first("VL"), entry.first("IS"), pages, doi, accession)
        source = Source("ris", entry.fields, headings, details, _other_columns)
    return Document(
        id=str(pmid or doi or entry.first("AN", "ID")),
        title=prose(entry.first(*_TITLES, "TT")),
        abstract=prose(" ".join(dict.fromkeys(entry.all("AB") or entry.all("N2")))),
        journal=journals[0] if journals else None,
        year=year_in(*entry.all(*_YEARS)),
        indexing_method="Automated" if any(AUTOMATIC in each for each in entry.all("N1")) else None,
        headings=headings,
        publication_types=concepts.named(_concept_names(entry, "publication_types")),
        supplementary=concepts.named(_concept_names(entry, "supplementary")),
        pmid=pmid,
        journal_title=journals[-1] if len(journals) > 1 else None,
        source=source,
    )


def _other_columns(document: Document) -> dict[str, str]:
    """Whatever a table's own columns would leave out, under a header for each tag."""
    entry, doi = Entry(document.source.record), details_of(document).doi
    shown = {document.title, document.abstract, document.journal, document.journal_title}
    shown |= {"", document.id, str(document.year)}
    shown.update(map(prose, entry.all("AB")))  # the abstract joins them
    columns: dict[str, list[str]] = {}
    for tag in (tag for tag in entry.by_tag if tag not in _DETAILS):
        texts = entry.each_line(tag)
        if tag == "N1":
            texts = list(map(prose, texts))  # Zotero's notes are HTML
        elif tag == "KW":
            mesh = set(_mesh_keywords(entry))
            texts = [keyword for keyword in _keywords(entry) if keyword not in mesh]
        elif tag in _DOIS:
            texts = [text for text in texts if not (doi and text.endswith(doi))]
        elif tag in _MAY_REPEAT:
            texts = [text for text in entry.all(tag) if prose(text.rstrip("/")) not in shown]
        columns.setdefault(_HEADERS.get(tag) or f"RIS {tag}", []).extend(texts)
    return {
        header: "; ".join(filter(None, dict.fromkeys(texts))) for header, texts in columns.items()
    }


def _field(tag: str, value: object) -> Field:
    text = one_line(str(value))
    return Field(tag, [text], [f"{tag}  - {text}"])


def _new_fields(document: Document) -> list[Field]:
    details = details_of(document)
    first_page, _, last_page = details.pages.partition("-")
    values = [
        ("TY", "JOUR" if document.journal or document.pmid else "GEN"),
        ("ID", "" if document.pmid else document.id),
        ("TI", document.title),
        *(("AU", author) for author in details.authors),
        ("T2", document.journal_title or document.journal),
        ("J2", document.journal_title and document.journal),
        ("PY", document.year),
        ("VL", details.volume),
        ("IS", details.issue),
        ("SP", first_page),
        ("EP", last_page),
        ("DO", details.doi),
        ("AB", document.abstract),
        ("AN", document.pmid),
        ("UR", document.pmid and f"https://pubmed.ncbi.nlm.nih.gov/{document.pmid}/"),
    ]
    return [_field(tag, value) for tag, value in values if value]


def _without_headings(fields: list[Field]) -> Iterator[Field]:
    mesh = set(_mesh_keywords(Entry(fields)))
    for field in fields:
        if field.tag == "KW":
            keywords = (
                part.strip() for line in Entry([field]).each_line("KW") for part in line.split(";")
            )
            yield from (_field("KW", each) for each in keywords if each and each not in mesh)
        elif not (field.tag == "N1" and _NOTE.fullmatch(field.text)):
            yield field


def _fields(document: Document) -> list[Field]:
    kept, added = kept_and_added(document)
    source = source_of(document, "ris")
    fields = list(source.record) if source else _new_fields(document)
    if source and (source.headings or ()) == kept:
        kept = ()  # they are among its fields
    elif source:
        fields = list(_without_headings(fields))
    fields += [_field("KW", notation(heading)) for heading in (*kept, *added)]
    notes = [note(*each) for each in ((LISTED, kept), (AUTOMATIC, added)) if each[1]]
    for kind, label in concepts.KINDS.items():
        new, marks = concepts.unwritten(document, kind, _concept_names(Entry(fields), kind))
        fields += [_field("KW", f"{concepts.name_of(each)} [{label}]") for each in new]
        notes += marks
    return fields + [_field("N1", text) for text in notes]


def _lines(fields: list[Field]) -> Iterator[str]:
    if not any(field.tag == "TY" for field in fields):
        yield "TY  - GEN"
    for field in sorted(fields, key=lambda field: field.tag != "TY"):
        yield f"{field.tag}  - {field.values[0]}"
        yield from field.lines[1:]
    yield "ER  - "


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    for fields in tagged.to_write(records, "ris", _fields):
        stream.write(("\r\n".join(_lines(fields)) + "\r\n\r\n").encode(errors="surrogateescape"))
