"""Replaces the paths' suffix when a replica starts, and hourly.

The API server quotes the whole URL when a call fails, so an outage shows the suffix to tenants.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from keelhook.app.cluster.client import ApiError, Client
from keelhook.app.registrations.filling import FILL_ORDER, patch
from keelhook.app.registrations.keeper import SERVICE_HOST
from keelhook.app.registrations.merging import disowned
from keelhook.app.registrations.suffixes import (
    GRACE_SECONDS,
    AcceptedSuffixes,
    FormerSuffixes,
    digests_in,
)
from keelhook.app.tls.ca_bundles import calls_us
from keelhook.app.tls.certificates import Certificates
from keelhook.manifests.names import NAME
from keelhook.manifests.registrations import is_suffix, new_suffix, own_webhooks, route_of
from keelhook.objects.paths import Json

_log = logging.getLogger(__name__)

_LIFETIME = 3600.0
#: Seconds that readiness waits for the first look at a cluster that does not answer.
_FIRST_LOOK_SECONDS = 5.0
#: Seconds that the API servers get to load paths that had no suffix before.
_LOAD_SECONDS = 2.0


class SuffixRotation:
    """It changes nothing but paths, so it also serves webhooks that an older installer wrote."""

    def __init__(
        self,
        client: Client,
        certificates: Certificates,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._client, self._certificates, self._clock = client, certificates, clock
        self.accepted = AcceptedSuffixes(client)
        #: By configuration: the digests that it holds, and when they are due to be replaced.
        self._due: dict[str, tuple[set[str], float]] = {}
        #: The configurations through which the API server would arrive as a stranger.
        self._unmarked: set[str] = set()
        self._complaints: dict[str, str] = {}
        self._has_looked = self._was_ready = False
        self._first_look_ends = clock() + _FIRST_LOOK_SECONDS
        self._loaded_at = float("-inf")

    def is_ready(self) -> bool:
        """False while a new replica would refuse the API server, so that a rollout waits.

        An unreachable cluster does not hold it back, and it never turns false again.
        """
        if not self._was_ready:
            now = self._clock()
            has_waited = self._has_looked or now > self._first_look_ends
            self._was_ready = has_waited and not self._unmarked and now > self._loaded_at
        return self._was_ready

    def keep(self) -> bool:
        """False if it is worth looking again soon."""
        settled = [self._attempt(kind) for kind in FILL_ORDER]
        self._has_looked = True
        return all(settled)

    def _attempt(self, kind: str) -> bool:
        try:
            self._keep(kind)
        except Exception as error:  # The keeper's thread must outlive any fault.
            status = error.status if isinstance(error, ApiError) else 0
            if status == 409:
                return False
            if status == 403 and kind not in self._due and self._is_behind_service():
                self._unmarked.add(kind)  # It has never been readable.
            # A refusal of the patch may quote it.
            why = f"status {status}" if status else str(error)
            if self._complaints.get(kind) != why:
                need = "without `get` and `patch` on it, the API server may pass for a stranger"
                _log.warning("cannot renew the paths of %s %s (%s); %s", kind, NAME, why, need)
            self._complaints[kind] = why
        else:
            self._complaints.pop(kind, None)
        return True

    def _keep(self, kind: str) -> None:
        stored, now = self.accepted.read(kind), self._clock()
        hosts, bundle = self._certificates.hosts, self._certificates.bundle
        ours = [it for it in own_webhooks(stored) if calls_us(it["clientConfig"], hosts, bundle)]
        digests = digests_in(stored)
        if kind not in self._due:
            self._due[kind] = (digests, now)
        elif self._due[kind][0] != digests:
            self._due[kind] = (digests, now + _LIFETIME)
        if not all(is_suffix(route_of(webhook)[1]) for webhook in ours):
            self._unmarked.add(kind)
        elif kind in self._unmarked:
            self._note_marked(kind)
        if stored and ours and (kind in self._unmarked or now >= self._due[kind][1]):
            self._due[kind] = (digests_in(self._rotate(stored, ours)), now + _LIFETIME)
            self.accepted.read(kind)
            if kind in self._unmarked:
                self._note_marked(kind)

    def _is_behind_service(self) -> bool:
        return any(map(SERVICE_HOST.fullmatch, self._certificates.hosts))

    def _note_marked(self, kind: str) -> None:
        self._loaded_at = self._clock() + _LOAD_SECONDS
        self._unmarked.remove(kind)

    def _rotate(self, stored: Json, ours: list[Json]) -> Json:
        now, suffix = time.time(), new_suffix()
        replaced = dict.fromkeys(digests_in(stored), int(now + GRACE_SECONDS))
        former = FormerSuffixes(until=FormerSuffixes.valid_on(stored, now).until | replaced)
        webhooks = [_with_suffix(it, suffix) if it in ours else it for it in stored["webhooks"]]
        metadata = {"annotations": former.annotations()}
        stored = patch(self._client, stored, metadata, webhooks=webhooks)
        if managed := disowned(stored):
            # The keeper tries this again for webhooks that are its own to write.
            with suppress(ApiError):
                patch(self._client, stored, {"managedFields": managed})
        return stored


def _with_suffix(webhook: Json, suffix: str) -> Json:
    config, path = webhook["clientConfig"], f"{route_of(webhook)[0]}-{suffix}"
    if url := config.get("url"):
        address = {"url": url.rpartition("/")[0] + path}
    else:
        address = {"service": config["service"] | {"path": path}}
    return webhook | {"clientConfig": config | address}
