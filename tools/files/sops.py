"""Tells a document that SOPS has encrypted."""

import re
from typing import Any

from keelhook.objects.documents.document import Document
from keelhook.objects.paths import read

METADATA_KEY = "sops"
_CIPHERTEXT = re.compile(r"ENC\[AES256_GCM,data:[^,]*+,iv:[^,]*+,tag:[^,]*+,type:\w++\]")


def is_encrypted(document: Document) -> bool:
    metadata = read(document.value, (METADATA_KEY,))
    return isinstance(metadata, dict) and "mac" in metadata


def hides_its_kind(document: Document) -> bool:
    """SOPS encrypts every value, unless it is told which."""
    return any(is_ciphertext(document.value.get(key)) for key in ("apiVersion", "kind"))


def is_ciphertext(value: Any) -> bool:
    return isinstance(value, str) and _CIPHERTEXT.fullmatch(value) is not None
