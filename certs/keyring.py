"""What is stored, as the files of a folder or the keys of a Secret."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes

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
    """None unless all of it is Keelhook's own work, and undamaged."""
    if is_blank(files):
        return Keyring()
    bundle = certificates_in(files.get(BUNDLE, b""))
    served = certificates_in(files.get(CERTIFICATE, b""))
    if not (in_our_format(files) and bundle and all(map(issued_here, (*bundle, *served)))):
        return None
    certified_by = {AUTHORITY_KEY: bundle, SUCCESSOR_KEY: bundle, KEY: served}
    pairs = {name: pair_of(files[name], certified_by[name]) for name in certified_by.keys() & files}
    if None in pairs.values():
        return None
    if CERTIFICATE in files and not (KEY in pairs and signed_by_any(served[0], bundle)):
        return None
    return Keyring(
        tuple(bundle), pairs.get(AUTHORITY_KEY), pairs.get(SUCCESSOR_KEY), pairs.get(KEY)
    )


def is_blank(files: Files) -> bool:
    """Nothing is there, or only what Keelhook keeps beside its certificates."""
    return not files or (in_our_format(files) and not files.keys() & {BUNDLE, CERTIFICATE, KEY})


def pem(certificates: Iterable[x509.Certificate]) -> bytes:
    return b"".join(each.public_bytes(serialization.Encoding.PEM) for each in certificates)


def certificates_in(data: bytes) -> list[x509.Certificate]:
    """What cannot be read holds none."""
    try:
        return x509.load_pem_x509_certificates(data)
    except (ValueError, x509.InvalidVersion):
        return []


def signed_by_any(certificate: x509.Certificate, authorities: Iterable[x509.Certificate]) -> bool:
    for authority in authorities:
        try:
            certificate.verify_directly_issued_by(authority)
        except (ValueError, TypeError, InvalidSignature):
            continue
        return True
    return False


def vouches(bundle: bytes, chain: bytes) -> bool:
    """Whether a caller who trusts `bundle` accepts the certificate that `chain` starts with."""
    trusted = certificates_in(bundle)
    return any(each in trusted or signed_by_any(each, trusted) for each in certificates_in(chain))


def in_our_format(files: Files) -> bool:
    return files.get(FORMAT, b"").strip() == FORMAT_VERSION


def key_in(data: bytes) -> PrivateKeyTypes | None:
    try:
        return serialization.load_pem_private_key(data, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None


def pair_of(key_pem: bytes, certificates: Iterable[x509.Certificate]) -> Pair | None:
    """The key with the first of the certificates that it fits."""
    key = key_in(key_pem)
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        return None
    fitting = (each for each in certificates if each.public_key() == key.public_key())
    return next((Pair(certificate, key) for certificate in fitting), None)
