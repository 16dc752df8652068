"""The server's TLS context, kept fresh without a restart."""

import logging
import os
import ssl
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from keelhook.app.tls.folder_store import FolderStore
from keelhook.certs.issue import canonical_host, hosts_of
from keelhook.certs.keeper import Keeper, Store
from keelhook.certs.keyring import BUNDLE, CERTIFICATE, KEY, certificates_in, pem, vouches
from keelhook.objects.errors import UserError

if TYPE_CHECKING:
    from keelhook.app.cluster.client import Client
    from keelhook.conversion import Registry

_log = logging.getLogger(__name__)


class Certificates:
    def __init__(
        self, store: Store, keeper: Keeper | None, client_ca: Path | None, hosts: Sequence[str] = ()
    ) -> None:
        """Without a `keeper`, someone else issues the certificate, and it is only reloaded."""
        #: The last bundle of CAs that vouched for the certificate.
        self.bundle = b""
        #: A Secret's store updates the callers' caBundles, and so does cert-manager.
        self.needs_publisher = keeper is not None and isinstance(store, FolderStore)
        self._source, self._keeper = str(store), keeper
        self._read = keeper.renew if keeper else store.read
        self._client_ca = client_ca
        self._loaded: tuple[bytes, bytes, bytes | None] | None = None
        self._complaints: dict[str, str] = {}

        self._reload()
        #: The names that this server answers to: those it was given, then its certificate's.
        self.hosts = [*hosts, *sorted(self._certified_hosts)]
        self._try_publishing()
        self.context = self._current
        self.context.sni_callback = self._swap

    def expires_at(self) -> datetime:
        return self._expiry

    def refresh(self) -> None:
        """Renews, reloads and publishes. On any failure the last good certificate stays."""
        # A bundle that came with an unusable certificate may not cover the one still served.
        if self._attempt("keeping the last good certificate", self._reload):
            self._try_publishing()

    def _try_publishing(self) -> None:
        if self._keeper:
            self._attempt("cannot keep the caBundles in step", self._keeper.publish)

    def _attempt(self, consequence: str, step: Callable[[], None]) -> bool:
        try:
            step()
        except Exception as error:  # The thread that calls this must outlive any fault.
            if self._complaints.get(consequence) != str(error):
                _log.warning("%s: %s", consequence, error)
            self._complaints[consequence] = str(error)
            return False
        self._complaints.pop(consequence, None)
        return True

    def _swap(self, connection: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
        connection.context = self._current

    def _reload(self) -> None:
        files = self._read()
        if missing := [name for name in (CERTIFICATE, KEY) if name not in files]:
            raise UserError(f"{self._source} holds no {' and no '.join(missing)}")
        wanted = (files[CERTIFICATE], files[KEY], self._read_client_ca())
        if wanted != self._loaded:
            self._load(wanted)
        if vouches(files.get(BUNDLE, b""), files[CERTIFICATE]):
            self.bundle = files[BUNDLE]

    def _load(self, wanted: tuple[bytes, bytes, bytes | None]) -> None:
        chain = certificates_in(wanted[0])
        if not chain:
            raise UserError(f"{CERTIFICATE} in {self._source} is not a PEM certificate")
        self._current: ssl.SSLContext = self._build(*wanted)
        self._expiry: datetime = chain[0].not_valid_after_utc
        self._certified_hosts: frozenset[str] = hosts_of(chain[0])
        self._loaded = wanted
        _log.info("serving the certificate in %s, valid until %s", self._source, self._expiry)

    def _read_client_ca(self) -> bytes | None:
        return read_authorities(self._client_ca) if self._client_ca else None

    def _build(self, certificate: bytes, key: bytes, client_ca: bytes | None) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        # The API server offers h2 to loopback addresses, which uvicorn does not speak.
        context.set_alpn_protocols(["http/1.1"])
        with _private_file(certificate + b"\n" + key) as path:
            try:
                # The empty password keeps OpenSSL from prompting for an encrypted key.
                context.load_cert_chain(path, password="")
            except ssl.SSLError as error:
                raise UserError(
                    f"{KEY} in {self._source} is not the unencrypted PEM key of its {CERTIFICATE}"
                ) from error
        if client_ca:
            # Optional, since the kubelet and Prometheus have no certificate.
            context.verify_mode = ssl.CERT_OPTIONAL
            context.load_verify_locations(cadata=client_ca.decode())
        return context


def open_certificates(
    *,
    folder: Path | None,
    hosts: Sequence[str],
    client: "Client | None",
    secret: str | None,
    reload_only: bool,
    client_ca: Path | None,
    registry: "Registry | None" = None,
) -> Certificates:
    """Serves from `secret` (NAMESPACE/NAME) if given, else from `folder`."""
    store: Store
    if secret and reload_only:
        raise UserError("--cert-manager reloads --cert-dir; leave out --cert-secret")
    if secret:
        if client is None:
            raise UserError("--cert-secret needs a cluster; add --kubeconfig")
        # Imported here, since it brings in the cluster client, which slows the start.
        from keelhook.app.tls.secret_store import SecretStore

        store = SecretStore(client, secret, _names(hosts), registry)
    elif folder is None:
        raise UserError("nowhere to keep a certificate; give --cert-dir or --cert-secret")
    else:
        store = FolderStore(folder)
    keeper = None if reload_only else Keeper(store, _names(hosts), lambda: datetime.now(UTC))
    return Certificates(store, keeper, client_ca, hosts)


def read_authorities(path: Path) -> bytes:
    """The certificates of a PEM file, and nothing else of it: it may hold a key as well."""
    try:
        certificates = certificates_in(path.read_bytes())
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    if not certificates:
        raise UserError(f"{path} holds no PEM certificate")
    return pem(certificates)


def _names(hosts: Sequence[str]) -> frozenset[str]:
    try:
        return frozenset(map(canonical_host, hosts))
    except ValueError as error:
        raise UserError(f"cannot issue a certificate: {error}") from error


@contextmanager
def _private_file(content: bytes) -> Iterator[str]:
    """The ssl module reads keys only from paths. A key in memory never reaches a disk."""
    if hasattr(os, "memfd_create"):
        with os.fdopen(os.memfd_create("keelhook-key"), "wb", buffering=0) as memory:
            memory.write(content)
            yield f"/proc/self/fd/{memory.fileno()}"
    else:
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(content)
            yield file.name
