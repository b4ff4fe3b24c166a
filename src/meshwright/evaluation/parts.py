"""Stars, pairs and publication types. What a file leaves unknown is not taken for none."""

from collections.abc import Sequence

from meshwright.evaluation.flat import Tally
from meshwright.evaluation.labels import Indexing

Compared = Sequence[tuple[Indexing, Indexing]]  # each document's gold and predicted indexing


def _known(documents: Compared, field: str) -> Compared:
    """The documents whose gold has `field`; none, if no prediction has it."""
    if not any(predicted.knows(field) for _, predicted in documents):
        return []
    return [(gold, given) for gold, given in documents if gold.knows(field) or not gold.labels]


def major_topics(documents: Compared) -> Tally:
    def starred(indexing: Indexing) -> set[int]:
        return {label.heading for label in indexing.labels if label.major}

    return Tally.of(
        (starred(gold), starred(predicted) - {g.heading for g in gold.labels if g.major is None})
        for gold, predicted in _known(documents, "major")
    )


def pairs(documents: Compared) -> Tally:
    def paired(indexing: Indexing, gold: Indexing) -> set[tuple[int, int]]:
        unknown = {label.heading for label in gold.labels if label.qualifiers is None}
        return {
            (label.heading, qualifier)
            for label in indexing.labels
            if label.qualifiers and label.heading not in unknown
            for qualifier in label.qualifiers
        }

    return Tally.of(
        (paired(gold, gold), paired(predicted, gold))
        for gold, predicted in _known(documents, "qualifiers")
    )


def publication_types(documents: Compared) -> Tally:
    if all(predicted.publication_types is None for _, predicted in documents):
        documents = []
    return Tally.of(
        (set(gold.publication_types), set(predicted.publication_types or ()))
        for gold, predicted in documents
        if gold.publication_types is not None
    )
