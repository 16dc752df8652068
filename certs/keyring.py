"""What is stored, as the files of a folder or the keys of a Secret."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from keelhook.certs.issue import Pair, issued_here

Files = Mapping[str, bytes]

CERTIFICATE = "tls.crt"
KEY = "tls.key"
BUNDLE = "ca.crt"
AUTHORITY_KEY = "ca.key"
SUCCESSOR_KEY = "next-ca.key"
FORMAT = "keelhook-format"
FILE_NAMES = (FORMAT, AUTHORITY_KEY, SUCCESSOR_KEY, BUNDLE, KEY, CERTIFICATE)

FORMAT_VERSION = b"1"


@dataclass(frozen=True)
class Keyring:
    #: Every authority that callers should trust.
    bundle: tuple[x509.Certificate, ...] = ()
    authority: Pair | None = None
    #: In the bundle, but signing nothing until every caller trusts it.
    successor: Pair | None = None
    leaf: Pair | None = None

    def files(self) -> Files:
        files = {FORMAT: FORMAT_VERSION + b"\n", BUNDLE: pem(self.bundle)}
        keys = {AUTHORITY_KEY: self.authority, SUCCESSOR_KEY: self.successor, KEY: self.leaf}
        for name, pair in keys.items():
            if pair:
                files[name] = pair.key.private_bytes(
                    serialization.Encoding.PEM,
                    serialization.PrivateFormat.PKCS8,
                    serialization.NoEncryption(),
                )
        if self.leaf:
            files[CERTIFICATE] = pem([self.leaf.certificate])
        return files


def read_keyring(files: Files) -> Keyring | None:
    """None unless all of it is Keelhook's own work, which alone may be replaced.

    A key that fits no certificate is someone else's too: theirs may be about to follow.
    """
    if is_blank(files):
        return Keyring()
    if not _in_our_format(files):
        return None
    try:
        bundle = tuple(x509.load_pem_x509_certificates(files.get(BUNDLE, b"")))
        served = x509.load_pem_x509_certificates(files[CERTIFICATE]) if CERTIFICATE in files else []
        keyring = Keyring(
            bundle,
            authority=_pair(files.get(AUTHORITY_KEY), bundle),
            successor=_pair(files.get(SUCCESSOR_KEY), bundle),
            leaf=_pair(files.get(KEY), served),
        )
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
    whole = not served or (keyring.leaf is not None and signed_by_any(served[0], bundle))
    return keyring if whole and all(map(issued_here, (*bundle, *served))) else None


def is_blank(files: Files) -> bool:
    """Nothing is there, or only what Keelhook keeps beside its certificates."""
    return not files or (_in_our_format(files) and not files.keys() & {BUNDLE, CERTIFICATE, KEY})


def pem(certificates: Iterable[x509.Certificate]) -> bytes:
    return b"".join(each.public_bytes(serialization.Encoding.PEM) for each in certificates)


def certificates_in(data: bytes) -> list[x509.Certificate]:
    """What cannot be read holds none."""
    try:
        return x509.load_pem_x509_certificates(data)
    except ValueError:
        return []


def signed_by_any(certificate: x509.Certificate, authorities: Iterable[x509.Certificate]) -> bool:
    for authority in authorities:
        try:
            certificate.verify_directly_issued_by(authority)
        except (ValueError, TypeError, InvalidSignature):
            continue
        return True
    return False


def _in_our_format(files: Files) -> bool:
    return files.get(FORMAT, b"").strip() == FORMAT_VERSION


def _pair(key_pem: bytes | None, certificates: Iterable[x509.Certificate]) -> Pair | None:
    if key_pem is None:
        return None
    key = serialization.load_pem_private_key(key_pem, password=None)
    for certificate in certificates:
        if isinstance(key, ec.EllipticCurvePrivateKey) and (
            certificate.public_key() == key.public_key()
        ):
            return Pair(certificate, key)
    raise ValueError("the key fits no certificate")
