"""The fields that a ClusterClass's inline patches write."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import pydantic

from keelhook.conversion import built_in_registry
from keelhook.objects.fields import SPEC, Field, map_at
from keelhook.objects.kinds import kind_named, split_api_version
from keelhook.objects.paths import Json, Path, items_at, key_of, with_value
from keelhook.objects.variables import holds_variable
from keelhook.webhooks.model.cluster import FactsMissing, ObjectKey, Reads, prefetch
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked
from keelhook.webhooks.model.kinds import CRD_KIND
from keelhook.webhooks.model.metadata import KEEPS_UNKNOWN
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import nearest, quote
from keelhook.webhooks.rules.cluster_api.cluster_classes import CLUSTER_CLASS

_INDEX = re.compile(r"-|[0-9]+")
_MOST_CRDS_READ = 16
_DEEPEST_PATH = 64
_ROOT_SCHEMA = Field.at("schema.openAPIV3Schema")
_registry = cache(built_in_registry)


class PatchedKind(View):
    api_version: str = ""
    kind: str = ""

    @property
    def crd(self) -> ObjectKey:
        group = split_api_version(self.api_version)[0]
        return ObjectKey(CRD_KIND, kind_named(group, self.kind).crd_name)


class JsonPatch(View):
    path: str = ""
    value: Any = None


class PatchDefinition(View):
    selector: PatchedKind | None = None
    json_patches: list[JsonPatch] = pydantic.Field(default_factory=list)


class NamedPatch(View):
    name: str = ""
    definitions: list[PatchDefinition] = pydantic.Field(default_factory=list)


class PatchedClass(View):
    patches: list[NamedPatch] = pydantic.Field(default_factory=list)


def patches_write_declared_fields(
    spec: PatchedClass, context: Context
) -> Iterator[Fault | NotChecked]:
    """A ClusterClass's patch should write only fields that the selected template's version has.

    Cluster API accepts the class, and then fails to apply the template of each Cluster that uses
    it. The `path` and a literal `value` are held against the template's CRD, for up to 16 kinds.
    Without the CRD, Keelhook finds only the fields that belong to the kind's other version.
    """
    definitions = [
        (Field.at("patches").item(index, patch.name) / "definitions", number, each.selector, each)
        for index, patch in enumerate(spec.patches)
        for number, each in enumerate(patch.definitions)
        if each.selector and each.selector.kind and each.json_patches
    ]
    schemas = _schemas([*dict.fromkeys(kind for _, _, kind, _ in definitions)], context)
    for where, number, kind, definition in definitions:
        for index, patch in enumerate(definition.json_patches):
            at = (where.item(number) / "jsonPatches").item(index, patch.path)
            yield from _patch_faults(at, patch, kind, schemas[kind])
    if unseen := [kind.kind for kind, schema in schemas.items() if schema is None]:
        others = " and others" if len(unseen) > 1 else ""
        yield NotChecked(Field.at("patches"), f"no schema of {quote(unseen[0])}{others} was found")


def _schemas(kinds: list[PatchedKind], context: Context) -> dict[PatchedKind, Json | None]:
    schemas: dict[PatchedKind, Json | None] = dict.fromkeys(kinds)
    prefetch(context.cluster, (kind.crd for kind in kinds[:_MOST_CRDS_READ]))
    for kind in kinds[:_MOST_CRDS_READ]:
        try:
            crd = context.cluster.get(*kind.crd)
        except FactsMissing:
            continue  # The conversion tables can still tell something.
        for version in items_at(crd, "spec", "versions"):
            if key_of(version, "name") == split_api_version(kind.api_version)[1]:
                schemas[kind] = map_at(_ROOT_SCHEMA, version) or None
    return schemas


def _patch_faults(
    at: Field, patch: JsonPatch, kind: PatchedKind, schema: Json | None
) -> Iterator[Fault]:
    steps = [step.replace("~1", "/").replace("~0", "~") for step in patch.path.split("/")[1:]]
    # Cluster API itself refuses a path outside the spec.
    if steps[:1] != ["spec"] or len(steps) > _DEEPEST_PATH:
        return
    path: Path = tuple(0 if _INDEX.fullmatch(step) else step for step in steps)
    written = with_value({}, path, {} if patch.value is None else patch.value)
    table = _registry().find(kind.api_version, kind.kind)
    moved = dict(table.foreign_fields(written | {"apiVersion": kind.api_version})) if table else {}
    if schema is None:
        lacking: Iterator[tuple[Path, Json]] = ((each, {}) for each in moved)
    else:
        lacking = _undeclared(written, schema, ())
    version = split_api_version(kind.api_version)[1]
    for found, beside in lacking:
        if replacement := moved.get(found):
            fix = f"use {quote(_pointer(replacement))}"
        elif beside.get("type") == "array":
            fix = 'it is in a list, so give an index or "-"'
        elif meant := nearest(str(found[-1]), _properties(beside)):
            fix = f"did you mean {quote(meant)}?"
        else:
            fix = "correct or remove the patch"
        where = at / ("path" if len(found) <= len(path) else "value")
        message = f"a {version} {kind.kind} has no {quote(_pointer(found))}; {fix}"
        yield Fault(where, message, value=f"{kind.api_version} {_pointer(found)}")


def _undeclared(value: Any, schema: Any, path: Path) -> Iterator[tuple[Path, Json]]:
    """Each field that the API server would not know, with the schema of its parent."""
    if not isinstance(schema, dict) or not isinstance(value, dict | list):
        return
    declared, others = _properties(schema), schema.get("additionalProperties")
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(key, int):
            # A number in a path is also a fair key of a map.
            yield from _undeclared(child, schema.get("items", others), (*path, key))
        elif key in declared or others:
            yield from _undeclared(child, declared.get(key, others), (*path, key))
        elif not (schema.get(KEEPS_UNKNOWN) or holds_variable(key)):
            yield (*path, key), schema


def _properties(schema: Json) -> Json:
    return map_at(Field.at("properties"), schema)


def _pointer(path: Path) -> str:
    return "".join(f"/{step}" for step in path)


RULES = (
    Rule(
        "class-patch-path",
        PatchedClass,
        patches_write_declared_fields,
        (Target(CLUSTER_CLASS, SPEC),),
        mode=Mode.WARN,
        only_when_changed=True,
        reads=(Reads(CRD_KIND),),
    ),
)
