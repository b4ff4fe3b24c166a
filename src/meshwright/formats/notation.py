"""Headings as text: MEDLINE's "*Asthma/drug therapy", Ovid's "Asthma/dt", ids and URIs."""

import re
from collections.abc import Iterable
from functools import lru_cache

from meshwright.document import Document, Heading, Qualifier
from meshwright.formats.fields import one_line

_ID = re.compile(r"(?:<?https?://\S*[/:_=])?(?:mesh:)?(D[0-9]{6}(?:[0-9]{3})?)(Q[0-9]{6})?>?", re.I)
_QUALIFIER_ID = re.compile(r"Q[0-9]{6}")
_OVID_QUALIFIERS = re.compile(r"[a-z]{2}(?:, ?[a-z]{2})* \[([^\[\]]+)\]")
_COCHRANE_QUALIFIERS = re.compile(r" \[([a-z*][a-z&*, ]+)\]$")
# A translated name may hold a slash, as in "BALB/C": a qualifier is known by its shape.
_QUALIFIER = re.compile(r"\*?[^\W\d_]{2}[\w &'’,-]*\*?")
# Formats with no way to flag a heading get a note that lists ours.
AUTOMATIC = "MeSH headings assigned automatically by Meshwright"
LISTED = "MeSH headings among the keywords"


def parse_heading(text: str) -> Heading:
    """One heading. No star is read as minor and no qualifier as none."""
    return (_remembered if len(text) < 200 else _parse)(text)


def _parse(text: str) -> Heading:
    text = one_line(text).replace("\u2010", "-")  # Cochrane's hyphen
    if found := _ID.fullmatch(text.strip("*")):
        pair = (Qualifier(found[2].upper(), major="*" in text),) if found[2] else ()
        return Heading(found[1].upper(), major="*" in text, qualifiers=pair)
    if text.startswith(("<http", "http")):  # of another vocabulary
        return Heading(name=text.strip("<>"))
    if "/" not in text and (found := _COCHRANE_QUALIFIERS.search(text)):
        text = "/".join([text[: found.start()], *found[1].split(",")])
    name, *parts = (part.strip() for part in text.split("/"))
    qualifiers: list[Qualifier] = []
    for part in filter(None, parts):
        if ovid := _OVID_QUALIFIERS.fullmatch(part):
            # Ovid's leading star belongs to the pair.
            labels = ovid[1].lower().split(", ")
            qualifiers += [Qualifier(name=label, major=name[:1] == "*") for label in labels]
        elif _QUALIFIER_ID.fullmatch(part.strip("*")):
            qualifiers.append(Qualifier(part.strip("*"), major="*" in part))
        elif qualifiers or _QUALIFIER.fullmatch(part):
            qualifiers.append(Qualifier(name=part.strip("* "), major="*" in part))
        else:
            name += f"/{part}"
    major = "*" in (name[:1], name[-1:]) or any(qualifier.major for qualifier in qualifiers)
    name = name.strip("* ")
    if _ID.fullmatch(name):
        return Heading(name.upper(), major=major, qualifiers=tuple(qualifiers))
    return Heading(name=name, major=major, qualifiers=tuple(qualifiers))


_remembered = lru_cache(maxsize=8192)(_parse)  # a few headings make up most of any file


def parse_headings(texts: Iterable[str]) -> tuple[Heading, ...] | None:
    """Distinct headings. A list with no star and no qualifier says nothing about either."""
    headings = distinct(parse_heading(text) for text in texts)
    if any(heading.major or heading.qualifiers for heading in headings):
        return headings
    return tuple(Heading(heading.id, heading.name) for heading in headings) or None


def distinct(headings: Iterable[Heading]) -> tuple[Heading, ...]:
    """One heading a descriptor, where a file repeats it for each qualifier."""
    groups: dict[str, list[Heading]] = {}
    for heading in headings:
        if key := heading.id or heading.name:
            groups.setdefault(key.casefold(), []).append(heading)
    return tuple(group[0] if len(group) == 1 else _united(group) for group in groups.values())


def _united(group: list[Heading]) -> Heading:
    qualifiers: dict[str | None, Qualifier] = {}
    for heading in group:
        for qualifier in heading.qualifiers or ():
            key = qualifier.id or qualifier.name
            if qualifier.major or key not in qualifiers:
                qualifiers[key] = qualifier
    major = any(heading.major for heading in group)
    return Heading(group[0].id, group[0].name, major=major, qualifiers=tuple(qualifiers.values()))


def has_own_star(heading: Heading) -> bool:
    """Whether the star stands on the descriptor, since no qualifier carries it."""
    return bool(heading.major) and not any(each.major for each in heading.qualifiers or ())


def notation(heading: Heading) -> str:
    """As on an MH line."""
    parts = ["*" * has_own_star(heading) + (heading.name or heading.id or "")]
    parts += [
        "*" * bool(qualifier.major) + (qualifier.name or qualifier.id or "")
        for qualifier in heading.qualifiers or ()
    ]
    return one_line("/".join(parts))


def note(opening: str, headings: Iterable[Heading]) -> str:
    return one_line(f"{opening}: {'; '.join(each.name or each.id or '' for each in headings)}")


def kept_and_added(document: Document) -> tuple[tuple[Heading, ...], tuple[Heading, ...]]:
    """The record's own headings, and those of ours that it does not have yet."""
    if document.original is None:
        return document.headings or (), ()
    kept = document.original.headings or ()
    known = {key.casefold() for heading in kept for key in (heading.id, heading.name) if key}
    added = tuple(
        heading
        for heading in document.headings or ()
        if known.isdisjoint(key.casefold() for key in (heading.id, heading.name) if key)
    )
    return kept, added
