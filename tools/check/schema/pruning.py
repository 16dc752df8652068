"""What the API server makes of an object before it validates it."""

from typing import Any

from keelhook.objects.fields import Field
from keelhook.objects.paths import Json, Path
from keelhook.tools.check.schema.nodes import declared_fields
from keelhook.webhooks.model.faults import Fault, Reason
from keelhook.webhooks.model.metadata import KEEPS_UNKNOWN
from keelhook.webhooks.model.wording import nearest, quote

_TYPES: dict[type, str] = {dict: "object", list: "array"}
_REMOVE = "remove it, or check its indentation"


def pruned_and_defaulted(obj: Json, schema: Json) -> tuple[Json, list[Fault]]:
    """A copy without unknown fields and nulls, and with defaults; and the unknown fields."""
    unknown: list[Fault] = []
    return _copy(obj, schema, (), unknown), unknown


def _copy(value: Any, schema: Json, path: Path, unknown: list[Fault]) -> Any:
    if value is None and not schema.get("nullable"):
        value = schema.get("default")
    if type(value) not in _TYPES:
        return value
    wanted = "a scalar" if schema.get("x-kubernetes-int-or-string") else schema.get("type")
    # A wrong type is left for validation to report, which a status may never reach.
    if wanted not in (None, _TYPES[type(value)]) and path[:1] != ("status",):
        return value
    if isinstance(value, dict):
        return _mapping(value, schema, path, unknown)
    each = schema.get("items", {})
    if schema.get(KEEPS_UNKNOWN):
        each = each | {KEEPS_UNKNOWN: True}
    return [_copy(item, each, (*path, index), unknown) for index, item in enumerate(value)]


def _mapping(mapping: Json, schema: Json, path: Path, unknown: list[Fault]) -> Json:
    declared = declared_fields(schema)
    others = schema.get("additionalProperties")
    if others is True:
        others = {"nullable": True}
    copy = {}
    for key, value in mapping.items():
        child = declared.get(key, others)
        if isinstance(child, dict):
            if value is not None or child.get("nullable") or "default" in child:
                copy[key] = _copy(value, child, (*path, key), unknown)
        elif schema.get(KEEPS_UNKNOWN):
            copy[key] = value
        else:
            meant = nearest(key, declared)
            fix = f"did you mean {quote(meant)}?" if meant else _REMOVE
            message = f"the CRD has no such field; {fix}"
            unknown.append(Fault(Field.of((*path, key)), message, Reason.FORBIDDEN, value=key))
    for key, child in declared.items():
        if "default" in child and key not in copy:
            copy[key] = _copy(child["default"], child, (*path, key), [])
    return copy
