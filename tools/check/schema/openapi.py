"""Holds an object against a CRD in the API server's order: prune, default, validate, run CEL."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from jsonschema import Draft4Validator

from keelhook.objects import names
from keelhook.objects.errors import UserError
from keelhook.objects.fields import NAME, ROOT, Field, map_at, text_at
from keelhook.objects.paths import ABSENT, Json, Path
from keelhook.objects.variables import holds_variable
from keelhook.tools.check.schema import envelope
from keelhook.tools.check.schema.cel.errors import ExtraMissing
from keelhook.tools.check.schema.cel.rules import ALREADY_SO, VALIDATIONS, rule_faults, rules_of
from keelhook.tools.check.schema.nodes import EMBEDDED, LIST_KEYS, LIST_TYPE, SchemaNode, item_key
from keelhook.tools.check.schema.pruning import pruned_and_defaulted
from keelhook.tools.check.schema.values import value_faults
from keelhook.tools.check.unchecked import CouldNotRun
from keelhook.webhooks.model import metadata
from keelhook.webhooks.model.checks import repeats
from keelhook.webhooks.model.faults import Fault, NotChecked, Reason
from keelhook.webhooks.model.shape import SCHEMA, UNKNOWN_FIELD
from keelhook.webhooks.model.wording import quote

#: Each with the id of its rule.
Faults = list[tuple[str, Fault | NotChecked]]

#: A CEL rule may take for granted that the value has none of these faults.
_BLOCKS_CEL = (
    Reason.WRONG_TYPE,
    Reason.REQUIRED,
    Reason.NOT_SUPPORTED,
    Reason.TOO_LONG,
    Reason.TOO_MANY,
)
_MOST_INT32 = 2**31 - 1
_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_CEL_RULE = {
    "type": "object",
    "required": ["rule"],
    "properties": dict.fromkeys(("rule", "message", "messageExpression", "fieldPath"), _TEXT),
}
#: JSON Schema's own, with Kubernetes' additions. Kubernetes allows repeats and empty lists.
ROOT_SCHEMA = Field.at("schema.openAPIV3Schema")
_SCHEMA_OF_SCHEMAS = Draft4Validator(
    {
        "type": "object",
        "definitions": Draft4Validator.META_SCHEMA["definitions"],
        "properties": {
            **Draft4Validator.META_SCHEMA["properties"],
            **dict.fromkeys(("required", LIST_KEYS), _TEXTS),
            **dict.fromkeys(("type", "format", LIST_TYPE), _TEXT),
            "enum": {"type": "array"},
            "items": {"$ref": "#"},
            VALIDATIONS: {"type": "array", "items": _CEL_RULE},
        },
    }
)


class Schema:
    """One version of one CRD."""

    def __init__(self, crd_name: str, version: Json, *, namespaced: bool = True) -> None:
        schema = map_at(ROOT_SCHEMA, version)
        if error := next(_SCHEMA_OF_SCHEMAS.iter_errors(schema), None):
            where = Field.of(tuple(error.absolute_path))
            raise UserError(f"the CRD {quote(crd_name)} has a broken schema at {where}")
        self._schema = (schema or {metadata.KEEPS_UNKNOWN: True}) | {EMBEDDED: True}
        self._namespaced = namespaced
        self._keeps_status = "status" in map_at(Field.at("subresources"), version)
        self._replicas = text_at(Field.at("subresources.scale.specReplicasPath"), version)

    def faults(self, obj: Json, old: Json | None = None, *, partial: bool = False) -> Faults:
        """What the API server would say to creating `obj`, or to updating `old` to it."""
        new, unknown = pruned_and_defaulted(obj, self._schema)
        stored = None if old is None else pruned_and_defaulted(old, self._schema)[0]
        self._prepare(new, stored)
        results: list[Fault | NotChecked] = []
        root = SchemaNode(new, self._schema, ABSENT if stored is None else stored)
        for path, result in value_faults(new, self._schema):
            results.append(_ratcheted(result, root.is_unchanged_at(path)))
        results += _envelope_faults(root)
        results += _repeated_items(root)
        results += self._replica_faults(new)
        results += _beyond_int32(root, {result.field.path for result in results})
        try:
            results += _cel_faults(root, results, partial)
        except ExtraMissing as error:
            results.append(CouldNotRun(ROOT, f"the CRD's CEL rules, since {error}"))
        return [
            *((UNKNOWN_FIELD.id, fault) for fault in unknown),
            *((SCHEMA.id, result) for result in results if not self._is_stored_status(result)),
        ]

    def as_stored(self, obj: Json, old: Json | None = None) -> Json:
        """The object as validating admission sees it: pruned, and with defaults."""
        new, _ = pruned_and_defaulted(obj, self._schema)
        self._prepare(new, old)
        return new

    def _prepare(self, new: Json, stored: Json | None) -> None:
        """Make the API server's own edits to `new`, which is our copy."""
        if self._keeps_status:
            new.pop("status", None)
            if stored and "status" in stored:
                new["status"] = stored["status"]
        given = new.setdefault("metadata", {})
        if not isinstance(given, dict):
            return
        if not self._namespaced:
            given.pop("namespace", None)
        if given.get("name"):
            return
        prefix = text_at(ROOT / "generateName", given)
        if prefix and not names.as_prefix(names.dns_subdomain)(prefix):
            given["name"] = f"{prefix[:58]}xxxxx"

    def _replica_faults(self, obj: Json) -> Iterator[Fault]:
        where = Field.at(self._replicas.removeprefix("."))
        replicas = where.read(obj)
        if type(replicas) is int and not 0 <= replicas <= _MOST_INT32:
            yield Fault(where, f"{replicas} is out of range; use 0 to {_MOST_INT32}")

    def _is_stored_status(self, result: Fault | NotChecked) -> bool:
        """A controller wrote it, and the file cannot mend it."""
        refuses = isinstance(result, Fault) and not result.excuse
        return self._keeps_status and result.field.path[:1] == ("status",) and not refuses


