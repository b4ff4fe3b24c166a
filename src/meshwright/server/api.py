"""Our own endpoints: indexing, MeSH, the model and health."""

from importlib.metadata import version
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from msgspec import Meta, Struct, defstruct
from msgspec.structs import asdict, fields

from meshwright.document import AttendedWord, Concept, Document, Failure, Heading, Record
from meshwright.errors import DataError, UsageError
from meshwright.formats import WRITERS, as_records, to_json
from meshwright.mesh.check_tags import HUMANS
from meshwright.model.manifest import Manifest
from meshwright.model.options import Language, Options, parse_options
from meshwright.server import limits
from meshwright.server.dispatcher import Dispatcher
from meshwright.server.mesh_browser import Details, Match, MeshBrowser
from meshwright.server.wire import answer, describe, read_body, read_fields, read_json

if TYPE_CHECKING:
    from meshwright.model.indexer import Indexer

# The library's options, less those that are the server's own business.
IndexQuery = defstruct(
    "IndexQuery",
    [(f.name, f.type, f.default) for f in fields(Options) if f.name not in ("device", "jobs")],
    forbid_unknown_fields=True,
)
BRANCH_OPTIONS = ("include", "exclude")


class Citation(Struct):
    """A line of our JSON Lines layout. `text` may stand for the title and the abstract."""

    id: str = ""
    title: str = ""
    abstract: str = ""
    body: str = ""
    text: str = ""
    journal: str | None = None
    year: int | None = None
    language: Language | None = None


class Citations(Struct):
    documents: Annotated[list[Citation], Meta(max_length=limits.BATCH_DOCUMENTS)]


class _Unchecked(Struct):
    """`Citations` as they are read: a bad one fails alone, in its place."""

    documents: Annotated[list[Any], Meta(max_length=limits.BATCH_DOCUMENTS)]


class Result(Struct):
    """The line that `meshwright index` prints. A bad record has only `id` and `error`."""

    id: str
    error: str | None = None
    language: str | None = None
    headings: list[Heading] | None = None
    publication_types: list[Concept] | None = None
    supplementary: list[Concept] | None = None
    attention: list[AttendedWord] | None = None


class Results(Struct):
    results: list[Result]


class About(Struct):
    """The model, and what this server can do with it."""

    version: str
    model: Manifest
    headings: int
    labels: list[str]  # the languages in which headings have names
    formats: dict[str, str]  # each export format's extension
    upload_bytes: int


class Health(Struct):
    status: str


def _options(request: Request) -> dict[str, Any]:
    query = request.query_params
    branches = {name: query.getlist(name) for name in BRANCH_OPTIONS}
    if max(map(len, branches.values())) > limits.BRANCHES:
        raise UsageError(f"include and exclude take at most {limits.BRANCHES} branches each")
    options = asdict(read_fields({**query, **branches}, IndexQuery))
    parse_options(options)  # now, rather than after a wait in the queue
    return options


def _parse_one(body: bytes) -> list[Record]:
    return list(as_records([read_json(body, dict[str, Any])]))


def _parse_many(body: bytes) -> list[Record]:
    return list(as_records(read_json(body, _Unchecked).documents))


def _named_in_french(indexer: "Indexer", words: str) -> list[str]:
    """The headings that the model finds named in these words, the longest match first."""
    headings = indexer.suggest(Document(title=words), language="fr", top=20, jobs=1)
    matched = {
        heading.id: sum(at.end - at.start for at in heading.evidence or () if at.source != "words")
        for heading in headings
        if heading.id and heading.id != HUMANS
    }
    return sorted(filter(matched.get, matched), key=lambda id_: -matched[id_])


def api_routes(indexer: "Indexer", dispatcher: Dispatcher, browser: MeshBrowser) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Meshwright"])
    thesaurus = indexer.thesaurus
    about = About(
        version("meshwright"),
        indexer.manifest,
        len(thesaurus),
        thesaurus.languages,
        {name: writer.extension for name, writer in WRITERS.items()},
        limits.UPLOAD_BYTES,
    )

    @router.post("/index", **describe(Result, body=Citation, query=IndexQuery))
    async def index(request: Request) -> Response:
        """The full record for one document. The query takes the options of `meshwright index`."""
        options = _options(request)
        with dispatcher.requests.take():
            records = await read_body(request, _parse_one)
            [result] = await dispatcher.run(indexer.index, records, **options)
        if isinstance(result, Failure):
            raise DataError(result.error)
        return answer(to_json(result))

    @router.post("/index-batch", **describe(Results, body=Citations, query=IndexQuery))
    async def index_batch(request: Request) -> Response:
        """One result for each document, in order."""
        options = _options(request)
        with dispatcher.requests.take():
            records = await read_body(request, _parse_many)
            results = await dispatcher.run(indexer.index, records, **options)
        return answer({"results": [to_json(result) for result in results]})

    @router.get("/mesh", **describe(list[Match]))
    def search_mesh(
        q: Annotated[str, Query(max_length=200)],
        limit: Annotated[int, Query(ge=1, le=100)] = 10,
        labels: Language = "en",
    ) -> Response:
        """Headings by id, by the beginnings of any term's words, or in French by translation."""
        translations = _named_in_french(indexer, q) if labels == "fr" else []
        return answer(browser.search(q, limit, labels, translations))

    @router.get("/mesh/{heading}", **describe(Details))
    async def show_heading(heading: str, labels: Language = "en") -> Response:
        """A heading's scope note, places in the tree and allowable qualifiers."""
        if heading not in thesaurus.numbers:
            raise HTTPException(404, "no such heading in this model's MeSH")
        return answer(browser.details(thesaurus.numbers[heading], labels))

    @router.get("/model", **describe(About))
    async def show_model() -> Response:
        return answer(about)

    @router.get("/health", **describe(Health))
    async def show_health() -> Response:
        """Needs no token."""
        return answer(Health("ok"))

    return router
