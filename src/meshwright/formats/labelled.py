"""Text exports that we only read: Ovid's, Embase's, Cochrane's, Web of Science's and EndNote's."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from meshwright.document import Concept, Document, Record
from meshwright.formats import tagged
from meshwright.formats.fields import pmid_in, year_in
from meshwright.formats.input import Input
from meshwright.formats.mapping import by_field, from_fields
from meshwright.formats.recognise import ENDNOTE, WEB_OF_SCIENCE
from meshwright.formats.tagged import Entry

_COUNTER = r"<[0-9]+\.? ?>|RECORD [0-9]+|Record #[0-9]+ of [0-9]+"
_COCHRANE = re.compile(rf"({_COUNTER}|(?:[A-Z]{{2}}|DOI)(?=: ))(?:: |\s*$)")
_OVID_TAGS = re.compile(rf"({_COUNTER}|[A-Z][A-Z0-9](?= {{1,2}}- ))(?: {{1,2}}- |\s*$)")
_LABELS = re.compile(rf"({_COUNTER}|[A-Z][^\t]{{0,60}}?)\s*$")
_WEB_OF_SCIENCE = re.compile(r"([A-Z][A-Z0-9])(?: |$)")
_ENDNOTE = re.compile(r"%(\S)(?: |$)")
_ENDNOTE_NAMES = {
    **{"T": "title", "X": "abstract", "J": "journal", "D": "year", "A": "authors", "R": "doi"},
    **{"M": "accession number", "~": "database", "V": "volume", "N": "issue", "P": "pages"},
}
_VOLUME_ISSUE_PAGES = re.compile(
    r"\. (?P<volume>[0-9]+)(?:\((?P<issue>[^()]{1,30})\))?:(?P<pages>[\w-]+)"
)
_OVID_REMARKS = re.compile(r"(?<=[.?\]])(?: \[(?:Review|[0-9]+ refs|[A-Z][a-z]+)?\]){1,4}$")


def read(file: Input) -> Iterator[Record]:
    if ENDNOTE.search(file.opening):
        opener, start = _ENDNOTE, "0"
    elif WEB_OF_SCIENCE.search(file.opening):
        opener, start = _WEB_OF_SCIENCE, "PT"
    elif re.search(r"^Record #.*\n+ID: ", file.opening, re.MULTILINE):
        opener, start = _COCHRANE, _COUNTER
    else:
        has_tags = re.search(r"^TI {1,2}- ", file.opening, re.MULTILINE)
        opener, start = _OVID_TAGS if has_tags else _LABELS, _COUNTER
    build = partial(_document, file, opener is _ENDNOTE)
    entry = None
    for field in tagged.fields(file, opener):
        if re.fullmatch(start, field.tag):
            if entry:
                yield tagged.record(file, entry, build)
            entry = Entry()
        if entry and field.tag:
            entry.add(field, file)
    if not entry or len(entry.fields) < 2 or (start == "PT" and not entry.has("ER")):
        raise file.truncation(entry.place if entry else "line 1")
    yield tagged.record(file, entry, build)


def _document(file: Input, is_endnote: bool, entry: Entry) -> Document:
    named = {
        _ENDNOTE_NAMES.get(tag, "") if is_endnote else tag: "\n".join(
            line.strip() for field in fields for line in field.values
        ).strip()
        for tag, fields in entry.by_tag.items()
    }
    values = by_field(named, file.columns)
    if "title" not in values and "abstract" not in values:
        raise ValueError("has neither title nor abstract; export it again with those fields")
    if "database" not in values and entry.has("Unique Identifier", "UI"):
        values["database"] = "MEDLINE"  # Ovid's other databases have accession numbers
    if re.search("embase|emcare|psyc", values.get("database", ""), re.IGNORECASE):
        values.pop("headings", None)  # Ovid tags every database's subject terms MH
    values["title"] = _OVID_REMARKS.sub("", " ".join(values.get("title", "").split()))
    # Ovid and Embase cite in one field: "Journal. 41(9):e101, 2013 May."
    if (citation := entry.first("Source", "SOURCE", "SO")) and not entry.has("ER"):
        values["journal_title"] = (
            entry.first("JN", "Journal Name") or re.split(r"\.\s| \([0-9]", citation)[0]
        )
        if cited := _VOLUME_ISSUE_PAGES.search(citation):
            values |= {field: value for field, value in cited.groupdict().items() if value}
        dated = re.search(r"(?:, |\()([0-9]{4})\b", citation)
        if not year_in(values.get("year")):
            values["year"] = dated[1] if dated else citation
    values["pmid"] = values.get("pmid", "").partition(",EMBASE")[0]
    if not pmid_in(values["pmid"]):
        linked = re.search(r"id=pmid:([0-9]+)", " ".join(named.values()))
        values["pmid"] = linked[1] if linked else ""
    types = (
        name.strip(". ")
        for field in entry.by_tag.get("Publication Type", ())
        for line in field.values
        for name in line.split(".  ")
    )
    return replace(
        from_fields(values, file.kept("labelled")),
        publication_types=tuple(Concept(name=name) for name in types if name) or None,
    )
