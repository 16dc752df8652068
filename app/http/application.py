"""The FastAPI application: the routes for operators, and /docs. Reviews never come here."""

from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi_offline import FastAPIOffline

from keelhook.app.http.api_description import review_paths, review_schemas
from keelhook.app.metrics import CONTENT_TYPE, Metrics
from keelhook.objects.paths import Json

_DESCRIPTION = """The admission and conversion webhook for Cluster API management clusters.

To see a verdict, open **/validate**, paste a manifest over the example, and press **Execute**.
Nothing is written to any cluster."""

_SIGNPOST = """Keelhook, the admission and conversion webhook for Cluster API management clusters.

/docs          paste a manifest and see its verdict
/openapi.json  every route, described for programs
/metrics       Prometheus metrics
"""


def application(metrics: Metrics, why_unready: Callable[[], str | None]) -> FastAPI:
    app = FastAPIOffline(
        title="Keelhook",
        version=version("keelhook"),
        description=_DESCRIPTION,
        redoc_url=None,
        swagger_ui_parameters={"tryItOutEnabled": True},
    )
    _add_operations_routes(app, metrics, why_unready)
    _describe_review_routes(app)

    @app.exception_handler(405)
    async def wrong_method(request: Request, error: Exception) -> Response:
        return PlainTextResponse("use GET\n", 405, {"Allow": "GET"})

    return app


def _describe_review_routes(app: FastAPI) -> None:
    """`ReviewShortcut` answers them, so they have a description here and no handler."""
    describe_own_routes = app.openapi

    @cache
    def describe() -> Json:
        own = describe_own_routes()
        paths = review_paths() | own["paths"]
        return own | {"paths": paths, "components": {"schemas": review_schemas()}}

    app.openapi = describe  # type: ignore[method-assign]


def _add_operations_routes(
    app: FastAPI, metrics: Metrics, why_unready: Callable[[], str | None]
) -> None:
    get = partial(app.get, tags=["Operations"], response_class=PlainTextResponse)

    @get("/")
    async def signpost() -> str:
        """Says where to go."""
        return _SIGNPOST

    @get("/healthz")
    async def health() -> str:
        """Answers for as long as the process serves."""
        return "ok\n"

    @get("/readyz", responses={503: {"description": "The server is starting or shutting down."}})
    async def readiness() -> Response:
        """Never waits for watches, which may need `/convert` before they can start."""
        return (
            PlainTextResponse(f"{why}\n", 503)
            if (why := why_unready())
            else PlainTextResponse("ok\n")
        )

    @get("/metrics")
    async def prometheus_metrics() -> Response:
        """Every metric, in Prometheus's text format."""
        return Response(metrics.exposition(), media_type=CONTENT_TYPE)
