"""The one way in to the review routes."""

from time import monotonic

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from keelhook.app.http.answers import BadRequest
from keelhook.app.http.bodies import SMALL_BODY, Budget, LongBody, reply
from keelhook.app.http.callers import Caller, Callers
from keelhook.app.http.connection import AUTHENTICATED
from keelhook.app.http.reviews import Reviews
from keelhook.app.http.worker import Job
from keelhook.app.metrics import ROUTES, Metrics

_ROUTE_AT = {f"/{route}": route for route in ROUTES}


class ReviewEndpoint:
    def __init__(
        self,
        reviews: Reviews,
        metrics: Metrics,
        callers: Callers,
        *,
        needs_client_certificate: bool = False,
    ) -> None:
        self._reviews = reviews
        self._metrics = metrics
        self._callers = callers
        # The API server shows no certificate to a converter; and converting reads no cluster.
        self._guarded = set(ROUTES) - {"convert"} if needs_client_certificate else set()
        self._budget = Budget()

    async def __call__(self, route: str, scope: Scope, receive: Receive, send: Send) -> None:
        query, arrived = scope["query_string"], monotonic()
        try:
            if scope["method"] != "POST":
                raise BadRequest(f"/{route} takes POST", 405)
            caller = await self._identify(route, scope)
            message = await receive()
            if message.get("more_body", True) or len(message["body"]) > SMALL_BODY:
                with LongBody(self._budget, caller) as long_body:
                    body = await long_body.read(scope, message, receive)
                    answer = await self._reviews.answer(Job(route, body, query, caller), arrived)
            else:
                job = Job(route, message["body"], query, caller)
                answer = await self._reviews.answer(job, arrived)
            if caller is not Caller.STRANGER or route == "convert":
                self._metrics.durations[route].observe(monotonic() - arrived)
        except ClientDisconnect:
            return
        except BadRequest as error:
            answer = error.answer()
        if answer.status not in (200, 422):
            self._metrics.refused_unread(answer.status, route)
        await reply(send, answer.status, answer.body)

    async def _identify(self, route: str, scope: Scope) -> Caller:
        certified = scope["state"][AUTHENTICATED]
        if route in self._guarded and not certified:
            self._metrics.strangers[route].inc()
            raise BadRequest(f"/{route} needs a client certificate from --client-ca", 403)
        suffix = scope["path"].partition("-")[2]
        address = scope["client"][0] if scope["client"] else ""
        caller = await self._callers.identify(route, suffix, address, certified=certified)
        if caller is Caller.STRANGER:
            self._metrics.strangers[route].inc()
        return caller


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
    # The registration's suffix, or controller-runtime's `/validate-<group>-<version>-<kind>`.
    route, _, suffix = path.partition("-")
    fits = suffix and route in ("/validate", "/mutate", "/observe") and "/" not in suffix
    return route[1:] if fits else None
