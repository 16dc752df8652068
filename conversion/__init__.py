"""Object in one version to object in the other. `tables.py` says what differs between them."""

from keelhook.conversion.converter import (
    GROUP,
    KINDS,
    V1BETA1,
    V1BETA2,
    Converted,
    Kept,
    added_paths,
    convert,
    foreign_fields,
    rename_path,
)
from keelhook.conversion.notes import is_incomplete, is_note

__all__ = [
    "GROUP",
    "KINDS",
    "V1BETA1",
    "V1BETA2",
    "Converted",
    "Kept",
    "added_paths",
    "convert",
    "foreign_fields",
    "is_incomplete",
    "is_note",
    "rename_path",
]
