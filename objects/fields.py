"""Paths to fields of a plain JSON object."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from keelhook.objects.paths import Json, Path


@dataclass(frozen=True, slots=True)
class Item:
    """A list item. Keyed items are equal wherever they stand, so reordering is no change."""

    index: int = field(compare=False)
    key: Hashable


@dataclass(frozen=True, slots=True)
class Field:
    """A path such as `spec.failureDomainDataTemplates[2].dataTemplate`."""

    segments: tuple[str | Item, ...] = ()

    @classmethod
    def at(cls, dotted: str) -> Field:
        return cls(tuple(dotted.split(".")) if dotted else ())

    @classmethod
    def of(cls, path: Path) -> Field:
        return cls(tuple(Item(part, part) if isinstance(part, int) else part for part in path))

    def __truediv__(self, child: str | Field) -> Field:
        """Descend. A string is one key, dots and all, as annotation names need."""
        tail = (child,) if isinstance(child, str) else child.segments
        return Field(self.segments + tail)

    def item(self, index: int, key: Hashable = None) -> Field:
        """Descend into a list. `key` identifies the item; with none, all items are alike."""
        return Field((*self.segments, Item(index, key)))

    @property
    def path(self) -> Path:
        return tuple(part.index if isinstance(part, Item) else part for part in self.segments)

    def read(self, value: Any) -> Any:
        """The value here, or None where anything on the way is absent or of another type."""
        for part in self.segments:
            if isinstance(part, str):
                if not isinstance(value, dict):
                    return None
                value = value.get(part)
            elif isinstance(value, list) and part.index < len(value):
                value = value[part.index]
            else:
                return None
        return value

    def __str__(self) -> str:
        return "".join(map(_spell, self.segments)).removeprefix(".")


def _spell(part: str | Item) -> str:
    if isinstance(part, Item):
        return f"[{part.index}]"
    return f"[{part}]" if "." in part or "/" in part else f".{part}"


ROOT = Field()
API_VERSION = Field.at("apiVersion")
KIND = Field.at("kind")
METADATA = Field.at("metadata")
SPEC = Field.at("spec")
TEMPLATE_SPEC = Field.at("spec.template.spec")
UID = Field.at("metadata.uid")
NAME = Field.at("metadata.name")
NAMESPACE = Field.at("metadata.namespace")
LABELS = Field.at("metadata.labels")
ANNOTATIONS = Field.at("metadata.annotations")


def in_any_order(path: Path) -> Field:
    """The field at a path, equal to that of any other item, so that reordering is no change."""
    return Field(tuple([Item(part, None) if isinstance(part, int) else part for part in path]))


def text_at(where: Field, obj: Any) -> str:
    """The string there, or "" for anything else."""
    value = where.read(obj)
    return value if isinstance(value, str) else ""


def map_at(where: Field, obj: Any) -> Json:
    """The mapping there, or a new empty one for anything else."""
    value = where.read(obj)
    return value if isinstance(value, dict) else {}
