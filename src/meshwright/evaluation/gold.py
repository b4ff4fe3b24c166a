"""The gold standard: which records count, and what their indexers gave them."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec

from meshwright.document import Document, Failure, Record
from meshwright.errors import DataError
from meshwright.evaluation.hierarchy import Hierarchy
from meshwright.evaluation.labels import Indexing, Vocabulary
from meshwright.evaluation.results import LeftOut
from meshwright.formats.watch import Watch
from meshwright.mesh.thesaurus import Thesaurus

REASONS = {
    "trained_on": "that the model was trained on",
    "without_headings": "without headings",
    "repeated": "repeated later on",
    "unreadable": "unreadable",
}


class Gold(NamedTuple):
    """The documents that count, in their files' order."""

    documents: list[Document]  # without their indexing, so that no method can see it
    indexings: list[Indexing]
    namesakes: list[int]  # how many later records have the same id
    left_out: LeftOut
    vocabulary: Vocabulary
    hierarchy: Hierarchy


def describe(left_out: LeftOut) -> str:
    counts = msgspec.structs.asdict(left_out)
    return ", ".join(f"{count:,} {REASONS[reason]}" for reason, count in counts.items() if count)


def read_gold(
    records: Iterable[Record], thesaurus: Thesaurus, trained_on: Callable[[Document], bool]
) -> Gold:
    """Of records with the same id and title, the last stands."""
    vocabulary = Vocabulary(thesaurus)
    kept: dict[tuple[str, str], tuple[Document, Indexing, int]] = {}
    seen: Counter[str] = Counter()
    left: Counter[str] = Counter()
    for record in Watch(records):
        seen[record.id] += 1
        if isinstance(record, Failure):
            left["unreadable"] += 1
        elif record.headings is None:
            left["without_headings"] += 1
        elif trained_on(record):
            left["trained_on"] += 1
        else:
            key = record.id, record.title or record.abstract or record.body
            left["repeated"] += key in kept
            bare = msgspec.structs.replace(
                record, headings=None, publication_types=None, supplementary=None, source=None
            )
            kept[key] = bare, vocabulary.indexing(record), seen[record.id]
    left_out = LeftOut(**left)
    if not any(indexing.labels for _, indexing, _ in kept.values()):
        reasons = f" (left out: {describe(left_out)})" if left.total() else ""
        raise DataError(f"the gold standard has no indexed citation to evaluate on{reasons}")
    return Gold(
        [document for document, _, _ in kept.values()],
        [indexing for _, indexing, _ in kept.values()],
        [seen[document.id] - place for document, _, place in kept.values()],
        left_out,
        vocabulary,
        Hierarchy.of(thesaurus),
    )
