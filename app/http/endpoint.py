"""The one way in to the review routes."""

from time import monotonic

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from keelhook.app.http.answers import BadRequest
from keelhook.app.http.bodies import SMALL_BODY, Budget, LongBody, reply
from keelhook.app.http.connection import AUTHENTICATED
from keelhook.app.http.reviews import Reviews
from keelhook.app.metrics import ROUTES, Metrics

_ROUTE_AT = {f"/{route}": route for route in ROUTES}


class ReviewEndpoint:
    def __init__(
        self, reviews: Reviews, metrics: Metrics, *, needs_client_certificate: bool = False
    ) -> None:
        self._reviews = reviews
        self._metrics = metrics
        # The API server shows no certificate to a converter; and converting reads no cluster.
        self._guarded = set(ROUTES) - {"convert"} if needs_client_certificate else set()
        self._budget = Budget()

    async def __call__(self, route: str, scope: Scope, receive: Receive, send: Send) -> None:
        query = scope["query_string"]
        try:
            if scope["method"] != "POST":
                raise BadRequest(f"/{route} takes POST", 405)
            if route in self._guarded and not scope["state"][AUTHENTICATED]:
                raise BadRequest(f"/{route} needs a client certificate from --client-ca", 403)
            message = await receive()
            arrived = monotonic()
            if message.get("more_body", True) or len(message["body"]) > SMALL_BODY:
                with LongBody(self._budget) as long_body:
                    body = await long_body.read(scope, message, receive)
                    answer = await self._reviews.answer(route, body, query, arrived)
            else:
                answer = await self._reviews.answer(route, message["body"], query, arrived)
            self._metrics.durations[route].observe(monotonic() - arrived)
        except ClientDisconnect:
            return
        except BadRequest as error:
            answer = error.answer()
        if answer.status not in (200, 422):
            self._metrics.refused_unread(answer.status, route)
        await reply(send, answer.status, answer.body)


class ReviewShortcut:
    """Takes reviews to the endpoint ahead of FastAPI, whose layers cost more than a review does."""

    def __init__(self, app: ASGIApp, endpoint: ReviewEndpoint) -> None:
        self._app = app
        self._endpoint = endpoint

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if route := _route_at(scope["path"]):
            await self._endpoint(route, scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _route_at(path: str) -> str | None:
    if route := _ROUTE_AT.get(path):
        return route
    # controller-runtime's `/validate-<group>-<version>-<kind>`; the review itself names the kind.
    route, _, resource = path.partition("-")
    fits = resource and route in ("/validate", "/mutate") and "/" not in resource
    return route[1:] if fits else None
