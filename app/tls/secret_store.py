"""Certificates kept in a Secret that replicas share."""

import base64
import logging
from collections.abc import Callable, Set

from keelhook.app.cluster.client import ApiError, Client, path_of
from keelhook.app.tls.ca_bundles import CaBundles
from keelhook.certs.keyring import BUNDLE, FILE_NAMES, Files
from keelhook.conversion import Registry
from keelhook.manifests.kinds import SECRET
from keelhook.manifests.names import named
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json

_log = logging.getLogger(__name__)

_ATTEMPTS = 5


class SecretStore:
    def __init__(
        self, client: Client, secret: str, hosts: Set[str], registry: Registry | None = None
    ) -> None:
        self._namespace, _, self._name = secret.partition("/")
        if not self._namespace or not self._name or "/" in self._name:
            raise UserError(f'--cert-secret takes NAMESPACE/NAME, not "{secret}"')
        self._client = client
        self._path = path_of(SECRET, self._name, self._namespace)
        self._bundles = CaBundles(client, hosts, registry)

    def __str__(self) -> str:
        return f"the Secret {self._namespace}/{self._name}"

    def read(self) -> Files:
        return secret_files(self._client.get(self._path))

    def update(self, change: Callable[[Files], Files]) -> Files:
        for _ in range(_ATTEMPTS):
            try:
                return self._update_once(change)
            except ApiError as error:
                # On a conflict another replica won, and its certificates are as good as ours.
                if error.status != 409:
                    raise UserError(f"cannot use {self}: {error}") from error
        raise UserError(f"{self} keeps changing; something else is writing to it")

    def publish(self, bundle: bytes) -> bool:
        return self._bundles.publish(bundle, lambda: self.read().get(BUNDLE) == bundle)

    def _update_once(self, change: Callable[[Files], Files]) -> Files:
        secret = self._client.get(self._path)
        stored = secret_files(secret)
        files = change(stored)
        if files == stored:
            return files
        if secret is None:
            empty = named("v1", "Secret", self._name, self._namespace)
            secret = self._client.apply(self._path, empty)
            if filled_meanwhile := secret_files(secret):
                return filled_meanwhile
        data = secret.get("data", {})
        others = {name: value for name, value in data.items() if name not in FILE_NAMES}
        ours = {name: base64.b64encode(value).decode() for name, value in files.items()}
        self._client.request("PUT", self._path, secret | {"data": others | ours})
        _log.info("stored new certificates in %s", self)
        return files


def secret_files(secret: Json | None) -> Files:
    data = (secret or {}).get("data", {})
    # A Secret of type kubernetes.io/tls cannot be made without its keys, so they start empty.
    return {name: base64.b64decode(data[name]) for name in FILE_NAMES if data.get(name)}
