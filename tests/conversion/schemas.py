"""Objects generated from the CRDs' schemas, and checks against those schemas."""

import functools
import re

import jsonschema
import yaml
from hypothesis import strategies as st

from keelhook.conversion.metal3 import GROUP
from tests.conversion import own_schemas
from tests.support.shared import shared

OWN = "own"

_AWKWARD_TEXT = ["", "a", "b", "a.b", "a-b", "example.com/Key_1", "räck 1", "-", "x" * 70]
# Between them, these meet every pattern and format of the CRDs.
_FORMATTED_TEXT = [
    "10.0.0.0",
    "10.1.0.0",
    "2001:db8::",
    "eth0",
    "Ready",
    "IPPool",
    "ipam.metal3.io",
]
_BY_FORMAT = {
    "date-time": ["2026-03-01T10:00:00Z", "2026-03-01T12:00:00.5+02:00"],
    "uri": ["http://images.example/node.qcow2"],
}
_DURATIONS = ["300s", "5m0s", "1h30m", "10m", "0s", "0", "1.5s", "-3m", "soon", "", "9999999h"]
_NUMBERS = [0, 1, 2, -1, 24, 100, 600, 1500, 6443, 2**31 - 1, 2**31, 2**32 + 5, 2**63 - 1, -(2**63)]

any_json = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.5, 2**70, "", "a", "300s"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["name", "index", "value", "key", "a"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)


@functools.cache
def schema_of(kind, version, folder="metal3"):
    """From a folder of upstream's CRDs, or from our own model of them, `OWN`."""
    if folder == OWN:
        return own_schemas.schema_of(kind, version)
    text = shared("crds", folder, f"{kind.lower()}s.yaml").read_text()
    versions = yaml.load(text, yaml.CSafeLoader)["spec"]["versions"]
    return next(each for each in versions if each["name"] == version)["schema"]["openAPIV3Schema"]


@st.composite
def objects(draw, kind, version, folder="metal3"):
    """Valid objects. One seed for each keeps generation quick on schemas this large."""
    random = draw(st.randoms(use_true_random=True))
    return generate_object(random, kind, version, folder, draw(st.sampled_from([0.9, 0.6, 0.3])))


def generate_object(random, kind, version, folder="metal3", density=0.8):
    body = generate(random, schema_of(kind, version, folder), density)
    metadata = {"name": "x", **random.choice([{}, {"annotations": {"team": "a"}}])}
    return body | {"apiVersion": f"{GROUP}/{version}", "kind": kind, "metadata": metadata}


def generate(random, schema, density=0.8, name=""):
    if "enum" in schema:
        return random.choice(schema["enum"])
    match schema.get("type"):
        case "object":
            return _mapping(random, schema, density)
        case "array":
            return _list(random, schema, density)
        case "string":
            return random.choice(_DURATIONS if name == "timeout" else _texts(schema))
        case "integer":
            highest = 2**31 - 1 if schema.get("format") == "int32" else 2**63
            low, high = schema.get("minimum", -highest - 1), schema.get("maximum", highest)
            return random.choice([number for number in _NUMBERS if low <= number <= high])
        case "boolean":
            return random.random() < 0.5
    return random.choice([{}, {"a": [0]}, 100, "fast", "", False, []])


def _texts(schema):
    return _BY_FORMAT.get(schema.get("format")) or [
        text
        for text in _AWKWARD_TEXT
        + (_FORMATTED_TEXT if "pattern" in schema else [])
        + ([schema["default"]] if "default" in schema else [])
        if schema.get("minLength", 0) <= len(text) <= schema.get("maxLength", 999)
        and re.search(schema.get("pattern", ""), text)
    ]


def _mapping(random, schema, density):
    if values := schema.get("additionalProperties"):
        keys = random.sample(_AWKWARD_TEXT, random.randrange(4))
        return {key: generate(random, values, density) for key in keys}
    if schema.get("x-kubernetes-preserve-unknown-fields"):
        return random.choice([{}, {"a": 1}])
    fields = schema.get("properties", {})
    # The only CEL rule in these CRDs asks for a name.
    required = schema.get("required", ["name"] if "x-kubernetes-validations" in schema else [])
    names = [name for name in fields if name in required or random.random() < density]
    names = names or list(fields)[: schema.get("minProperties", 0)]
    return {name: generate(random, fields[name], density, name) for name in names}


def _list(random, schema, density):
    count = random.randint(schema.get("minItems", 0), 3)
    items = [generate(random, schema["items"], density) for _ in range(count)]
    if schema.get("x-kubernetes-list-type") not in ("map", "set"):
        return items
    return list({_key(schema, item): item for item in items}.values())


def _key(schema, item):
    keys = schema.get("x-kubernetes-list-map-keys")
    return repr([item.get(key) for key in keys] if keys else item)


def walk(value, schema, path=()):
    """Each path in a value, with what is there and its schema: None for a foreign field."""
    yield path, value, schema
    if (
        schema is None
        or schema.get("x-kubernetes-preserve-unknown-fields")
        or path == ("metadata",)
    ):
        return
    if isinstance(value, dict) and schema.get("type") == "object":
        for name, child in value.items():
            inner = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
            yield from walk(child, inner, (*path, name))
    elif isinstance(value, list) and schema.get("type") == "array":
        for index, item in enumerate(value):
            yield from walk(item, schema["items"], (*path, index))


def foreign(obj, schema):
    return [path for path, _, inner in walk(obj, schema) if inner is None]


def repeated_keys(obj, schema):
    return [
        path
        for path, items, inner in walk(obj, schema)
        if inner and inner.get("x-kubernetes-list-type") in ("map", "set")
        if len({_key(inner, item) for item in items}) < len(items)
    ]


def errors(obj, schema):
    return list(jsonschema.Draft4Validator(schema).iter_errors(obj))


def with_defaults(value, schema):
    """The value as the API server reads it from storage."""
    if isinstance(value, list):
        return [with_defaults(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    fields = schema.get("properties", {})
    defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
    return defaults | {name: with_defaults(v, fields.get(name, {})) for name, v in value.items()}


def without_empties(value):
    """Go does not tell "", 0, false, [] or {} from an absent field."""
    if isinstance(value, list):
        return [without_empties(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {name: kept for name, child in value.items() if (kept := without_empties(child))}
