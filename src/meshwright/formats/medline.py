"""MEDLINE's tagged text, which PubMed saves as .nbib or .txt."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO

from meshwright.document import Document, Record, Translation
from meshwright.formats import concepts, tagged
from meshwright.formats.fields import (
    doi_in,
    is_french,
    is_vernacular_french,
    one_line,
    pmid_in,
    prose,
    with_french,
    year_in,
)
from meshwright.formats.input import Input
from meshwright.formats.notation import AUTOMATIC, kept_and_added, notation, note, parse_headings
from meshwright.formats.source import Details, Source, details_of, source_of
from meshwright.formats.tagged import Entry, Field

_TAG = re.compile(r"(?=.{4}-(?: |$)|PMID {1,2}- )([A-Z][A-Z0-9]{1,3}) {0,2}- ?")
_AFTER_HEADINGS = set("PMC MID OTO OT GN COIS EDAT MHDA CRDT PHST AID PST SO".split())
# A concept's tag, and its line's text. 0 stands for an unknown registry number.
_CONCEPT_LINES = {"publication_types": ("PT", "{}"), "supplementary": ("RN", "0 ({})")}
# As PubMed wraps, at 88 columns. With textwrap, writing a record took several times as long.
_LINE = re.compile(r"(.{1,82}|[^ ]+)(?: |$)")
# What a table has no column of its own for, and a reviewer has a use for.
_COLUMNS = {"OT": "Keywords", "LA": "Language", "PMC": "PMCID", "IS": "ISSN or ISBN"}


def _paragraphs(file: Input) -> Iterator[tuple[Entry, bool]]:
    """Runs of fields up to a blank line or another PMID, and whether their last line is ended."""
    paragraph = Entry()
    for field in tagged.fields(file, _TAG):
        if paragraph.fields and (not field.tag or (field.tag == "PMID" and paragraph.has("PMID"))):
            yield paragraph, True
            paragraph = Entry()
        if field.tag:
            paragraph.add(field, file)
    if paragraph.fields:
        yield paragraph, False


def read(file: Input) -> Iterator[Record]:
    build = partial(_document, keep_source=file.keep_source)
    entry, ended, from_pubmed = Entry(), True, False
    for paragraph, ended in _paragraphs(file):  # noqa: B007
        # A blank line may also be a stray one: a new record repeats what no record has twice.
        if any(entry.has(*tags) and paragraph.has(*tags) for tags in (["PMID"], ["TI", "BTI"])):
            yield tagged.record(file, entry, build)
            entry, from_pubmed = Entry(), entry.has("SO")
        if entry.fields:
            for field in paragraph.fields:
                entry.add(field, file)
        else:
            entry = paragraph
    # The format has no closing tag, but PubMed ends an article with SO and a line end.
    if not ended and (from_pubmed or entry.has("LR")) and not entry.has("SO", "PB"):
        raise file.truncation(entry.place)
    if entry.fields:
        yield tagged.record(file, entry, build)


def _other_abstracts(entry: Entry) -> tuple[str, str]:
    """The English and the French one. OABL, which follows its OAB, names the language."""
    found, text = {}, ""
    for field in entry.fields:
        if field.tag == "OAB":
            text = prose(field.text.removeprefix("Publisher: "))
        elif field.tag == "OABL":
            found["fre" if is_french(field.text) else field.text] = text
    return found.get("eng", "" if found else text), found.get("fre", "")


def _document(entry: Entry, keep_source: bool) -> Document:
    english, french = _other_abstracts(entry) if entry.has("OAB") else ("", "")
    vernacular = prose(entry.first("TT"))
    title, abstract, translations = with_french(
        prose(entry.first("TI", "BTI")),
        prose(" ".join(entry.all("AB"))) or english,
        vernacular if is_vernacular_french(entry.all("LA"), french) else "",
        french,
    )
    pmid = pmid_in(entry.first("PMID").partition(" ")[0])
    doi = doi_in(*(each for each in entry.all("LID", "AID") if each.endswith("[doi]")))
    headings = parse_headings(entry.all("MH"))
    source = None
    if keep_source:
        authors = tuple(entry.all("FAU") or entry.all("AU"))
        details = Details(authors, entry.first("VI"), entry.first("IP"), entry.first("PG"), doi)
        source = Source("nbib", entry.fields, headings, details, _other_columns)
    return Document(
        id=str(pmid or entry.first("PMID", "OID") or doi),
        title=title or vernacular,
        abstract=abstract,
        journal=entry.first("TA", "JT") or None,
        year=year_in(*entry.all("DP", "DEP")),
        translations=translations,
        indexing_method="Automated" if any(AUTOMATIC in each for each in entry.all("GN")) else None,
        headings=headings,
        publication_types=concepts.named(entry.all("PT")),
        pmid=pmid,
        journal_title=entry.first("JT") or None,
        source=source,
    )


def _other_columns(document: Document) -> dict[str, str]:
    entry = Entry(field for field in document.source.record if field.tag in _COLUMNS)
    return {header: "; ".join(entry.all(tag)) for tag, header in _COLUMNS.items()}


def _field(tag: str, value: object) -> Field:
    text = one_line(str(value))
    # Readers join wrapped lines in different ways, and some lose the space inside a heading.
    first, *rest = [text] if tag == "MH" or len(text) <= 82 else _LINE.findall(text)
    return Field(tag, [], [f"{tag:4}- {first}", *(f"      {line}" for line in rest)])


def _new_fields(document: Document) -> list[Field]:
    details = details_of(document)
    french = (document.translations or {}).get("fr", Translation())
    values = [
        ("OID", "" if document.pmid else document.id),
        ("VI", details.volume),
        ("IP", details.issue),
        ("DP", document.year),
        ("TI", document.title),
        ("PG", details.pages),
        ("LID", details.doi and f"{details.doi} [doi]"),
        ("AB", document.abstract),
        *(("FAU", author) for author in details.authors),
        ("LA", french.title and "fre"),
        ("TT", french.title),
        ("TA", document.journal),
        ("JT", document.journal_title or document.journal),
        ("OAB", french.abstract),
        ("OABL", french.abstract and "fre"),
        ("AID", details.doi and f"{details.doi} [doi]"),  # Zotero looks here, and not in LID
    ]
    # Reference managers know the format by its PMID line, so an empty one is written too.
    return [_field("PMID", document.pmid or ""), *(_field(tag, v) for tag, v in values if v)]


def _inserted(fields: list[Field], tag: str, new: list[Field]) -> list[Field]:
    """After the last field with this tag, or else where PubMed puts headings."""
    tags = [field.tag for field in fields]
    at = next((at for at, each in enumerate(tags) if each in _AFTER_HEADINGS), len(tags))
    if tag in tags:
        at = len(tags) - tags[::-1].index(tag)
    return [*fields[:at], *new, *fields[at:]]


def _with_concepts(fields: list[Field], document: Document) -> list[Field]:
    entry, marks = Entry(fields), list[str]()
    written = entry.all("PT") + [text.partition(" (")[2][:-1] for text in entry.all("RN")]
    for kind, (tag, text) in _CONCEPT_LINES.items():
        new, notes = concepts.unwritten(document, kind, written)
        lines = [_field(tag, text.format(concepts.name_of(each))) for each in new]
        fields, marks = _inserted(fields, tag, lines), marks + notes
    return _inserted(fields, "GN", [_field("GN", text) for text in marks])


def _fields(document: Document) -> list[Field]:
    kept, added = kept_and_added(document)
    source = source_of(document, "nbib")
    fields = source.record if source else _new_fields(document)
    headings = (*kept, *added)
    if source and (source.headings or ()) == kept:
        headings = added
    else:
        fields = [f for f in fields if f.tag != "MH" and not f.text.startswith(AUTOMATIC)]
    new = [_field("MH", notation(heading)) for heading in headings]
    new += [_field("GN", note(AUTOMATIC, added))] if added else []
    return _inserted(_with_concepts(fields, document), "MH", new)


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    for fields in tagged.to_write(records, "nbib", _fields):
        lines = [line for field in fields for line in field.lines if line]
        stream.write(("\n".join(lines) + "\n\n").encode(errors="surrogateescape"))
