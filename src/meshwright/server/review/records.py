"""What a review file holds. Each of these is stored as JSON, so a change needs a new version."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from meshwright.document import Document, Heading, Qualifier, Record
from meshwright.model.options import Language, Method

Kind = Literal["heading", "publication_type", "supplementary"]
Verdict = Literal["accepted", "rejected"]
Status = Literal["new", "started", "confirmed", "failed"]


class Batch(Struct, frozen=True):
    """The records of one paste or upload."""

    id: int
    name: str
    created: str  # UTC, as ISO 8601
    method: Method | None  # None: the model's best
    language: Language | None  # None: each record's own
    size: int
    confirmed: int
    reviewed: int  # confirmed, or with any other change
    columns: dict[str, str] = {}  # the headers that were named for a table's fields


class Summary(Struct, frozen=True):
    """One line of a batch's list."""

    position: int
    id: str
    title: str
    status: Status


class Suggestions(Struct, frozen=True):
    """What the model said when a record was first opened. A later model does not alter it."""

    result: Document  # without its text
    further: tuple[Heading, ...] = ()  # the next best, which the default cut-off left out
    own: tuple[Heading, ...] = ()  # those that the record came with, under MeSH's ids where known
    threshold: float = 0.0
    method: str = ""


class Decide(Struct, frozen=True, tag="decide", omit_defaults=True):
    """Accept or reject a term, suggested or not. The server fills in the names."""

    id: str
    verdict: Verdict
    kind: Kind = "heading"
    name: str = ""
    major: bool = False
    qualifiers: Annotated[tuple[Qualifier, ...], Meta(max_length=100)] = ()


class Withdraw(Struct, frozen=True, tag="withdraw"):
    """Put a term back as it was suggested, or remove one that was added."""

    id: Annotated[str, Meta(max_length=1_000)]
    kind: Kind = "heading"


class Cut(Struct, frozen=True, tag="cut"):
    """Move the cut-off, which rules every heading that has no verdict. Null: the model's own."""

    threshold: Annotated[float, Meta(ge=0, le=1)] | None


class Confirm(Struct, frozen=True, tag="confirm"):
    """Say that a record is finished, or take that back."""

    confirmed: bool = True


Change = Decide | Withdraw | Cut | Confirm


class Review(Struct, frozen=True):
    """One record with all that was said of it."""

    position: int
    record: Record
    suggestions: Suggestions | None  # None until it is opened
    changes: list[Change]  # the oldest first
