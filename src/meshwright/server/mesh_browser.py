"""MeSH for people: search as they type, and a heading's note and place in the tree."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from msgspec import Struct

from meshwright.arrays import Ints
from meshwright.mesh.thesaurus import Thesaurus, fold
from meshwright.mesh.tree import CATEGORIES

RANKED_MATCHES = 2_000  # the shortest matching terms, among which the best are chosen


class Named(Struct, frozen=True):
    """A heading, a qualifier or a category."""

    id: str
    name: str


class Match(Struct, frozen=True):
    """A heading, and the name or entry term that matched."""

    id: str
    name: str
    term: str


class Position(Struct, frozen=True):
    """A tree number, and what lies above it from its category down."""

    number: str
    above: list[Named]


class Details(Struct, frozen=True):
    """What MeSH says of one heading."""

    id: str
    name: str
    scope_note: str
    terms: tuple[str, ...]
    positions: list[Position]
    narrower: list[Named]
    qualifiers: list[Named]  # the allowable ones


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text).replace("œ", "oe"))


class MeshBrowser:
    """Built once, then only read."""

    def __init__(self, thesaurus: Thesaurus, frequencies: Ints) -> None:
        self.thesaurus, self._frequencies = thesaurus, frequencies.tolist()
        self._labels = {language: thesaurus.labels(language) for language in thesaurus.languages}
        descriptors = thesaurus.descriptors
        self._owners = {at: number for number, d in enumerate(descriptors) for at in d.trees}
        # Shortest first, so that a scan meets the likeliest terms early and can stop.
        self._terms = sorted(self._all_terms(), key=lambda entry: len(entry[0]))
        lines = [f" {' '.join(_words(term))}\n" for term, _, _ in self._terms]
        self._text = "".join(lines)
        self._starts = list(accumulate(map(len, lines), initial=0))

    def _all_terms(self) -> Iterator[tuple[str, int, bool]]:
        """Each term, its heading, and whether it is only an entry term."""
        translations = self.thesaurus.edition.translations.values()
        for heading, descriptor in enumerate(self.thesaurus.descriptors):
            translated = (terms.get(descriptor.id, ()) for terms in translations)
            for terms in ((descriptor.name, *descriptor.terms), *translated):
                for place, term in enumerate(terms):
                    yield term, heading, place > 0

    def _names(self, language: str) -> tuple[list[str], list[str]]:
        return self._labels.get(language, self._labels["en"])

    def _heading(self, number: int, language: str) -> Named:
        return Named(self.thesaurus.ids[number], self._names(language)[0][number])

    def label(self, id_: str, language: str) -> str | None:
        """A heading's or a qualifier's name, in English if the model lacks `language`."""
        headings, qualifiers = self._names(language)
        if (heading := self.thesaurus.numbers.get(id_)) is not None:
            return headings[heading]
        qualifier = self.thesaurus.find_qualifier(id_)
        return None if qualifier is None else qualifiers[qualifier]

    def _matching(self, words: list[str]) -> Iterator[tuple[int, str]]:
        """The number and line of each term in which every word starts a word."""
        starts = [f" {word}" for word in sorted(set(words), key=len, reverse=True)]
        end = 0
        while starts and (found := self._text.find(starts[0], end)) >= 0:
            number = bisect_right(self._starts, found) - 1
            end = self._starts[number + 1]
            line = self._text[self._starts[number] : end]
            if all(start in line for start in starts):
                yield number, line.strip()

    def search(
        self, query: str, limit: int = 10, language: str = "en", translations: Sequence[str] = ()
    ) -> list[Match]:
        """An id or a whole term first, then names before entry terms, then the most used.

        `translations` are the ids of headings that the query names in another language. They rank
        just below whole terms.
        """
        words = _words(query)
        phrase = " ".join(words)
        matching = zip(range(RANKED_MATCHES), self._matching(words), strict=False)
        ranked = []
        for _, (number, line) in matching:
            _, heading, is_entry_term = self._terms[number]
            begins, uses = line.startswith(phrase), self._frequencies[heading]
            ranked.append((line != phrase, is_entry_term, not begins, -uses, number))
        found: dict[int, str] = {}
        if (by_id := self.thesaurus.numbers.get(phrase.upper())) is not None:
            found[by_id] = phrase.upper()
        ranked.sort()
        terms = [self._terms[number][:2] for *_, number in ranked]
        whole = sum(not is_partial for is_partial, *_ in ranked)
        terms[whole:whole] = [(id_, self.thesaurus.numbers[id_]) for id_ in translations]
        for term, heading in terms:
            found.setdefault(heading, term)
        names = self._names(language)[0]
        return [
            Match(self.thesaurus.ids[heading], names[heading], term)
            for heading, term in list(found.items())[:limit]
        ]

    def _position(self, number: str, language: str) -> Position:
        steps = number.split(".")
        above = (self._owners.get(".".join(steps[:depth])) for depth in range(1, len(steps)))
        category = Named(number[:1], CATEGORIES.get(number[:1], number[:1]))
        headings = [self._heading(heading, language) for heading in above if heading is not None]
        return Position(number, [category, *headings])

    def details(self, heading: int, language: str = "en") -> Details:
        thesaurus = self.thesaurus
        descriptor = thesaurus.descriptors[heading]
        children = thesaurus.tree.children.row(heading).tolist()
        qualifiers = [
            Named(thesaurus.qualifiers[number].id, self._names(language)[1][number])
            for number in np.flatnonzero(thesaurus.allowable[heading]).tolist()
        ]
        return Details(
            descriptor.id,
            self._heading(heading, language).name,
            descriptor.scope_note,
            descriptor.terms,
            [self._position(number, language) for number in descriptor.trees],
            sorted((self._heading(child, language) for child in children), key=_alphabetical),
            sorted(qualifiers, key=_alphabetical),
        )


def _alphabetical(named: Named) -> str:
    return fold(named.name)
