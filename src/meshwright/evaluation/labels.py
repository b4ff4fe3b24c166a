"""A document's indexing as numbers, whether its file gives ids, names or both."""

from collections.abc import Callable, Sequence
from functools import cache

from msgspec import Struct

from meshwright.document import Document
from meshwright.mesh.thesaurus import Thesaurus, fold


class Label(Struct, frozen=True, gc=False):
    """One heading of one document. None means unknown."""

    heading: int
    major: bool | None
    qualifiers: tuple[int, ...] | None


class Indexing(Struct, frozen=True, gc=False):
    """A document's distinct headings, best first."""

    labels: tuple[Label, ...] = ()
    scores: tuple[float, ...] | None = ()  # None unless every heading has one
    publication_types: tuple[int, ...] | None = None

    @property
    def headings(self) -> set[int]:
        return {label.heading for label in self.labels}

    def knows(self, field: str) -> bool:
        """Whether any label states its `major`, or its `qualifiers`."""
        return any(getattr(label, field) is not None for label in self.labels)


class Numbering:
    """A thesaurus's numbers, continued for whatever it lacks, such as a newer year's headings."""

    def __init__(
        self, ids: Sequence[str], names: Sequence[str], find: Callable[..., int | None]
    ) -> None:
        self.ids: list[str | None] = list(ids)
        self.names = list(names)
        self.number = cache(self._number)
        self._find = find
        self._added: dict[str, int] = {}

    def _number(self, id_: str | None, name: str | None) -> int:
        number = self._find(id_, name)
        if number is not None:
            return number
        keys = [fold(key) for key in (id_, name) if key] or [""]
        number = next((self._added[key] for key in keys if key in self._added), len(self.ids))
        if number == len(self.ids):
            self.ids.append(id_)
            self.names.append(name or id_ or "")
        for key in keys:
            self._added.setdefault(key, number)
        return number


class Vocabulary:
    """Numbers the headings, qualifiers and publication types of gold and predictions alike."""

    def __init__(self, thesaurus: Thesaurus) -> None:
        self.thesaurus = thesaurus
        self.headings = Numbering(thesaurus.ids, thesaurus.names, thesaurus.find)
        self.qualifiers = Numbering(
            [qualifier.id for qualifier in thesaurus.qualifiers],
            [qualifier.name for qualifier in thesaurus.qualifiers],
            thesaurus.find_qualifier,
        )
        self._label = cache(Label)  # few are distinct, so sharing them saves most of the memory

    def indexing(self, document: Document) -> Indexing:
        labels: dict[int, Label] = {}
        scores = []
        for heading in document.headings or ():
            number = self.headings.number(heading.id, heading.name)
            major, qualifiers = heading.major, None
            if heading.qualifiers is not None:
                qualifiers = tuple(self.qualifiers.number(q.id, q.name) for q in heading.qualifiers)
                major = any(qualifier.major for qualifier in heading.qualifiers) or major
            earlier = labels.get(number)
            if earlier is not None:  # a heading may be repeated for each of its qualifiers
                major = earlier.major or major
                if earlier.qualifiers is not None:
                    qualifiers = earlier.qualifiers + (qualifiers or ())
            elif heading.score is not None:
                scores.append(heading.score)
            labels[number] = self._label(
                number, major, qualifiers and tuple(dict.fromkeys(qualifiers))
            )
        types = document.publication_types
        return Indexing(
            tuple(labels.values()),
            tuple(scores) if len(scores) == len(labels) else None,
            None if types is None else tuple(self.headings.number(t.id, t.name) for t in types),
        )
