"""Writes one configuration's webhooks. The replicas do that, and `install` does it for a URL."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from keelhook.app.cluster.client import FIELD_MANAGER, Client, path_of
from keelhook.app.registrations.merging import disowned, merged
from keelhook.certs.keyring import certificates_in
from keelhook.manifests.kinds import kind_of
from keelhook.manifests.names import NAME, ServerEndpoint
from keelhook.manifests.records import FillRecord, InstallRecord, digest_of
from keelhook.manifests.registrations import (
    API_VERSION,
    MUTATING,
    VALIDATING,
    Enforcement,
    addressed,
    guarding_webhooks,
    new_suffix,
    suffix_of,
)
from keelhook.manifests.served_apis import ServedApis
from keelhook.objects.paths import Json
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings

VERSION = version("keelhook")
#: Mutators come first, so that no rule judges an object that lacks its defaults.
FILL_ORDER = (MUTATING, VALIDATING)

_TIMEOUT = 10.0


@dataclass(frozen=True, kw_only=True)
class Filling:
    """All that the webhooks are derived from."""

    record: InstallRecord
    endpoint: ServerEndpoint
    catalog: Catalog
    settings: Settings
    served: ServedApis

    @cached_property
    def catalog_digest(self) -> str:
        """The same for all replicas of one version that have the same rules and extra kinds."""
        plain = (self.catalog, self.settings, Enforcement(), ServedApis())
        webhooks = [guarding_webhooks(kind, *plain) for kind in FILL_ORDER]
        return digest_of([VERSION, sorted(self.catalog.by_id), webhooks])

    def guards(self, kind: str) -> list[Json]:
        return self._guards[kind]

    @cached_property
    def _guards(self) -> dict[str, list[Json]]:
        facts = (self.catalog, self.settings, self.record.enforcement, self.served)
        return {kind: guarding_webhooks(kind, *facts) for kind in FILL_ORDER}

    def webhooks(self, stored: Json, *, probe_only: bool = False) -> list[Json]:
        """What the stored configuration should hold."""
        kind, enforcement = stored["kind"], self.record.enforcement
        suffix = suffix_of(stored) or new_suffix()
        guards, path = self.guards(kind), enforcement.path(kind, suffix)
        wanted = guards and addressed(
            [] if probe_only else guards,
            self.endpoint,
            path,
            name=kind,
            fails_open=enforcement.observe,
        )
        last = FillRecord.on(stored)
        former = [last.namespace_selector if last else None, self.record.replaced_selector]
        return merged(stored, wanted, former)

    def fill(
        self,
        client: Client,
        stored: Json,
        *,
        probe_only: bool = False,
        by_install: bool = False,
    ) -> Json:
        """The configuration afterwards. It fails with a conflict if `stored` is out of date."""
        webhooks = self.webhooks(stored, probe_only=probe_only)
        done = FillRecord(
            keelhook=VERSION,
            catalog=self.catalog_digest,
            install=None if probe_only else self.record.digest,
            namespace_selector=self.record.namespace_selector,
            by_install=by_install or None,
        )
        if _by_name(webhooks) != _by_name(stored.get("webhooks", [])):
            stored = patch(client, stored, {"annotations": done.annotations()}, webhooks=webhooks)
        elif FillRecord.on(stored) != done:
            stored = patch(client, stored, {"annotations": done.annotations()})
        # A write of its own, since whoever changes a field comes to own it.
        if managed := disowned(stored):
            stored = patch(client, stored, {"managedFields": managed})
        return stored


def registration_path(kind: str) -> str:
    return path_of(kind_of(API_VERSION, kind), NAME)


def patch(client: Client, stored: Json, metadata: Json, **fields: object) -> Json:
    """A merge patch, which never creates, of exactly the version that was read."""
    pinned = metadata | {"resourceVersion": stored["metadata"]["resourceVersion"]}
    return client.request(
        "PATCH",
        registration_path(stored["kind"]),
        {"metadata": pinned, **fields},
        query={"fieldManager": FIELD_MANAGER},
        content_type="application/merge-patch+json",
        timeout=_TIMEOUT,
    )


def authorities_in(bundle: bytes) -> list[str]:
    """A fingerprint of each CA's key, which outlasts a new certificate for that key."""
    keys = (
        each.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        for each in certificates_in(bundle)
    )
    return [hashlib.sha256(key).hexdigest()[:32] for key in keys]


def _by_name(webhooks: list[Json]) -> dict[str, Json]:
    """Their order is no reason to write, or a manager that sorts them would start a fight."""
    return {webhook["name"]: webhook for webhook in webhooks}
