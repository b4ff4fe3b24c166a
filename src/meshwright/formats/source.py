"""What a reader keeps of a record for the writers."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from meshwright.document import Document, Failure, Heading, Record
from meshwright.formats.fields import doi_in, one_line


class Details(Struct, frozen=True):
    """What indexing has no use for, but a reference manager has: it follows a citation anywhere."""

    authors: tuple[str, ...] = ()
    volume: str = ""
    issue: str = ""
    pages: str = ""
    doi: str = ""
    accession: str = ""  # means nothing without its database, so only tables show it

    @classmethod
    def of(cls, values: Mapping[str, str]) -> "Details":
        """From text under the field names of `names`."""
        authors = values.get("authors", "")
        # Commas part "Roe J, Doe A" but not "Roe, Jane".
        listed = re.search(r"[A-Z]\.?, .* [A-Z]{1,3}\b", authors[:300])
        separator = r"[;\n]|(?<=\.)  " if re.search(r"[;\n]|\.  ", authors) or not listed else ","
        pages = (one_line(values.get(field)) for field in ("pages", "last_page"))
        return cls(
            tuple(filter(None, map(one_line, re.split(separator, authors)))),
            one_line(values.get("volume")),
            one_line(values.get("issue")),
            "-".join(filter(None, pages)),
            doi_in(values.get("doi")),
            one_line(values.get("accession")),
        )


class Source(Struct, frozen=True):
    """A record as it stood in its file."""

    format: str
    record: Any = None  # known only to that format's module
    headings: tuple[Heading, ...] | None = None  # those that `record` spells out
    details: Details | None = None  # None in PubMed XML, where they are parsed on demand
    other_columns: Callable[[Document], dict[str, str]] | None = None  # for a table, by header


def document_of(record: Record) -> Document | None:
    """A record that could be read but not indexed is written as it was given."""
    document = record.original if isinstance(record, Failure) else record
    return document if isinstance(document, Document) else None


def source_of(record: Record, format: str) -> Source | None:
    """The source that a writer of `format` can write back."""
    source = record.original if isinstance(record, Failure) else record.source
    return source if isinstance(source, Source) and source.format == format else None


def details_of(document: Document) -> Details:
    if source := source_of(document, "xml"):
        from meshwright.formats.pubmed_xml import details

        return details(source.record)
    return getattr(document.source, "details", None) or Details()
