"""The parts of the server, put together."""

import mimetypes
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from meshwright.server import limits
from meshwright.server.annif import annif_routes
from meshwright.server.api import api_routes
from meshwright.server.dispatcher import Dispatcher
from meshwright.server.guard import Guard
from meshwright.server.mesh_browser import MeshBrowser
from meshwright.server.problems import report_problems
from meshwright.server.review.routes import review_routes
from meshwright.server.review.store import ReviewStore
from meshwright.server.wire import SCHEMAS

if TYPE_CHECKING:
    from meshwright.model.indexer import Indexer

PAGE = Path(__file__).with_name("page")
# Windows' registry may call these text/plain, and browsers would then refuse them.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(indexer: "Indexer", store: ReviewStore, token: str | None = None) -> FastAPI:
    app = FastAPIOffline(
        title="Meshwright",
        summary="Medical Subject Headings for English and French text",
        version=version("meshwright"),
        redoc_url=None,
        max_body_size=limits.BODY_BYTES,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI would hand refused input to any OpenTelemetry exporter in the process.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard, token=token)
    report_problems(app)
    dispatcher, browser = Dispatcher(), MeshBrowser(indexer.thesaurus, indexer.frequencies)
    for router in (
        api_routes(indexer, dispatcher, browser),
        annif_routes(indexer, dispatcher),
        review_routes(indexer, dispatcher, browser, store),
    ):
        app.include_router(router)
    _add_page(app)
    _add_schemas(app)
    return app


def _add_page(app: FastAPI) -> None:
    for extension, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, extension)
    app.mount("/page", StaticFiles(directory=PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")


def _add_schemas(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        specification = generate()
        specification.setdefault("components", {}).setdefault("schemas", {}).update(SCHEMAS)
        return specification

    app.openapi = openapi  # type: ignore[method-assign]
