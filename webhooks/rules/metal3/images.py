"""What CAPM3 accepts of a machine's image, and baremetal-operator or Ironic then refuses."""

import re
from collections.abc import Iterator

from keelhook.objects.fields import Field
from keelhook.webhooks.model.faults import Fault, Mode
from keelhook.webhooks.model.rule import Context
from keelhook.webhooks.model.urls import url_problem
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.metal3.machines import Metal3MachineSpec, machine_rule

_URL = Field.at("image.url")
_CHECKSUM = Field.at("image.checksum")
_DOWNLOADABLE = re.compile(r"(?:https?|ftp|gopher|oci)://[^/?#]", re.IGNORECASE)
_HEXADECIMAL = re.compile(r"[0-9A-Fa-f]+")
_DIGITS_BY_TYPE = {"md5": 32, "sha256": 64, "sha512": 128}
_TYPE_BY_DIGITS = {digits: name for name, digits in _DIGITS_BY_TYPE.items()}


def image_can_be_downloaded(spec: Metal3MachineSpec, context: Context) -> Iterator[Fault]:
    """An image's URL should name a host, after `http://`, `https://`, `ftp://` or `oci://`.

    CAPM3 reads `images.example:6180/node.raw` as a URL with the scheme `images.example`. Recent
    releases of baremetal-operator then refuse the host that it is written to. They refuse
    `file://` too, which older ones pass on to Ironic.
    """
    url = spec.image.url if spec.image else ""
    # metal3-image reports what is no URL at all.
    if url and not _DOWNLOADABLE.match(url) and not url_problem(url):
        fix = 'begin it with "http://", "https://" or "oci://", and a host'
        yield Fault(_URL, f"baremetal-operator may refuse {quote(url)}; {fix}")


def checksum_fits_its_type(spec: Metal3MachineSpec, context: Context) -> Iterator[Fault]:
    """An image's checksum should be a URL, or a hexadecimal digest of its type's length.

    That is 32 digits for md5, 64 for sha256 and 128 for sha512. Ironic finds a mismatch only
    after the host has booted and downloaded the image.
    """
    image = spec.image
    if image is None or not image.checksum or "://" in image.checksum or not image.needs_checksum:
        return
    checksum, digits = image.checksum, len(image.checksum)
    if not _HEXADECIMAL.fullmatch(checksum):
        fix = 'give the hexadecimal digits alone, or begin a URL with "http://" or "https://"'
        yield Fault(_CHECKSUM, f"{quote(checksum)} is neither a digest nor a URL; {fix}")
        return
    actual, stated = _TYPE_BY_DIGITS.get(digits), image.checksum_type
    if stated in _DIGITS_BY_TYPE and stated != actual:
        fix = f"set checksumType to {quote(actual)}" if actual else "copy the whole digest"
        message = f"has {digits} digits, but {stated} gives {_DIGITS_BY_TYPE[stated]}; {fix}"
        yield Fault(_CHECKSUM, message, value=f"{stated} {checksum}")
    elif actual is None:
        message = f"has {digits} digits, but a digest has 32, 64 or 128; copy the whole digest"
        yield Fault(_CHECKSUM, message)


RULES = (
    machine_rule("metal3-image-scheme", check=image_can_be_downloaded, mode=Mode.WARN),
    machine_rule("metal3-checksum", check=checksum_fits_its_type, mode=Mode.WARN),
)
