"""Read request bodies within bounds, and write replies without holding up other callers."""

import asyncio
from collections import Counter

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from keelhook.app.http.answers import BadRequest
from keelhook.app.http.callers import Caller

MIB = 1024 * 1024
#: A review holds an object and its predecessor, each of up to 3 MiB.
LARGEST_BODY = 8 * MIB
#: What all requests in flight may hold together. Ordinary reviews are too small to count.
LARGE_BODY_BUDGET = 64 * MIB
#: The most of it that all callers of one sort may hold. So some is always left for the trusted.
SHARES = {Caller.TRUSTED: LARGE_BODY_BUDGET, Caller.CONVERTING: 32 * MIB, Caller.STRANGER: 16 * MIB}
SMALL_BODY = 256 * 1024

_PIECE = 128 * 1024
_JSON = (b"content-type", b"application/json")


class Budget:
    def __init__(self) -> None:
        self.held: Counter[Caller] = Counter()

    def is_exceeded(self, caller: Caller) -> bool:
        return self.held[caller] > SHARES[caller] or self.held.total() > LARGE_BODY_BUDGET


class LongBody:
    """A body that did not arrive in one piece. Its share of the budget lasts until exit."""

    def __init__(self, budget: Budget, caller: Caller) -> None:
        self._budget = budget
        self._caller = caller
        self._held = 0

    def __enter__(self) -> "LongBody":
        return self

    def __exit__(self, *_: object) -> None:
        self._budget.held[self._caller] -= self._held

    async def read(self, scope: Scope, message: Message, receive: Receive) -> bytes:
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        pieces, size = [], 0
        while message["type"] == "http.request":
            pieces.append(message["body"])
            size += len(message["body"])
            self._hold(size, declared)
            if not message["more_body"]:
                return b"".join(pieces)
            message = await receive()
        raise ClientDisconnect

    def _hold(self, size: int, declared: int) -> None:
        if max(size, declared) > LARGEST_BODY:
            raise BadRequest(f"the body is larger than {LARGEST_BODY // MIB} MiB", 413)
        if size > SMALL_BODY:
            self._budget.held[self._caller] += size - self._held
            self._held = size
            if self._budget.is_exceeded(self._caller):
                raise BadRequest("too many large requests at once; try again", 429)


async def reply(send: Send, status: int, body: bytes) -> None:
    headers = [_JSON, (b"content-length", b"%d" % len(body))]
    if status == 429:
        headers.append((b"retry-after", b"1"))  # The API server sends the review again by itself.
    await send({"type": "http.response.start", "status": status, "headers": headers})
    sent = 0
    while len(body) - sent > _PIECE:
        piece = body[sent : sent + _PIECE]
        await send({"type": "http.response.body", "body": piece, "more_body": True})
        await asyncio.sleep(0)
        sent += _PIECE
    await send({"type": "http.response.body", "body": body[sent:]})
