"""Where certificates are kept: a folder, or a Secret that replicas share."""

import base64
import fcntl
import logging
import os
from collections.abc import Callable, Set
from datetime import UTC, datetime, timedelta
from pathlib import Path

from keelhook.app.cluster.client import ApiError, Client, path_of
from keelhook.app.errors import UserError
from keelhook.app.tls.ca_bundles import CaBundles
from keelhook.certs.keyring import BUNDLE, CERTIFICATE, FILE_NAMES, Files, certificates_in
from keelhook.manifests.names import named
from keelhook.webhooks.fields import Json
from keelhook.webhooks.kinds import Kind

_log = logging.getLogger(__name__)

SECRET = Kind("", "Secret", "secrets", ("v1",))

# Nobody tells a folder who has read its bundle, so a successor waits as long as it safely can.
_LAST_CALL = timedelta(days=20)
_ATTEMPTS = 5


class FolderStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __str__(self) -> str:
        return str(self._folder)

    def read(self) -> Files:
        paths = [self._folder / name for name in FILE_NAMES]
        try:
            return {path.name: path.read_bytes() for path in paths if path.exists()}
        except OSError as error:
            raise UserError(f"cannot read {error.filename}: {error.strerror}") from error

    def update(self, change: Callable[[Files], Files]) -> Files:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            lock = os.open(self._folder, os.O_RDONLY)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
                stored = self.read()
                files = change(stored)
                self._write(stored, files)
            finally:
                os.close(lock)
        except OSError as error:
            raise UserError(f"cannot keep certificates in {self}: {error.strerror}") from error
        return files

    def publish(self, bundle: bytes) -> bool:
        # Only a leaf that its authority can no longer renew gets this close to its end.
        soon = datetime.now(UTC) + _LAST_CALL
        served = certificates_in(self.read().get(CERTIFICATE, b""))
        return any(leaf.not_valid_after_utc < soon for leaf in served)

    def _write(self, stored: Files, files: Files) -> None:
        changed = [name for name in FILE_NAMES if name in files and files[name] != stored.get(name)]
        # All is written before any is renamed, so that a full disk leaves the old set whole.
        for name in changed:
            draft = self._folder / f".{name}.new"
            draft.unlink(missing_ok=True)
            draft.touch(0o600 if name.endswith(".key") else 0o644, exist_ok=False)
            draft.write_bytes(files[name])
        for name in changed:
            (self._folder / f".{name}.new").replace(self._folder / name)
        for name in stored.keys() - files.keys():
            (self._folder / name).unlink()


class SecretStore:
    def __init__(self, client: Client, secret: str, hosts: Set[str]) -> None:
        self._namespace, _, self._name = secret.partition("/")
        if not self._namespace or not self._name or "/" in self._name:
            raise UserError(f'--cert-secret takes NAMESPACE/NAME, not "{secret}"')
        self._client = client
        self._path = path_of(SECRET, self._name, self._namespace)
        self._bundles = CaBundles(client, hosts)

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
        empty = named("v1", "Secret", self._name, self._namespace)
        secret = self._client.get(self._path) or self._client.apply(self._path, empty)
        stored = secret_files(secret)
        files = change(stored)
        if files != stored:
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
