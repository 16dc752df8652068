"""Upstream's conversion-data annotation, so that exports survive a change of converter."""

from collections.abc import Iterable
from typing import Any

from keelhook.conversion import notes
from keelhook.conversion.shapes import Shape
from keelhook.objects.paths import Json, Names, put, read

#: Upstream ignores this unknown field. Its value is the version of what we write.
_MARK = "keelhook.io/format"


def parse(annotation: Any, *, also_ours: bool) -> Json | None:
    """The object that upstream left. Our own copy is of use only where there are no finer notes."""
    saved = notes.decode(annotation) if annotation else None
    return saved if isinstance(saved, dict) and (also_ours or _MARK not in saved) else None


def annotation_for(obj: Json, paths: Iterable[tuple[Names, Shape]]) -> notes.Notes:
    """The parts of a v1beta2 object that upstream would restore, if it has any."""
    saved: Json = {}
    for path, fits in paths:
        value = read(obj, path)
        # A wrong type here would make upstream fail the whole conversion.
        if value is not None and fits(value):
            put(saved, path, value)
    if not saved:
        return {}
    saved["apiVersion"], saved["kind"], saved[_MARK] = obj["apiVersion"], obj["kind"], 1
    try:
        return {notes.UPSTREAM: notes.encode(saved)}
    except (TypeError, ValueError, RecursionError):
        return {}
