"""Writes Kubernetes Events in the background, so that no request waits for one."""

import asyncio
import logging
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from keelhook.app.cluster.async_client import AsyncClient
from keelhook.app.cluster.client import FIELD_MANAGER, METADATA, ApiError, path_of
from keelhook.app.cluster.facts import could_exist
from keelhook.objects import deep_json
from keelhook.objects.fields import NAME, NAMESPACE, UID, text_at
from keelhook.objects.kinds import Kind, split_api_version
from keelhook.objects.paths import Json
from keelhook.webhooks.model.rule import Event

log = logging.getLogger(__name__)

EVENT = Kind("", "Event", "events", ("v1",))

_BACKLOG = 2000
#: Few, so that Events never take the connections that reviews need.
_AT_ONCE = 8
_LONGEST_MESSAGE = 1024
_TIMEOUT = 5.0
#: When to look for an object that is still being created, in seconds after its review.
_LOOKS = (0.1, 0.5, 2.5, 12.5)
#: Calls that are sent together cost less CPU than calls that each wake the process.
_BATCH_SECONDS = 0.5
_FAREWELL_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class _Pending:
    kind: Kind
    api_version: str
    namespace: str
    name: str
    event: Event
    at: datetime


class AsyncEventWriter:
    """Best effort: an Event that cannot be written is logged and dropped."""

    def __init__(self, client: AsyncClient, kinds: Iterable[Kind]) -> None:
        self._client = client
        self._kinds = {kind.name: kind for kind in kinds}
        self._tasks: set[asyncio.Task[None]] = set()
        self._last_task: dict[tuple[Kind, str, str], asyncio.Task[None]] = {}
        self._turn = asyncio.Semaphore(_AT_ONCE)
        self._latest: dict[str, Event] = {}
        self._complained_at = float("-inf")

    def submit(self, obj: Json, event: Event) -> None:
        """Never blocks or raises. An object that has no name yet gets no Event."""
        kind = self._kinds.get(str(obj.get("kind")))
        name, namespace = text_at(NAME, obj), text_at(NAMESPACE, obj)
        if kind is None or not could_exist(kind, name, namespace):
            return
        if len(self._tasks) >= _BACKLOG:
            self._complain("too many are waiting")
            return
        api_version = str(obj.get("apiVersion"))
        pending = _Pending(kind, api_version, namespace, name, event, datetime.now(UTC))
        key = (kind, namespace, name)
        delivery = self._deliver(pending, text_at(UID, obj), after=self._last_task.get(key))
        self._last_task[key] = task = asyncio.create_task(delivery)
        self._tasks.add(task)

        def forget(done: asyncio.Task[None]) -> None:
            self._tasks.discard(done)
            if self._last_task.get(key) is done:
                del self._last_task[key]

        task.add_done_callback(forget)

    async def stop(self) -> None:
        """Gives what is waiting a moment to be written."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_FAREWELL_SECONDS)
        for task in self._tasks:
            task.cancel()

    async def _deliver(self, pending: _Pending, uid: str, after: asyncio.Task[None] | None) -> None:
        """One object's Events are written in their order."""
        submitted = time.monotonic()
        try:
            if after is not None:
                await after
            if uid:
                await _next_batch(submitted)
            else:
                uid = await self._stored_uid(pending, submitted)
            if uid and not self._is_repeat(uid, pending.event):
                path = path_of(EVENT, namespace=pending.namespace or "default")
                await self._request("POST", path, _manifest(uid, pending))
        except Exception as error:
            self._complain(str(error) or "the API server did not answer in time")

    async def _stored_uid(self, pending: _Pending, submitted: float) -> str:
        """`kubectl describe` finds Events by uid, which an object gets only after admission.

        It is empty for an object that never appears, because a later step refused it.
        """
        version = split_api_version(pending.api_version)[1]
        if not version.isalnum():
            return ""
        path = path_of(pending.kind, pending.name, pending.namespace, version=version)
        for seconds in _LOOKS:
            await _next_batch(submitted + seconds)
            try:
                return text_at(UID, deep_json.decode(await self._request("GET", path)))
            except ApiError as error:
                if error.status != 404:
                    raise
        return ""

    async def _request(self, method: str, path: str, body: Json | None = None) -> bytes:
        async with self._turn, asyncio.timeout(_TIMEOUT):
            deadline = time.monotonic() + _TIMEOUT
            return await self._client.request(
                method, path, body, accept=METADATA, deadline=deadline
            )

    def _is_repeat(self, uid: str, event: Event) -> bool:
        """The API server calls a mutator again when a write meets a conflict."""
        latest = self._latest.pop(uid, None)
        self._latest[uid] = event
        if len(self._latest) > _BACKLOG:
            del self._latest[next(iter(self._latest))]
        return latest == event

    def _complain(self, why: str) -> None:
        if time.monotonic() - self._complained_at > 60:
            self._complained_at = time.monotonic()
            log.warning("cannot write Events: %s", why)


async def _next_batch(earliest: float) -> None:
    await asyncio.sleep(math.ceil(earliest / _BATCH_SECONDS) * _BATCH_SECONDS - time.monotonic())


def _manifest(uid: str, pending: _Pending) -> Json:
    at = pending.at.strftime("%Y-%m-%dT%H:%M:%SZ")
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"generateName": f"{pending.name[:40].rstrip('.')}-"},
        "involvedObject": {
            "apiVersion": pending.api_version,
            "kind": pending.kind.name,
            "namespace": pending.namespace,
            "name": pending.name,
            "uid": uid,
        },
        "type": "Warning" if pending.event.warning else "Normal",
        "reason": pending.event.reason,
        "message": pending.event.message[:_LONGEST_MESSAGE],
        "source": {"component": FIELD_MANAGER},
        "reportingComponent": FIELD_MANAGER,
        "firstTimestamp": at,
        "lastTimestamp": at,
        "count": 1,
    }
