"""Fills in the two webhook configurations once this replica serves, and keeps them true."""

import logging
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Self

from keelhook.app.cluster.client import CRD, METADATA, ApiError, Client, path_of
from keelhook.app.registrations.filling import (
    FILL_ORDER,
    Filling,
    authorities_in,
    patch,
    registration_path,
)
from keelhook.app.registrations.leaving import JOB, hand_back_if_awaited
from keelhook.app.registrations.probe import REPLICA_PROBE, probe_in
from keelhook.app.registrations.turns import Turn, TurnMove
from keelhook.app.tls.ca_bundles import CaBundles
from keelhook.app.tls.certificates import Certificates
from keelhook.conversion import Registry
from keelhook.manifests.kinds import REGISTRATION_KINDS, convertible_kinds
from keelhook.manifests.names import HAND_BACK_JOB, NAME, ServerEndpoint, bundle_of, title
from keelhook.manifests.records import FillRecord, InstallRecord
from keelhook.manifests.registrations import guards_in, is_observing, own_webhooks, without_suffixes
from keelhook.manifests.served_apis import ServedApis, deciding_kinds, served_apis
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings

_log = logging.getLogger(__name__)

SERVICE_HOST = re.compile(rf"{NAME}\.([^.]+)\.svc")
_TIMEOUT = 10.0
#: Seconds between passes: at least, while something is awaited, and while all is well. Watches
#: wake the keeper for any change but that of its own certificate or settings.
_SHORTEST_PAUSE, _BUSY_PAUSE, _IDLE_PAUSE = 0.1, 0.5, 10.0
_STREAM_SECONDS, _REWATCH_PAUSE = 240, 2.0


