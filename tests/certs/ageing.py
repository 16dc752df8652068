"""Makes stored certificates look older, keys and names unchanged."""

from dataclasses import replace
from datetime import timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes

from keelhook.certs.issue import Pair


def _backdated(pair, signer, days):
    old, shift = pair.certificate, timedelta(days=days)
    builder = x509.CertificateBuilder(
        issuer_name=old.issuer,
        subject_name=old.subject,
        public_key=old.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=old.not_valid_before_utc - shift,
        not_valid_after=old.not_valid_after_utc - shift,
        extensions=list(old.extensions),
    )
    return Pair(builder.sign(signer.key, hashes.SHA256()), pair.key)


def with_older_leaf(keyring, days):
    return replace(keyring, leaf=_backdated(keyring.leaf, keyring.authority, days))


def with_older_authority(keyring, days):
    authority = _backdated(keyring.authority, keyring.authority, days)
    return replace(keyring, authority=authority, bundle=(authority.certificate,))
