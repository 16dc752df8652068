"""The secret suffixes of the registered paths, by which a replica knows the API server.

The configurations are their only record, so replicas share no state, and a rotation that fails
breaks nothing. A suffix is never logged.
"""

import asyncio
import hashlib
import threading
import time
from contextlib import suppress
from typing import Self

from keelhook.app.cluster.client import ApiError, Client
from keelhook.app.registrations.filling import FILL_ORDER, registration_path
from keelhook.manifests.records import AnnotationRecord
from keelhook.manifests.registrations import is_suffix, own_webhooks, route_of
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json

#: How long a suffix outlives its replacement, for an API server that lags.
GRACE_SECONDS = 180

_TIMEOUT = 2.0
#: Seconds between the reads that unknown suffixes cause.
_READ_PAUSE = 0.5


class FormerSuffixes(AnnotationRecord):
    """For a replica that starts just after a rotation. Later versions may only add fields."""

    annotation = "keelhook.io/former-suffixes"

    version: int = 1
    #: By each one's SHA-256, the Unix time at which it lapses.
    until: dict[str, int]

    @classmethod
    def valid_on(cls, stored: Json | None, now: float) -> Self:
        until = {}
        with suppress(UserError):  # The next rotation writes it anew.
            until = record.until if (record := cls.on(stored)) else {}
        return cls(until={digest: end for digest, end in until.items() if end > now})


def digests_in(stored: Json | None) -> set[str]:
    suffixes = (route_of(webhook)[1] for webhook in own_webhooks(stored))
    return {*map(_digest, filter(is_suffix, suffixes))}


class AcceptedSuffixes:
    """Any thread may `read`. Only digests are compared, so the time taken gives nothing away."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lock = threading.Lock()
        #: By configuration. They stay valid for as long as it cannot be read.
        self._current: dict[str, set[str]] = {kind: set() for kind in FILL_ORDER}
        self._former: dict[str, float] = {}
        self._next_read: asyncio.Task[None] | None = None
        self._reading = asyncio.Lock()
        self._last_read = float("-inf")

    def read(self, kind: str) -> Json | None:
        stored = self._client.get(registration_path(kind), timeout=_TIMEOUT)
        now, current = time.time(), digests_in(stored)
        with self._lock:
            replaced = dict.fromkeys(self._current[kind] - current, now + GRACE_SECONDS)
            former = self._former | replaced | FormerSuffixes.valid_on(stored, now).until
            self._former = {digest: end for digest, end in former.items() if end > now}
            self._current[kind] = current
        return stored

    async def accepts(self, suffix: str) -> bool:
        """All who bring an unknown one wait for the same read, so nobody can use the reads up."""
        if not is_suffix(suffix):
            return False
        digest = _digest(suffix)
        if not self._knows(digest):
            self._next_read = self._next_read or asyncio.create_task(self._read_again())
            await asyncio.wait([self._next_read], timeout=_TIMEOUT + _READ_PAUSE)
        return self._knows(digest)

    def _knows(self, digest: str) -> bool:
        with self._lock:
            is_current = any(digest in digests for digests in self._current.values())
            return is_current or self._former.get(digest, 0) > time.time()

    async def _read_again(self) -> None:
        async with self._reading:
            await asyncio.sleep(max(0, self._last_read + _READ_PAUSE - time.monotonic()))
            # Whoever comes from now on may bring a suffix that is newer than this read.
            self._next_read, self._last_read = None, time.monotonic()
            await asyncio.gather(*map(self._try_to_read, FILL_ORDER))

    async def _try_to_read(self, kind: str) -> None:
        with suppress(ApiError):  # The rotation meets the same failure, and logs it.
            await asyncio.to_thread(self.read, kind)


def _digest(suffix: str) -> str:
    return hashlib.sha256(suffix.encode()).hexdigest()
