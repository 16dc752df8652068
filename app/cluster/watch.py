"""Keeps a cache of one kind current, and knows when it is not."""

import logging
import random
import threading
import time
from contextlib import suppress

import urllib3

from keelhook.app.cluster.client import JSON, METADATA, ApiError, Client, path_of
from keelhook.app.cluster.facts import as_rules_see
from keelhook.app.cluster.reads import open_list
from keelhook.app.cluster.watch_cache import WatchCache
from keelhook.conversion import Registry
from keelhook.objects import deep_json
from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import Reads

log = logging.getLogger(__name__)

# The server is asked to end each stream after this long. One that outlives it is dead, so this
# bounds how long a connection that was cut in silence can pass for current.
_STREAM_SECONDS = 25
_GRACE_SECONDS = 3
_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 10.0


class Watch:
    """Lists, then follows. Its thread ends when the kind turns out not to be installed."""

    def __init__(
        self,
        client: Client,
        reads: Reads,
        registry: Registry,
        *,
        stream_seconds: int = _STREAM_SECONDS,
    ) -> None:
        self.kind = reads.kind
        self._reads = reads
        self._client = client
        self._registry = registry
        self._stream_seconds = stream_seconds
        self._cache: WatchCache | None = None
        self._current_until = 0.0
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._response: urllib3.BaseHTTPResponse | None = None
        self._stopped = threading.Event()

    @property
    def running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def current(self) -> WatchCache | None:
        """The cache, only while a live stream vouches for it."""
        cache = self._cache
        return cache if time.monotonic() < self._current_until else None

    def start(self) -> None:
        """Does nothing if already running."""
        with self._lock:
            if not self.running and not self._stopped.is_set():
                name = f"watch-{self.kind.plural}"
                self._thread = threading.Thread(target=self._run, name=name, daemon=True)
                self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if (response := self._response) is not None:
            with suppress(ValueError, RuntimeError, OSError):  # It has just ended by itself.
                response.shutdown()

    def _run(self) -> None:
        pause, complaint = _FIRST_PAUSE, ""
        while not self._stopped.is_set():
            began = time.monotonic()
            try:
                if not self._list_and_follow():
                    return
                complaint = ""
            except Exception as error:  # Whatever it was, reads go by GET until a list succeeds.
                # A server says 429 for a moment to the first who watches a kind.
                busy = isinstance(error, ApiError) and error.status == 429
                expected = self._stopped.is_set() or (busy and pause < _LONGEST_PAUSE)
                if str(error) != complaint and not expected:
                    complaint = str(error)
                    log.warning("the watch of %s will start again: %s", self.kind.plural, error)
            if time.monotonic() - began > 2 * _LONGEST_PAUSE:
                pause = _FIRST_PAUSE
            self._stopped.wait(pause * random.uniform(1, 1.5))
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _list_and_follow(self) -> bool:
        """False if the kind is not installed. After any break, only a new list is trusted."""
        listing = open_list(self._client, self.kind, metadata_only=self._reads.metadata_only)
        if listing is None:
            return False
        version, pages = listing
        cache = WatchCache()
        position: str | None = None
        for page in pages:
            position = page["metadata"]["resourceVersion"]
            for item in page.pop("items") or ():
                self._keep(cache, version, item)
        self._cache = cache
        try:
            while position is not None and not self._stopped.is_set():
                position = self._follow(cache, version, position)
        finally:
            self._current_until, self._cache = 0.0, None
        return True

    def _follow(self, cache: WatchCache, version: str, position: str) -> str | None:
        """Apply one stream. Returns where to resume, or None if it broke off."""
        patience = self._stream_seconds + _GRACE_SECONDS
        opened = time.monotonic()
        response = self._response = self._client.open(
            "GET",
            path_of(self.kind, version=version),
            query={
                "watch": "true",
                "resourceVersion": position,
                "allowWatchBookmarks": "true",
                "timeoutSeconds": self._stream_seconds,
            },
            accept=METADATA if self._reads.metadata_only else JSON,
            timeout=(_GRACE_SECONDS, patience),
        )
        try:
            if self._stopped.is_set():
                return None
            self._current_until = opened + patience
            for line in response:
                event = deep_json.decode(line)
                if event["type"] == "ERROR":
                    if event["object"].get("code") == 410:
                        return None
                    raise ApiError(event["object"].get("code", 0), event["object"].get("message"))
                position = event["object"]["metadata"]["resourceVersion"]
                self._apply(cache, version, event)
        finally:
            self._response = None
            response.close()
        # An early end means that the server is going down, or that the CRD has changed.
        return position if time.monotonic() - opened >= 0.95 * self._stream_seconds else None

    def _apply(self, cache: WatchCache, version: str, event: Json) -> None:
        if event["type"] == "DELETED":
            metadata = event["object"]["metadata"]
            cache.remove(metadata.get("namespace", ""), metadata["name"])
        elif event["type"] != "BOOKMARK":
            self._keep(cache, version, event["object"])

    def _keep(self, cache: WatchCache, version: str, obj: Json) -> None:
        metadata = obj["metadata"]
        namespace, name = metadata.get("namespace", ""), metadata["name"]
        seen = as_rules_see(self.kind, version, obj, self._registry)
        cache.put(namespace, name, self._reads.part_of(seen))
