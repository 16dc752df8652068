"""An object's values, each with its schema and with the stored value that it replaces."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from keelhook.objects.fields import Field
from keelhook.objects.paths import ABSENT, Json, Path, same
from keelhook.tools.check.schema.envelope import ENVELOPE

EMBEDDED = "x-kubernetes-embedded-resource"
LIST_TYPE = "x-kubernetes-list-type"
LIST_KEYS = "x-kubernetes-list-map-keys"


def declared_fields(schema: Json) -> Json:
    """A whole object has an apiVersion, a kind and metadata, whether its schema says so or not."""
    declared: Json = schema.get("properties", {})
    return declared | ENVELOPE if schema.get(EMBEDDED) else declared


def item_key(item: Any, list_schema: Json) -> bytes:
    """What tells the items of a set or a keyed list apart."""
    if list_schema.get(LIST_TYPE) == "map" and isinstance(item, dict):
        item = [item.get(name) for name in list_schema.get(LIST_KEYS, ())]
    return msgspec.json.encode(item, order="sorted")


@dataclass(frozen=True)
class SchemaNode:
    value: Any
    schema: Json
    #: ABSENT in a new object, for a new field, and in a list whose items have no key.
    old: Any = ABSENT
    path: Path = ()

    @property
    def field(self) -> Field:
        return Field.of(self.path)

    @cached_property
    def children(self) -> dict[str | int, SchemaNode]:
        """Those that the schema describes."""
        found = self._fields() if isinstance(self.value, dict) else self._items()
        return {
            key: SchemaNode(value, schema, old, (*self.path, key))
            for key, value, schema, old in found
        }

    @cached_property
    def unchanged(self) -> bool:
        """As the API server sees it, to whom a field that has no schema always seems changed."""
        value, old = self.value, self.old
        if isinstance(value, dict) or (isinstance(value, list) and self._is_keyed):
            comparable = type(old) is type(value) and len(old) == len(value) == len(self.children)
            return comparable and all(child.unchanged for child in self.children.values())
        return old is not ABSENT and same(value, old)

    def walk(self) -> Iterator[SchemaNode]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def is_unchanged_at(self, path: Path) -> bool:
        """Whether the value there, or one around it, is as it was stored."""
        if self.old is ABSENT:
            return False
        child = self.children.get(path[0]) if path else None
        return self.unchanged or (child is not None and child.is_unchanged_at(path[1:]))

    @property
    def _is_keyed(self) -> bool:
        return self.schema.get(LIST_TYPE) == "map"

    def _fields(self) -> Iterator[tuple[str | int, Any, Json, Any]]:
        declared, others = (
            self.schema.get("properties", {}),
            self.schema.get("additionalProperties"),
        )
        old = self.old if isinstance(self.old, dict) else {}
        for key, value in self.value.items():
            if isinstance(schema := declared.get(key, others), dict):
                yield key, value, schema, old.get(key, ABSENT)

    def _items(self) -> Iterator[tuple[str | int, Any, Json, Any]]:
        if not isinstance(self.value, list) or "items" not in self.schema:
            return
        stored = self.old if self._is_keyed and isinstance(self.old, list) else []
        by_key = {item_key(item, self.schema): item for item in reversed(stored)}
        for index, item in enumerate(self.value):
            old = by_key.get(item_key(item, self.schema), ABSENT) if by_key else ABSENT
            yield index, item, self.schema["items"], old
