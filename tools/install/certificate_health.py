"""Whether the served certificate is trusted, and how long it and its CA last."""

import contextlib
import ssl
from collections.abc import Iterator
from datetime import datetime
from urllib.parse import urlsplit

from cryptography import x509

from keelhook.app.cluster.client import ApiError, Client, path_of
from keelhook.app.tls.secret_store import secret_files
from keelhook.certs.issue import issued_here
from keelhook.certs.keyring import BUNDLE, CERTIFICATE, certificates_in, signed_by_any
from keelhook.manifests.kinds import SECRET
from keelhook.manifests.names import (
    ServerEndpoint,
    bundle_of,
)
from keelhook.objects.paths import Json
from keelhook.tools.install.diagnosis import Diagnosis, Level
from keelhook.tools.install.remedies import Remedies


class CertificateCheckup:
    def __init__(self, client: Client, endpoint: ServerEndpoint, now: datetime) -> None:
        self._endpoint = endpoint
        self._now = now
        self._leaf, self._authorities = _certificates(client, endpoint)

    def expiry(self, remedies: Remedies) -> Iterator[Diagnosis]:
        see_log = remedies.see_log
        if self._leaf is None:
            yield Diagnosis(Level.WARNING, "the certificate cannot be read from here", see_log)
        else:
            remedy = f"renewal has failed, or the certificate is not Keelhook's; {see_log}"
            yield self._lifetime("the certificate", self._leaf, remedy)
        if trusted := certificates_in(self._endpoint.ca_bundle):
            newest = max(trusted, key=lambda each: each.not_valid_after_utc)
            yield self._lifetime("the CA", newest, f"the next is not registered; {see_log}")

    def is_stale(self, config: Json) -> bool:
        trusted = certificates_in(bundle_of(config))
        if self._leaf is None:
            return bundle_of(config) != self._endpoint.ca_bundle
        if not set(self._authorities) <= set(trusted):
            return True
        # A chain through an intermediate cannot be judged here; then the probe's bundle is.
        if self._leaf in trusted or signed_by_any(self._leaf, trusted):
            return False
        return issued_here(self._leaf) or bundle_of(config) != self._endpoint.ca_bundle

    def _lifetime(self, name: str, certificate: x509.Certificate, remedy: str) -> Diagnosis:
        end = certificate.not_valid_after_utc
        if end < self._now:
            return Diagnosis(Level.PROBLEM, f"{name} expired on {end:%Y-%m-%d}", remedy)
        message = f"{name} expires on {end:%Y-%m-%d}, in {(end - self._now).days} days"
        # Keelhook and cert-manager both renew long before the last sixth.
        if end - self._now < (end - certificate.not_valid_before_utc) / 6:
            return Diagnosis(Level.PROBLEM, message, remedy)
        return Diagnosis(Level.OK, message)


def _certificates(
    client: Client, endpoint: ServerEndpoint
) -> tuple[x509.Certificate | None, list[x509.Certificate]]:
    """The serving certificate and its authorities, as far as they can be read from here."""
    served = bundle = b""
    if endpoint.url:
        url = urlsplit(endpoint.url)
        with contextlib.suppress(OSError):
            address = (url.hostname or "", url.port or 443)
            served = ssl.get_server_certificate(address, timeout=3).encode()
    else:
        with contextlib.suppress(ApiError):
            files = secret_files(client.get(path_of(SECRET, endpoint.secret, endpoint.namespace)))
            served, bundle = files.get(CERTIFICATE, b""), files.get(BUNDLE, b"")
    return next(iter(certificates_in(served)), None), certificates_in(bundle)
