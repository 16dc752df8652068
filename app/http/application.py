"""The FastAPI application."""

from collections.abc import Callable
from time import perf_counter

from fastapi import FastAPI, Response
from fastapi.responses import PlainTextResponse
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from keelhook.app.http.bodies import SMALL_BODY, Budget, LongBody, reply
from keelhook.app.http.connection import AUTHENTICATED
from keelhook.app.http.errors import BadRequest
from keelhook.app.http.reviews import Reviews, pretty
from keelhook.app.metrics import CONTENT_TYPE, ROUTES, Metrics

_REVIEW_PATHS = {f"/{route}": route for route in ROUTES}


class Application(FastAPI):
    """Review routes are answered as plain ASGI, ahead of FastAPI's middleware and router.

    Going through those would cost more than the review itself.
    """

    def __init__(
        self,
        reviews: Reviews,
        metrics: Metrics,
        *,
        is_ready: Callable[[], bool],
        needs_client_certificate: bool = False,
    ) -> None:
        super().__init__(title="Keelhook", openapi_url=None)
        self._reviews = reviews
        self._metrics = metrics
        # The API server shows no certificate to a converter; and converting reads no cluster.
        self._guarded = ("validate", "mutate") if needs_client_certificate else ()
        self._budget = Budget()

        @self.get("/healthz")
        async def healthz() -> Response:
            return PlainTextResponse("ok\n")

        @self.get("/readyz")
        async def readyz() -> Response:
            # Never waits for the cluster, which may need /convert to list what we watch.
            return PlainTextResponse(*(("ok\n", 200) if is_ready() else ("shutting down\n", 503)))

        @self.get("/metrics")
        async def exposition() -> Response:
            return Response(metrics.exposition(), media_type=CONTENT_TYPE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        route = _REVIEW_PATHS.get(path) or _controller_runtime_route(path)
        if route is None:
            await super().__call__(scope, receive, send)
            return
        try:
            if scope["method"] != "POST":
                raise BadRequest(f"/{route} takes POST", 405)
            if route in self._guarded and not scope["state"][AUTHENTICATED]:
                raise BadRequest(f"/{route} needs a client certificate from --client-ca", 403)
            message = await receive()
            started = perf_counter()
            if message.get("more_body", True) or len(message["body"]) > SMALL_BODY:
                with LongBody(self._budget) as long_body:
                    body = await long_body.read(scope, message, receive)
                    status, answer = await self._reviews.answer(route, body, scope["query_string"])
            else:
                body = message["body"]
                status, answer = await self._reviews.answer(route, body, scope["query_string"])
            self._metrics.durations[route].observe(perf_counter() - started)
        except ClientDisconnect:
            return
        except (BadRequest, RecursionError) as error:
            status, answer = self._refuse(error)
        await reply(send, status, answer)

    def _refuse(self, error: Exception) -> tuple[int, bytes]:
        if not isinstance(error, BadRequest):
            error = BadRequest("the object is nested too deeply")
        self._metrics.bad_requests.labels(error.status).inc()
        return error.status, pretty({"allowed": False, "error": str(error)})


def _controller_runtime_route(path: str) -> str | None:
    """`/validate-<group>-<version>-<kind>` and `/mutate-…`; the review itself names the kind."""
    route, dash, rest = path[1:].partition("-")
    return route if dash and route in ("validate", "mutate") and "/" not in rest else None
