"""A batch's way in from files, and its way out to one."""

import io
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from meshwright.document import Document, Failure, Record
from meshwright.errors import DataError, UsageError
from meshwright.formats import concepts, read_bytes, write_stream
from meshwright.formats.fields import one_line
from meshwright.formats.notation import kept_and_added
from meshwright.server import limits
from meshwright.server.dispatcher import characters
from meshwright.server.review.columns import columns_for
from meshwright.server.review.decisions import curated, standing
from meshwright.server.review.records import Batch, Review
from meshwright.server.review.store import ReviewStore, Upload
from meshwright.server.review.suggest import RESULT_FIELDS

if TYPE_CHECKING:
    from meshwright.model.indexer import Indexer

LONGEST_NAME = 120
RECORDS_AT_A_TIME = 500


def _read(files: Sequence[Upload], columns: dict[str, str]) -> list[Record]:
    """A file that cannot be read to its end is one failed record, so that it costs no other."""
    records: list[Record] = []
    length = 0
    for file in files:
        start = len(records)
        try:
            named = columns_for(file, columns) if len(files) > 1 else columns
            for number, record in enumerate(read_bytes(file.content, file.name, named), 1):
                if record.id == f"record-{number}":  # each file counts from 1
                    record = replace(record, id=f"record-{start + number}")
                records.append(record)
                length += characters(record)
                if len(records) > limits.UPLOAD_RECORDS or length > limits.UPLOAD_CHARACTERS:
                    raise UsageError(
                        f"a batch holds at most {limits.UPLOAD_RECORDS:,} records and "
                        f"{limits.UPLOAD_CHARACTERS:,} characters: split it, "
                        "or use meshwright index"
                    )
        except DataError as error:
            records[start:] = [Failure(one_line(file.name), str(error))]
    return records


def _name(files: Sequence[Upload], records: list[Record]) -> str:
    first, *others = files
    if others:
        return f"{first.name[:LONGEST_NAME]} +{len(others)}"
    name = first.name
    if len(records) == 1 and isinstance(records[0], Document):
        name = records[0].title or records[0].abstract or name
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def add_batch(
    store: ReviewStore,
    files: Sequence[Upload],
    method: str | None,
    language: str | None,
    columns: dict[str, str],
) -> Batch:
    """Nothing is indexed yet, so a large file is ready as soon as it has been read."""
    records = _read(files, columns)
    errors = [record.error for record in records if isinstance(record, Failure)]
    if len(errors) == len(records):
        raise DataError(errors[0] if errors else "the files hold no records")
    return store.add_batch(_name(files, records), files, records, method, language, columns)


def index_options(batch: Batch, indexer: "Indexer") -> dict[str, Any]:
    """The batch's own, unless it was begun with another model that had other methods."""
    methods = indexer.manifest.methods
    return {
        "method": batch.method if batch.method in methods else methods[0],
        "language": batch.language,
    }


def _with_source(review: Review, read_again: Record | None) -> Review:
    """Sources are not stored but read again. Were a later reader to differ, ours is the record."""
    record = review.record
    if isinstance(record, Document) and isinstance(read_again, Document):
        same = (record.id, record.title) == (read_again.id, read_again.title)
        record = replace(record, source=read_again.source if same else None)
    elif isinstance(record, Failure) and isinstance(read_again, Failure):
        record = read_again if read_again.id == record.id else record
    return replace(review, record=record)


def _with_own_concepts(result: Document, given: Document) -> Document:
    """A record's publication types and supplementary concepts are added to, never replaced."""
    both = replace(result, original=given)
    merged = {
        kind: (*own, *concepts.added(both, kind))
        for kind in concepts.KINDS
        if (own := concepts.own(both, kind))
    }
    return replace(result, **merged)


def _outcomes(reviews: list[Review], indexer: "Indexer", **options: Any) -> Iterator[Record]:
    unopened = [review.record for review in reviews if review.suggestions is None]
    results = indexer.index(unopened, **options)
    for review in reviews:
        record, suggestions = review.record, review.suggestions
        if suggestions is None or isinstance(record, Failure):
            yield next(results)
        elif review.changes:
            now = standing(suggestions, review.changes)
            yield _with_own_concepts(curated(record, suggestions, now), record)
        else:
            ours = {field: getattr(suggestions.result, field) for field in RESULT_FIELDS}
            yield replace(record, **ours, original=record)


def _with_text(record: Record) -> Record:
    """As a prediction, a JSON line would lack the text and all that the record came with."""
    if isinstance(record, Failure) or record.original is None:
        return record
    kept, added = kept_and_added(record)
    method = record.indexing_method if not added else "Automated"
    record = _with_own_concepts(record, record.original)
    return replace(record, headings=(*kept, *added), indexing_method=method, original=None)


def _without_body(record: Record) -> Record:
    """A full text may not fit one of Excel's cells, and `meshwright index` leaves it out too."""
    return replace(record, body="") if isinstance(record, Document) else record


_ADJUSTED = {"jsonl": _with_text, "xlsx": _without_body}


def _reviews(store: ReviewStore, batch: Batch, files: list[Upload]) -> Iterator[list[Review]]:
    read_again = iter(_read(files, batch.columns))
    for first in range(1, batch.size + 1, RECORDS_AT_A_TIME):
        reviews = store.reviews(batch.id, first, first + RECORDS_AT_A_TIME - 1)
        yield [_with_source(review, next(read_again, None)) for review in reviews]


def _with_attention(records: list[Record], indexer: "Indexer") -> Iterator[Record]:
    probed = indexer.index(records, method="probenet", attention=True)
    for record, result in zip(records, probed, strict=True):
        if isinstance(record, Document) and isinstance(result, Document):
            record = replace(record, attention=result.attention)
        yield record


def export(
    store: ReviewStore, batch: Batch, indexer: "Indexer", format: str, *, only_reviewed: bool
) -> bytes:
    """Reviewed records as they were left, and the others as `meshwright index` writes them."""

    def records() -> Iterator[Record]:
        # JSON Lines writes no source back, so a hundred PDFs need not be read again for it.
        for reviews in _reviews(store, batch, [] if format == "jsonl" else store.files(batch.id)):
            wanted = [review for review in reviews if review.changes or not only_reviewed]
            outcomes = _outcomes(wanted, indexer, **index_options(batch, indexer))
            if format == "html" and "probenet" in indexer.manifest.methods:
                outcomes = _with_attention(list(outcomes), indexer)
            yield from map(_ADJUSTED[format], outcomes) if format in _ADJUSTED else outcomes

    stream = io.BytesIO()
    write_stream(records(), stream, format)
    return stream.getvalue()
