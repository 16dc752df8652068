"""How deep and how large an object may be, so that judging it has a bounded cost."""

from collections.abc import Iterator
from typing import Any

from keelhook.objects import deep_json
from keelhook.objects.fields import METADATA, Field, map_at
from keelhook.objects.paths import Json
from keelhook.webhooks.model.faults import Fault, Reason
from keelhook.webhooks.model.rule import Request

#: The object itself is the first level, as in a file.
MOST_LEVELS = 100
#: For each top-level field. Only an object of about a megabyte comes near it.
MOST_VALUES = 100_000

_MANAGED_FIELDS = METADATA / "managedFields"
_FINALIZERS = METADATA / "finalizers"
#: managedFields mirror the object's fields, this many levels further down.
_MIRROR_LEVELS = 8

_TOO_DEEP = f"is nested more than {MOST_LEVELS} levels deep; flatten it, or store it as a string"
_TOO_LARGE = f"holds more than {MOST_VALUES:,} values; remove some, or split the object"


def past_limits(request: Request) -> Iterator[Fault]:
    """An object that is already past a limit can still be edited, and so be mended or deleted."""
    found = [*_excesses(request.object)]
    already = set(_excesses(request.old)) if found and request.old else set()
    for where, message in found:
        excuse = ""
        if (where, message) in already:
            excuse = "it was already so"
        elif where == _MANAGED_FIELDS and _removes_a_finalizer(request):
            excuse = "this write removes a finalizer"
        yield Fault(where, message, Reason.TOO_MANY, value=True, excuse=excuse)


def _excesses(obj: Json) -> Iterator[tuple[Field, str]]:
    metadata = dict(map_at(METADATA, obj))
    # The API server writes these, and no rule reads them, so their number does not count.
    if deep_json.is_deeper(metadata.pop("managedFields", None), MOST_LEVELS + _MIRROR_LEVELS):
        yield _MANAGED_FIELDS, _TOO_DEEP
    for key, value in {**obj, "metadata": metadata}.items():
        if message := _excess(value):
            yield Field((key,)), message


def _excess(value: Any) -> str:
    values = 0
    for depth, level in enumerate(deep_json.levels(value), 2):
        values += sum(map(len, level))
        if depth > MOST_LEVELS:
            return _TOO_DEEP
        if values > MOST_VALUES:
            return _TOO_LARGE
    return ""


def _removes_a_finalizer(request: Request) -> bool:
    before, after = (_FINALIZERS.read(obj) or [] for obj in (request.old, request.object))
    return isinstance(before, list) and isinstance(after, list) and len(after) < len(before)