def _ratcheted(result: Fault | NotChecked, unchanged: bool) -> Fault | NotChecked:
    return replace(result, excuse=ALREADY_SO) if unchanged and isinstance(result, Fault) else result


def _envelope_faults(root: SchemaNode) -> Iterator[Fault | NotChecked]:
    """These are never ratcheted."""
    for node in root.walk():
        if node.schema.get(EMBEDDED) and isinstance(node.value, dict):
            shape = value_faults(node.value, {"properties": envelope.ENVELOPE}, node.path)
            yield from (result for _, result in shape)
            yield from envelope.identity_faults(
                node.value, node.field, stored=root.old is not ABSENT
            )
            yield from metadata.label_faults(node.value, node.field)
            if node is not root:
                yield from envelope.type_faults(node.value, node.field)
    given = root.value["metadata"]
    if isinstance(given, dict) and not (given.get("name") or given.get("generateName")):
        yield Fault(NAME, "is required; add it", Reason.REQUIRED)
    if root.old is not ABSENT:
        yield from envelope.late_finalizers(root.value, root.old)


def _beyond_int32(root: SchemaNode, told: set[Path]) -> Iterator[Fault]:
    for node in root.walk():
        is_int32 = node.schema.get("format") == "int32" and type(node.value) in (int, float)
        if is_int32 and not -_MOST_INT32 - 1 <= node.value <= _MOST_INT32 and node.path not in told:
            bounds = f"{-_MOST_INT32 - 1} to {_MOST_INT32}"
            message = f"{quote(node.value)} does not fit an int32; use {bounds}"
            yield Fault(node.field, message, excuse="only newer API servers refuse it")


def _repeated_items(root: SchemaNode) -> Iterator[Fault]:
    """The API server allows them all if the stored object has any."""
    faults = [*_repeats(root)]
    if faults and root.old is not ABSENT and any(_repeats(SchemaNode(root.old, root.schema))):
        return (replace(fault, excuse="the stored object repeats an item too") for fault in faults)
    return iter(faults)


def _repeats(root: SchemaNode) -> Iterator[Fault]:
    for node in root.walk():
        list_type = node.schema.get(LIST_TYPE)
        if list_type not in ("map", "set") or not isinstance(node.value, list):
            continue
        key_names = node.schema.get(LIST_KEYS, ())
        what = f"has the same {' and '.join(key_names)} as" if list_type == "map" else "repeats"
        # An item that lacks its key is reported for that.
        keys = (
            item_key(item, node.schema)
            if list_type == "set" or any((ROOT / name).read(item) is not None for name in key_names)
            else None
            for item in node.value
        )
        for index, first in repeats(keys):
            message = f"{what} item {first}; keep one of them"
            yield Fault(Field.of((*node.path, index)), message, Reason.DUPLICATE)


def _cel_faults(
    root: SchemaNode, earlier: list[Fault | NotChecked], partial: bool
) -> list[Fault | NotChecked]:
    """The API server runs no rule on a malformed object. We run those on its sound parts."""
    blocking = [
        fault
        for fault in earlier
        if isinstance(fault, Fault) and fault.reason in _BLOCKS_CEL and not fault.excuse
    ]
    blocked = _paths_to(blocking)
    # Other faults refuse the object, but these do not, so the skipped rules must be mentioned.
    unfinished = _paths_to(
        fault
        for fault in blocking
        if holds_variable(fault.field.read(root.value))
        or (partial and fault.reason is Reason.REQUIRED)
    )
    results: list[Fault | NotChecked] = []
    for node in filter(rules_of, root.walk()):
        if node.path not in blocked:
            unchanged = root.is_unchanged_at(node.path)
            results += rule_faults(node, unchanged=unchanged, partial=partial)
        elif node.path in unfinished:
            why = "the CRD's CEL rules, since a field is missing or holds a ${VARIABLE}"
            results.append(NotChecked(node.field, why))
    return results


def _paths_to(faults: Iterable[Fault]) -> set[Path]:
    """The path of each fault, and of everything around it."""
    paths = (fault.field.path for fault in faults)
    return {path[:depth] for path in paths for depth in range(len(path) + 1)}
