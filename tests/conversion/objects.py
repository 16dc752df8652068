"""Small objects, and shortcuts for converting them."""

import copy
import json

from keelhook.conversion import METAL3, V1BETA1, V1BETA2, convert, is_note
from keelhook.conversion.metal3 import GROUP

KINDS = frozenset(table.kind for table in METAL3)


def rename_path(kind, path, api_version):
    return METAL3.of_kind(kind).rename_path(path, api_version)


def foreign_fields(obj):
    return METAL3.of_kind(obj["kind"]).foreign_fields(obj)


def make(kind, version, *, annotations=None, namespace=None, **body):
    metadata = {"name": "x"}
    if namespace:
        metadata["namespace"] = namespace
    if annotations:
        metadata["annotations"] = annotations
    return {
        "apiVersion": f"{GROUP}/{version}",
        "kind": f"Metal3{kind}",
        "metadata": metadata,
        **body,
    }


def mapping(domain, name=None, **reference):
    return {"failureDomain": domain, "dataTemplate": {"name": name or f"net-{domain}", **reference}}


def across(obj, **options):
    """The object in the other version, as a copy that a test may edit."""
    target = V1BETA1 if obj["apiVersion"] == V1BETA2 else V1BETA2
    return json.loads(json.dumps(convert(obj, target, **options).object))


def notes_of(obj):
    annotations = obj["metadata"].get("annotations", {})
    return {name: note for name, note in annotations.items() if is_note(name)}


def without_notes(obj):
    obj = copy.deepcopy(obj)
    for name in notes_of(obj):
        del obj["metadata"]["annotations"][name]
    if obj["metadata"].get("annotations") == {}:
        del obj["metadata"]["annotations"]
    return obj


def body(obj):
    return {name: obj[name] for name in ("spec", "status") if name in obj}


def exactly(value):
    """For comparisons in which 0 is not false."""
    return json.dumps(value, sort_keys=True, indent=1)
