"""A custom resource's values as its CRD's rules see them, in `self` and `oldSelf`."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from keelhook.objects.paths import Json
from keelhook.tools.check.schema.nodes import EMBEDDED, LIST_TYPE, declared_fields, item_key

_KEYWORDS = re.compile(
    "true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package"
    "|namespace|return|var|void|while"
)
_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}
_TIME_FUNCTIONS = {"date": "asTimestamp", "date-time": "asTimestamp", "duration": "asDuration"}


@dataclass
class Binder:
    """Converts values, and notes the fields whose type plain data cannot carry."""

    #: The function that turns a field's text into a time, by the field's name.
    times: dict[str, str] = field(default_factory=dict)
    #: The names of sets and keyed lists, whose order does not count in Kubernetes' CEL.
    unordered: set[str] = field(default_factory=set)

    def bind(self, value: Any, schema: Json, name: str) -> Any:
        if isinstance(value, dict):
            return self._mapping(value, schema, name)
        if isinstance(value, list):
            if schema.get(LIST_TYPE) in ("set", "map") and len(value) > 1:
                self.unordered.add(name)
            return [self.bind(item, schema.get("items", {}), name) for item in value]
        if isinstance(value, str):
            if function := _TIME_FUNCTIONS.get(schema.get("format", "")):
                self.times[name] = function
            elif schema.get("format") == "byte":
                with suppress(ValueError):
                    return base64.b64decode(value)
        elif type(value) is int and schema.get("type") == "number":
            return float(value)
        elif type(value) is float and schema.get("type") == "integer":
            return int(value)
        return value

    def _mapping(self, mapping: Json, schema: Json, name: str) -> Json:
        if isinstance(each := schema.get("additionalProperties"), dict):
            return {key: self.bind(value, each, name) for key, value in mapping.items()}
        declared = declared_fields(schema)
        bound = {}
        for key, value in mapping.items():
            if key not in declared:
                bound[key] = value  # No rule can name it, but it counts when objects are compared.
            elif value is not None:
                for spelling in _spellings(key):
                    bound[spelling] = self.bind(value, declared[key], spelling)
        if schema.get(EMBEDDED) and isinstance(metadata := bound.get("metadata"), dict):
            visible = ("name", "generateName")
            bound["metadata"] = {key: metadata[key] for key in visible if key in metadata}
        return bound


def in_order_of(new: Any, old: Any, schema: Json) -> Any:
    """`old`, with the items of its sets and keyed lists in their order in `new`.

    So `self == oldSelf` holds where they were only reordered, as it does in Kubernetes.
    """
    if isinstance(new, dict) and isinstance(old, dict):
        declared, others = schema.get("properties", {}), schema.get("additionalProperties")
        fallback = others if isinstance(others, dict) else {}
        return {
            key: in_order_of(new.get(key), value, declared.get(key, fallback))
            for key, value in old.items()
        }
    if not (isinstance(new, list) and isinstance(old, list)) or len(new) != len(old):
        return old
    if schema.get(LIST_TYPE) in ("set", "map"):
        by_key = {item_key(item, schema): item for item in old}
        keys = [item_key(item, schema) for item in new]
        if len(by_key) == len(old) and by_key.keys() == {*keys}:
            old = [by_key[key] for key in keys]
    each = schema.get("items", {})
    return [in_order_of(one, other, each) for one, other in zip(new, old, strict=True)]


def _spellings(key: str) -> tuple[str, ...]:
    if _KEYWORDS.fullmatch(key):
        return key, f"__{key}__"
    return (re.sub(r"__|[-./]", lambda found: _ESCAPES[found[0]], key),)
