"""Cluster API's tables, their CRDs, and seeded objects that those CRDs accept."""

import functools
import random
import re

import pytest
import yaml

from keelhook.conversion import built_in_registry
from keelhook.objects.paths import ABSENT, key_of, value_at
from tests.support.shared import shared

REGISTRY = built_in_registry()
FILES_ONLY = [table for table in REGISTRY if not table.installable]
#: Those whose old version is still served, and so has a schema.
TABLES = [it for it in FILES_ONLY if (it.api_name, it.old_version) != ("RKE2", "v1alpha1")]
every_table = pytest.mark.parametrize(
    "table", TABLES, ids=lambda table: f"{table.kind}-{table.old_version}"
)

_TEXTS = ["", "a", "b", "Zone_1", "example.com/v1beta1", "[1-3]", "v1.33.1"]
_DURATIONS = ["0s", "5m0s", "1h30m0s", "45s"]
_IS_DURATION = re.compile(r"(?i).*(timeout|period)|ttl|timeoutForControlPlane")


def across(table, obj, **options):
    is_old = obj["apiVersion"] == table.old_api_version
    target = table.new_api_version if is_old else table.old_api_version
    return table.convert(obj, target, known=REGISTRY, **options)


@functools.cache
def _schemas(kind):
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    plural = plural.replace("identitys", "identities")
    folders = [shared("crds", "cluster-api-1.14"), *shared("provider-crds").iterdir()]
    [text] = [path.read_text() for folder in folders for path in folder.glob(f"{plural}.yaml")]
    versions = yaml.load(text, yaml.CSafeLoader)["spec"]["versions"]
    return {each["name"]: each["schema"]["openAPIV3Schema"] for each in versions}


def schema_of(table, version):
    return _schemas(table.kind)[version]


def fields(schema, path=(), is_required=False):
    """The schema of each path, with `is_required` added. Any index is `*`."""
    yield path, schema | {"is_required": is_required}
    for name, inner in schema.get("properties", {}).items():
        yield from fields(inner, (*path, name), name in schema.get("required", ()))
    if "items" in schema:
        yield from fields(schema["items"], (*path, "*"))


def objects(table, version, count=40):
    spec = schema_of(table, version)["properties"]["spec"]
    for seed in range(count):
        chance = random.Random(seed)
        yield {
            "apiVersion": f"{table.group}/{version}",
            "kind": table.kind,
            "metadata": {"name": "x"},
            "spec": _generate(chance, spec, chance.choice([0.3, 0.6, 0.95]), "spec"),
        }


def _generate(chance, schema, density, name):
    if "enum" in schema:
        return chance.choice(schema["enum"])
    match schema.get("type"):
        case "object" if "properties" in schema:
            inner = schema["properties"]
            required = schema.get("required", ())
            names = [each for each in inner if each in required or chance.random() < density]
            names = names or list(inner)[: schema.get("minProperties", 0)]
            return {each: _generate(chance, inner[each], density, each) for each in names}
        case "object":
            inner = schema.get("additionalProperties", {})
            keys = chance.sample(["z", "a", "B"], chance.randrange(4))
            return {key: _generate(chance, inner, density, key) for key in keys}
        case "array":
            count = chance.randint(schema.get("minItems", 0), 2)
            items = [_generate(chance, schema["items"], density, name) for _ in range(count)]
            keys = schema.get("x-kubernetes-list-map-keys")
            return (
                list({repr(item.get(keys[0])): item for item in items}.values()) if keys else items
            )
        case "string":
            return chance.choice(_texts(schema, name))
        case "integer":
            least, most = schema.get("minimum", -1), schema.get("maximum", 2**31)
            return chance.choice([each for each in (0, 1, 7, 90) if least <= each <= most])
        case "boolean":
            return chance.random() < 0.5
    return chance.choice([0, "10"] if "anyOf" in schema else [{}, [], "", False, {"a": ""}])


def _texts(schema, name):
    if _IS_DURATION.fullmatch(name):
        return _DURATIONS
    if schema.get("format") == "date-time":
        return ["2026-03-01T10:00:00Z"]
    return [
        text
        for text in _TEXTS
        if schema.get("minLength", 0) <= len(text) <= schema.get("maxLength", 99)
        and re.search(schema.get("pattern", ""), text)
    ]


def locate(table, path, obj, converted):
    """Where the field at `path` of `obj` is in `converted`, or None if it was left out.

    Unlike `rename_path`, this follows an entry from a map into a list, and back.
    """
    renamed, node = table.rename_path(path, converted["apiVersion"]), converted
    for depth, part in enumerate(renamed):
        inside = renamed[depth + 1 :]
        if isinstance(node, list) and isinstance(part, str):
            names = [key_of(item, "name") for item in node]
            renamed = (*renamed[:depth], names.index(part) if part in names else part, *inside)
            break
        if isinstance(node, dict) and isinstance(part, int):
            name = key_of(value_at(obj, path[: len(path) - len(inside)]), "name")
            renamed = (*renamed[:depth], name, *inside)
            break
        node = value_at(node, (part,))
    return None if value_at(converted, renamed) is ABSENT else renamed