class RegistrationKeeper:
    """Works in the background while it is entered. It never creates a configuration."""

    def __init__(
        self,
        client: Client,
        catalog: Catalog,
        registry: Registry,
        certificates: Certificates,
        *,
        settings: Callable[[], Settings],
        is_serving: Callable[[], bool],
        keep_suffixes: Callable[[], bool],
    ) -> None:
        """`keep_suffixes` begins each pass, and says False if it wants another soon."""
        self._client, self._catalog, self._certificates = client, catalog, certificates
        self._settings, self._is_serving, self._keep_suffixes = settings, is_serving, keep_suffixes
        self._tables = convertible_kinds(registry)
        self._ca_bundles = CaBundles(client, certificates.hosts, registry)
        self._turns = {kind: Turn(time.monotonic) for kind in FILL_ORDER}
        #: What each CRD serves, and the resourceVersion at which it did.
        self._served: dict[Kind, tuple[str, ServedApis]] = {}
        self._fillings: dict[str, Filling] = {}
        self._complaints: dict[str, str] = {}
        self._woken, self._stopped = threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        by_name = {"fieldSelector": f"metadata.name={NAME}"}
        watched = [(kind, by_name) for kind in REGISTRATION_KINDS] + [(CRD, {})]
        if self._namespace():
            watched.append((JOB, {"fieldSelector": f"metadata.name={HAND_BACK_JOB}"}))
        for arguments in watched:
            threading.Thread(target=self._wake_on_changes, args=arguments, daemon=True).start()
        threading.Thread(target=self._run, name="registrations", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()

    def wake(self) -> None:
        """Asks for a pass now."""
        self._woken.set()

    def _run(self) -> None:
        while not self._stopped.wait(_SHORTEST_PAUSE):
            if self._is_serving():
                self._woken.clear()
                served = cache(self._served_apis)
                settled = [self._keep_suffixes()]
                settled += [
                    self._attempt(f"keep the {kind} {NAME} true", partial(self._keep, kind, served))
                    for kind in FILL_ORDER
                ]
                settled.append(self._attempt("hand the CRDs back", self._hand_back))
                self._woken.wait(_IDLE_PAUSE if all(settled) else _BUSY_PAUSE)

    def _attempt(self, aim: str, step: Callable[[], bool]) -> bool:
        """False if it is worth looking again soon."""
        try:
            settled = step()
        except Exception as error:  # This thread must outlive any fault.
            if isinstance(error, ApiError) and error.status in (404, 409):
                return False  # Someone else wrote first, or deleted it.
            if self._complaints.get(aim) != str(error):
                _log.warning("cannot %s: %s", aim, without_suffixes(str(error)))
            self._complaints[aim] = str(error)
            return True
        self._complaints.pop(aim, None)
        return settled

    def _hand_back(self) -> bool:
        if namespace := self._namespace():
            hand_back_if_awaited(self._client, namespace, self._tables)
        return True

    def _keep(self, kind: str, served: Callable[[], ServedApis]) -> bool:
        stored = self._client.get(registration_path(kind), timeout=_TIMEOUT)
        record = InstallRecord.on(stored)
        if not stored or not record or record.version == 1:
            return True
        endpoint = self._own_endpoint(record, stored)
        if endpoint is None:
            return True
        filling = Filling(
            record=record,
            endpoint=endpoint,
            catalog=self._catalog,
            settings=record.settings(self._settings()),
            served=served(),
        )
        # Deriving the webhooks would hold up reviews at every pass, so an equal one is reused.
        if filling != self._fillings.get(kind):
            self._fillings[kind] = filling
        filling = self._fillings[kind]
        turn, last = self._turns[kind], FillRecord.on(stored)
        move = turn.move(last, filling.catalog_digest, record.digest)
        if move is TurnMove.CHALLENGE and last:
            challenge = last.model_copy(update={"challenged": True})
            patch(self._client, stored, {"annotations": challenge.annotations()})
            turn.challenged()
        if move is not TurnMove.WRITE:
            return last is not None and last.install == record.digest and not last.challenged
        filled = self._fill(filling, stored)
        turn.wrote(filling.catalog_digest)
        if self._certificates.needs_publisher:
            self._ca_bundles.publish(endpoint.ca_bundle, lambda: True)
        return filled

    def _fill(self, filling: Filling, stored: Json) -> bool:
        """False while the guards wait for the API server to reach a replica."""
        client = self._client
        if filling.guards(stored["kind"]) and _would_begin_to_matter(filling.record, stored):
            # That this replica listens does not show that the Service leads to it.
            if not guards_in(stored) or not probe_in(stored):
                stored = filling.fill(client, stored, probe_only=True)
            if obstacle := REPLICA_PROBE.why_unanswered(client, stored):
                self._note_waiting(stored, obstacle)
                return False
        if filling.fill(client, stored).get("webhooks") != stored.get("webhooks"):
            _log.info("wrote the webhooks of %s", title(stored))
        return True

    def _note_waiting(self, stored: Json, obstacle: str) -> None:
        if self._complaints.get(title(stored)) != obstacle:
            _log.info("%s waits for the API server to reach us: %s", title(stored), obstacle)
        self._complaints[title(stored)] = obstacle

    def _own_endpoint(self, record: InstallRecord, stored: Json) -> ServerEndpoint | None:
        """None if the install is another server's, as when this one only reads the cluster."""
        bundle = self._certificates.bundle
        if record.url:
            # Many servers answer to `localhost`, so a URL is ours only if it trusts our CA.
            known = set(record.authorities or ())
            if (last := FillRecord.on(stored)) and last.install == record.digest:
                # The CA may have been rotated since the record was written.
                for webhook in own_webhooks(stored):
                    known.update(authorities_in(bundle_of(webhook["clientConfig"])))
            is_ours = not known.isdisjoint(authorities_in(bundle))
            return record.endpoint(ServerEndpoint(ca_bundle=bundle)) if is_ours else None
        if namespace := self._namespace():
            return record.endpoint(ServerEndpoint(namespace=namespace, ca_bundle=bundle))
        return None

    def _namespace(self) -> str | None:
        """That of the Service which this replica stands behind, if there is one."""
        services = map(SERVICE_HOST.fullmatch, self._certificates.hosts)
        return next((service[1] for service in services if service), None)

    def _served_apis(self) -> ServedApis:
        for kind in deciding_kinds(self._catalog, self._tables):
            path = path_of(CRD, kind.crd_name)
            # CRDs are large and rarely change.
            head = self._client.get(path, accept=METADATA, timeout=_TIMEOUT)
            version = head["metadata"]["resourceVersion"] if head else ""
            if kind not in self._served or self._served[kind][0] != version:
                crd = self._client.get(path, timeout=_TIMEOUT) if head else None
                found = served_apis({kind: crd} if crd else {}, self._catalog, self._tables)
                self._served[kind] = (version, found)
        return ServedApis(
            {kind for _, each in self._served.values() for kind in each.old_only},
            {field for _, each in self._served.values() for field in each.pruned},
        )

    def _wake_on_changes(self, kind: Kind, selection: dict[str, str]) -> None:
        """Only a hint: the passes go on without it, and report whatever stands in their way."""
        query = {"watch": "true", "timeoutSeconds": str(_STREAM_SECONDS), **selection}
        timeout = (_TIMEOUT, _STREAM_SECONDS + _TIMEOUT)
        while not self._stopped.is_set():
            with suppress(Exception):
                path = path_of(kind)
                with self._client.open(
                    "GET", path, query=query, accept=METADATA, timeout=timeout
                ) as events:
                    for _ in events:
                        self.wake()
            self._stopped.wait(_REWATCH_PAUSE)


def _would_begin_to_matter(record: InstallRecord, stored: Json) -> bool:
    """Whether writes that do not depend on Keelhook's answer now would do so after a fill."""
    return not guards_in(stored) or (is_observing(stored) and not record.enforcement.observe)
