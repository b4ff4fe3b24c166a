"""The endpoints behind the review page."""

import asyncio
import re
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Request, Response
from starlette.datastructures import UploadFile

from meshwright.document import Failure
from meshwright.errors import UsageError
from meshwright.formats import WRITERS, choose_format
from meshwright.model.options import Language, Method
from meshwright.server import limits
from meshwright.server.dispatcher import Dispatcher
from meshwright.server.mesh_browser import MeshBrowser
from meshwright.server.review import batches
from meshwright.server.review.columns import Table, doubtful_table
from meshwright.server.review.decisions import checked, standing
from meshwright.server.review.records import Batch, Change, Decide, Review, Summary
from meshwright.server.review.sheet import Sheet, sheet
from meshwright.server.review.store import ReviewStore, Upload
from meshwright.server.review.suggest import suggest
from meshwright.server.wire import answer, describe, read_body, read_json

if TYPE_CHECKING:
    from meshwright.model.indexer import Indexer

Number = Annotated[int, Path(ge=1, le=2**31)]
RECORD = "/{batch}/records/{position}"
FORM_OF_FILES = {
    "type": "object",
    "properties": {
        "files": {"type": "array", "items": {"type": "string", "format": "binary"}, "minItems": 1},
        "columns": {"type": "string", "description": 'As JSON: {"abstract": "Story"}'},
    },
    "required": ["files"],
}
UPLOAD: dict[str, Any] = {
    "max_body_size": limits.UPLOAD_BYTES,
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "content": {"multipart/form-data": {"schema": FORM_OF_FILES}},
        }
    },
}


async def _uploaded(request: Request) -> tuple[list[Upload], dict[str, str]]:
    """A form's files, and the columns that it names."""
    async with request.form(max_files=limits.UPLOAD_FILES, max_fields=10) as form:
        parts = [part for part in form.getlist("files") if isinstance(part, UploadFile)]
        if not parts:
            raise UsageError("send one or more files in the multipart field 'files'")
        columns = read_json(str(form.get("columns") or {}).encode(errors="replace"), dict[str, str])
        return [Upload(part.filename or "file", await part.read()) for part in parts], columns


def _attachment(batch: Batch, extension: str) -> dict[str, str]:
    stem = "-".join(re.findall(r"\w+", re.sub(r"(\.\w{1,5})+$", "", batch.name)))[:60] or "batch"
    name = quote(f"{stem}-reviewed{extension}")
    return {"content-disposition": f"attachment; filename*=UTF-8''{name}"}


def review_routes(
    indexer: "Indexer", dispatcher: Dispatcher, browser: MeshBrowser, store: ReviewStore
) -> APIRouter:
    router = APIRouter(prefix="/api/batches", tags=["Reviews"])
    suggest_with_model = partial(suggest, indexer)

    async def opened(batch: int, position: int) -> Review:
        """A record, which is indexed if this is its first opening."""
        review = await asyncio.to_thread(store.review, batch, position)
        if review.suggestions is not None or isinstance(review.record, Failure):
            return review
        options = batches.index_options(await asyncio.to_thread(store.batch, batch), indexer)
        with dispatcher.requests.take():
            [suggestions] = await dispatcher.run(suggest_with_model, [review.record], **options)
        if isinstance(suggestions, Failure):
            return Review(position, suggestions, None, [])
        await asyncio.to_thread(store.keep_suggestions, batch, position, suggestions)
        return await asyncio.to_thread(store.review, batch, position)

    async def shown(batch: int, position: int, labels: str) -> Response:
        review = await opened(batch, position)
        return answer(sheet(await asyncio.to_thread(store.batch, batch), review, browser, labels))

    @router.get("", **describe(list[Batch]))
    def list_batches() -> Response:
        return answer(store.batches())

    @router.post("", **describe(Batch, status=201) | UPLOAD)
    async def add_batch(
        request: Request, method: Method | None = None, language: Language | None = None
    ) -> Response:
        """Start a review of the records of files in any format that Meshwright reads."""
        # Options that this model cannot honour are refused before anything is kept.
        await dispatcher.run(indexer.index, [], method=method, language=language)
        with dispatcher.long_jobs.take():
            files, columns = await _uploaded(request)
            add = partial(batches.add_batch, store, files, method, language, columns)
            return answer(await dispatcher.run_long(add), 201)

    @router.post("/columns", **describe(Table | None) | UPLOAD)
    async def find_columns(request: Request) -> Response:
        """The first of these tables whose columns need naming, if any. Nothing is kept."""
        with dispatcher.long_jobs.take():
            files, _ = await _uploaded(request)
            return answer(await dispatcher.run_long(partial(doubtful_table, files)))

    @router.delete("/{batch}", **describe(status=204))
    def delete_batch(batch: Number) -> Response:
        store.delete_batch(batch)
        return Response(status_code=204)

    @router.get("/{batch}/records", **describe(list[Summary]))
    def list_records(
        batch: Number,
        start: Annotated[int, Query(ge=1, le=2**31)] = 1,
        count: Annotated[int, Query(ge=1, le=1_000)] = 100,
    ) -> Response:
        return answer(store.summaries(batch, start, count))

    @router.get(RECORD, **describe(Sheet))
    async def show_record(batch: Number, position: Number, labels: Language = "en") -> Response:
        return await shown(batch, position, labels)

    @router.post(f"{RECORD}/changes", **describe(Sheet, body=Change))
    async def add_change(
        request: Request, batch: Number, position: Number, labels: Language = "en"
    ) -> Response:
        """The change is on disk when the answer comes."""
        change = await read_body(request, partial(read_json, kind=Change))
        review = await opened(batch, position)
        if review.suggestions is None:
            raise UsageError("this record could not be indexed, so it cannot be reviewed")
        if isinstance(change, Decide):
            now = standing(review.suggestions, review.changes)
            change = checked(change, now, indexer.thesaurus)
        await asyncio.to_thread(store.add_change, batch, position, change)
        return await shown(batch, position, labels)

    @router.post(f"{RECORD}/undo", **describe(Sheet))
    async def undo_change(batch: Number, position: Number, labels: Language = "en") -> Response:
        await asyncio.to_thread(store.undo, batch, position)
        return await shown(batch, position, labels)

    @router.get("/{batch}/export", **describe())
    async def export_batch(
        batch: Number,
        format: Annotated[str, Query(json_schema_extra={"enum": list(WRITERS)})] = "jsonl",
        only_reviewed: bool = False,
    ) -> Response:
        """The batch as a file. `only_reviewed` leaves out the records that nobody has changed."""
        format = choose_format(None, format)
        found = await asyncio.to_thread(store.batch, batch)
        with dispatcher.long_jobs.take():
            content = await dispatcher.run_long(
                partial(batches.export, store, found, indexer, format, only_reviewed=only_reviewed)
            )
        headers = _attachment(found, WRITERS[format].extension)
        return Response(content, headers=headers, media_type=WRITERS[format].media_type)

    return router
