"""The table that a terminal shows."""

from collections.abc import Iterable, Iterator
from typing import IO

from meshwright.document import Document, Failure, Record
from meshwright.formats.concepts import KINDS, name_of
from meshwright.formats.fields import one_line
from meshwright.formats.notation import notation

WIDTH = 100


def _row(score: float | None, id: str | None, name: str) -> str:
    cells = ["" if score is None else f"{score:.2f}", f"{one_line(id):10}" if id else "", name]
    return "  " + "  ".join(filter(None, cells))


def _lines(document: Document) -> Iterator[str]:
    text = one_line((document.title or document.abstract or document.body)[: 4 * WIDTH])
    caption = f"{one_line(document.id)}  {text}".strip()
    yield caption if len(caption) <= WIDTH else caption[: WIDTH - 1] + "…"
    for heading in document.headings or ():
        yield _row(heading.score, heading.id, notation(heading))
    if not document.headings:
        yield "  (no headings)"
    for kind, label in KINDS.items():
        for concept in getattr(document, kind) or ():
            yield _row(concept.score, concept.id, f"{name_of(concept)} [{label}]")


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    for number, record in enumerate(records):
        if isinstance(record, Failure):
            lines = [one_line(record.id), f"  error: {one_line(record.error)}"]
        else:
            lines = list(_lines(record))
        stream.write(("\n" * bool(number) + "\n".join(lines) + "\n").encode())
