"""Training files, read once into shards of citations whose headings are numbers."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from meshwright.atomic import atomic_file
from meshwright.document import Deletion, Document, Failure
from meshwright.formats import read_changes
from meshwright.mesh.thesaurus import Thesaurus
from meshwright.text.hashing import key_of
from meshwright.text.identity import pmid_of, text_key
from meshwright.text.journals import name_words
from meshwright.text.language import language_code
from meshwright.text.lexicon import count_words
from meshwright.training.settings import INDEXING_METHODS

SHARD_SIZE = 2048

# What choosing among citations needs to know of each.
SUMMARY = np.dtype(
    [
        ("pmid", np.uint32),
        ("version", np.uint16),
        ("text", np.uint64),
        ("year", np.uint16),
        ("journal", np.uint32),
        ("method", np.uint8),  # its place in INDEXING_METHODS
        ("deleted", bool),
        ("labelled", bool),
        ("abstract", bool),
        ("starred", bool),
        ("french", bool),
    ]
)


class Citation(msgspec.Struct, array_like=True, gc=False):
    """A text with its indexing, by number. None means unknown."""

    pmid: int = 0
    title: str = ""
    abstract: str = ""
    body: str = ""
    journal: str | None = None
    year: int | None = None
    language: str | None = None
    french: tuple[str, str] | None = None  # its title and abstract
    headings: list[int] = []
    majors: list[int] | None = None
    pairs: list[tuple[int, int, bool]] | None = None  # heading, qualifier, star
    types: list[int] | None = None

    def document(self) -> Document:
        return Document(
            str(self.pmid),
            self.title,
            self.abstract,
            self.body,
            self.journal,
            self.year,
            self.language,
            pmid=self.pmid or None,
        )


class Tally(msgspec.Struct):
    """What one file held."""

    unknown: dict[str, int] = {}
    journals: list[tuple[str, str, int]] = []
    words: tuple[dict[str, int], dict[str, int], dict[str, int]] = ({}, {}, {})
    errors: list[str] = []


_decode = msgspec.msgpack.Decoder(list[Citation]).decode


def load_shard(path: Path) -> list[Citation]:
    return _decode(path.read_bytes())


def as_citation(document: Document, thesaurus: Thesaurus, unknown: Counter[str]) -> Citation:
    """Headings that the thesaurus lacks are left out, and counted in `unknown`."""
    headings: dict[int, bool] = {}
    pairs = []
    given = document.headings or ()
    for heading in given:
        number = thesaurus.find(heading.id, heading.name)
        if number is None:
            unknown[heading.name or heading.id or ""] += 1
            continue
        headings[number] = headings.get(number, False) or bool(heading.major)
        for qualifier in heading.qualifiers or ():
            if (found := thesaurus.find_qualifier(qualifier.id, qualifier.name)) is not None:
                pairs.append((number, found, bool(qualifier.major)))
    types = None
    if document.publication_types is not None:
        numbers = {thesaurus.find(kind.id, kind.name) for kind in document.publication_types}
        types = sorted(number for number in numbers if number is not None)
    french = (document.translations or {}).get("fr")
    starred = any(heading.major is not None for heading in given)
    return Citation(
        pmid_of(document),
        document.title,
        document.abstract,
        document.body,
        document.journal,
        document.year,
        document.language and language_code(document.language),
        (french.title, french.abstract) if french else None,
        list(headings),
        [number for number, major in headings.items() if major] if starred else None,
        pairs if any(heading.qualifiers is not None for heading in given) else None,
        types,
    )


def _summary(record: Document | Deletion, citation: Citation) -> tuple[Any, ...]:
    if isinstance(record, Deletion):
        return int(record.id), 0, 0, 0, 0, 0, True, False, False, False, False
    method = (record.indexing_method or "").lower()
    text = record.abstract or record.body
    return (
        citation.pmid,
        min(record.version, 0xFFFF),
        text_key(record.title, text),
        min(max(record.year or 0, 0), 9999),
        key_of("".join(word[:3] for word in name_words(record.journal or ""))) >> 32,
        INDEXING_METHODS.index(method) if method in INDEXING_METHODS else 0,
        False,
        bool(citation.headings and (record.title or text)),
        len(text) > 200,
        citation.majors is not None,
        bool(citation.french and citation.french[0]),
    )


def _records(path: Path, errors: list[str]) -> Iterator[Document | Deletion]:
    for record in read_changes(path):
        if isinstance(record, Failure):
            errors.append(record.error)
        else:
            yield record


def write_shards(path: Path, folder: Path, thesaurus: Thesaurus) -> None:
    """Read one file into `folder`: its shards, `summary.npy` and, last, `tally.msgpack`."""
    folder.mkdir(parents=True, exist_ok=True)
    unknown, journals = Counter[str](), Counter[tuple[str, str]]()
    words = Counter[str](), Counter[str](), Counter[str]()
    summaries = [np.zeros(0, SUMMARY)]
    errors: list[str] = []
    records = _records(path, errors)
    while chunk := list(islice(records, SHARD_SIZE)):
        citations = [
            as_citation(one, thesaurus, unknown) if isinstance(one, Document) else Citation()
            for one in chunk
        ]
        (folder / f"{len(summaries) - 1}.msgpack").write_bytes(msgspec.msgpack.encode(citations))
        summaries.append(np.array(list(map(_summary, chunk, citations)), SUMMARY))
        documents = [one for one in chunk if isinstance(one, Document) and one.headings]
        journals.update((one.journal or "", one.journal_title or "") for one in documents)
        texts = [
            f"{one.title} {one.abstract} {one.body}" for one in documents if one.language != "fr"
        ]
        for total, counts in zip(words, count_words(texts), strict=True):
            total.update(counts)
    np.save(folder / "summary.npy", np.concatenate(summaries))
    pairs = [(*names, count) for names, count in journals.items()]
    tally = Tally(dict(unknown), pairs, words, errors)
    with atomic_file(folder / "tally.msgpack") as draft:
        draft.write_bytes(msgspec.msgpack.encode(tally))
