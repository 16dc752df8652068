"""Keeps the caBundle of everything that calls these replicas equal to their bundle."""

import base64
import logging
from collections.abc import Callable, Collection, Iterator

from keelhook.app.cluster.client import CRD, JSON_PATCH, METADATA, ApiError, Client, path_of
from keelhook.certs.keyring import certificates_in
from keelhook.conversion import Registry, built_in_registry
from keelhook.manifests.kinds import REGISTRATION_KINDS, convertible_kinds
from keelhook.manifests.names import NAME, bundle_of
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json

_log = logging.getLogger(__name__)

_TIMEOUT = 10.0


class CaBundles:
    def __init__(
        self, client: Client, hosts: Collection[str], registry: Registry | None = None
    ) -> None:
        self._client = client
        self._hosts = hosts
        convertible = convertible_kinds(registry or built_in_registry())
        self._holders = [
            *(path_of(kind, NAME) for kind in REGISTRATION_KINDS),
            *(path_of(CRD, kind.crd_name) for kind in convertible),
        ]
        #: The resourceVersion and bundle at which each holder was last found in step.
        self._in_step: dict[str, tuple[str, bytes]] = {}

    def publish(self, bundle: bytes, is_current: Callable[[], bool]) -> bool:
        """True if nothing had to change. One holder's failure does not stop the others."""
        in_step = True
        failures = []
        for path in self._holders:
            try:
                in_step &= self._publish_to(path, bundle, is_current)
            except ApiError as error:
                if error.status == 0:
                    raise
                in_step = False
                if error.status != 409:
                    failures.append(str(error))
        if failures:
            raise UserError("; ".join(failures))
        return in_step

    def _publish_to(self, path: str, bundle: bytes, is_current: Callable[[], bool]) -> bool:
        # CRDs are large and rarely change.
        head = self._client.get(path, accept=METADATA, timeout=_TIMEOUT)
        if not head or self._in_step.get(path) == (head["metadata"]["resourceVersion"], bundle):
            return True
        holder = self._client.get(path, timeout=_TIMEOUT)
        if holder is None:
            return True
        version = holder["metadata"]["resourceVersion"]
        stale = [
            pointer
            for pointer, config in _client_configs(holder)
            if bundle_of(config) != bundle and calls_us(config, self._hosts, bundle)
        ]
        if not stale:
            self._in_step[path] = (version, bundle)
            return True
        # Asked after reading the holder, whose version the patch pins: so a slow replica can
        # never put an older bundle over a newer one.
        if is_current():
            value = base64.b64encode(bundle).decode()
            patch = [{"op": "add", "path": f"{at}/caBundle", "value": value} for at in stale]
            patch.append({"op": "replace", "path": "/metadata/resourceVersion", "value": version})
            self._client.request("PATCH", path, patch, content_type=JSON_PATCH, timeout=_TIMEOUT)
            _log.info("updated the caBundle of %s %s", holder["kind"], holder["metadata"]["name"])
        return False


def calls_us(config: Json, hosts: Collection[str], bundle: bytes) -> bool:
    """Whether a clientConfig leads to the server that has these names and this CA bundle."""
    if service := config.get("service"):
        return f"{service['name']}.{service['namespace']}.svc" in hosts
    # Many servers answer to `localhost`, so a URL is ours only if it trusts our authority.
    trusted = [each.public_key() for each in certificates_in(bundle_of(config))]
    return any(each.public_key() in trusted for each in certificates_in(bundle))


def _client_configs(holder: Json) -> Iterator[tuple[str, Json]]:
    for index, webhook in enumerate(holder.get("webhooks", [])):
        yield f"/webhooks/{index}/clientConfig", webhook["clientConfig"]
    if converter := holder.get("spec", {}).get("conversion", {}).get("webhook"):
        yield "/spec/conversion/webhook/clientConfig", converter["clientConfig"]
