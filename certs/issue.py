"""Makes certificate authorities and serving certificates."""

import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

AUTHORITY_LIFETIME = timedelta(days=3650)
LEAF_LIFETIME = timedelta(days=90)
# The API server's clock may be behind ours.
BACKDATE = timedelta(hours=1)

_ORGANIZATION = x509.NameAttribute(NameOID.ORGANIZATION_NAME, "keelhook.io")


@dataclass(frozen=True)
class Pair:
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey


def issue_authority(now: datetime, key: ec.EllipticCurvePrivateKey | None = None) -> Pair:
    """Given an authority's `key`, this is the same authority with new dates."""
    key = key or ec.generate_private_key(ec.SECP256R1())
    # Two authorities share a bundle during a rotation, and clients look them up by name.
    fingerprint = x509.SubjectKeyIdentifier.from_public_key(key.public_key()).digest.hex()
    name = _name(f"Keelhook CA {fingerprint[:12]}")
    certificate = (
        _builder(name, key, now, now + AUTHORITY_LIFETIME, signs_certificates=True)
        .issuer_name(name)
        .sign(key, hashes.SHA256())
    )
    return Pair(certificate, key)


def issue_leaf(authority: Pair, hosts: Iterable[str], now: datetime) -> Pair:
    key = ec.generate_private_key(ec.SECP256R1())
    # Capped, so that the leaf's expiry is the only one to monitor.
    expiry = min(now + LEAF_LIFETIME, authority.certificate.not_valid_after_utc)
    names = x509.SubjectAlternativeName(map(_alternative_name, sorted(hosts)))
    signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.key.public_key())
    certificate = (
        _builder(_name("Keelhook"), key, now, expiry, signs_certificates=False)
        .issuer_name(authority.certificate.subject)
        .add_extension(names, critical=False)
        .add_extension(signer, critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(authority.key, hashes.SHA256())
    )
    return Pair(certificate, key)


def issued_here(certificate: x509.Certificate) -> bool:
    return _ORGANIZATION in list(certificate.issuer)


def issued_at(certificate: x509.Certificate) -> datetime:
    return certificate.not_valid_before_utc + BACKDATE


def hosts_of(certificate: x509.Certificate) -> frozenset[str]:
    return frozenset(
        str(name.value)
        for extension in certificate.extensions
        if isinstance(extension.value, x509.SubjectAlternativeName)
        for name in extension.value
    )


def canonical_host(host: str) -> str:
    """The host as `hosts_of` spells it. Raises ValueError for what cannot be a host."""
    try:
        return str(ipaddress.ip_address(host.strip("[]")))
    except ValueError:
        if not host or any(character in host for character in "/: "):
            raise ValueError(f'"{host}" is neither a host name nor an address') from None
        return host.encode("idna").decode().lower()


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _name(common_name: str) -> x509.Name:
    return x509.Name([_ORGANIZATION, x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _builder(
    subject: x509.Name,
    key: ec.EllipticCurvePrivateKey,
    now: datetime,
    expiry: datetime,
    *,
    signs_certificates: bool,
) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=signs_certificates,
        crl_sign=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    constraints = x509.BasicConstraints(signs_certificates, 0 if signs_certificates else None)
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - BACKDATE)
        .not_valid_after(expiry)
        .add_extension(constraints, critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )
