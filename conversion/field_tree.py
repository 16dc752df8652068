"""Facts about many fields, arranged so that one walk over an object finds them all."""

from collections.abc import Collection, Mapping
from functools import cache
from operator import itemgetter
from typing import Any, Generic, TypeVar

from keelhook.objects.paths import ABSENT, Names, Path

Attached = TypeVar("Attached")


class FieldTree(Generic[Attached]):
    """The fact about one field, and those about the fields in it. `*` is every item of a list."""

    __slots__ = ("_children", "_fact", "_items", "_required")

    def __init__(self, facts: Mapping[Names, Attached], required: Collection[Names] = ()) -> None:
        below: dict[str, dict[Names, Attached]] = {}
        for names, fact in facts.items():
            if names:
                below.setdefault(names[0], {})[names[1:]] = fact
        self._fact: Attached | None = facts.get(())
        self._children: dict[str, FieldTree[Attached]] = {
            name: FieldTree(inner, [names[1:] for names in required if names[:1] == (name,)])
            for name, inner in below.items()
        }
        self._items = self._children.pop("*", None)
        self._required = [(names[0], facts[names]) for names in required if len(names) == 1]

    def find(self, obj: Any) -> list[tuple[Path, Any, Attached]]:
        """Each field with its value and its fact. A required field that is missing is ABSENT.

        Admission asks this at every write, so only the fields that the object has are visited.
        """
        found: list[tuple[Path, Any, Attached]] = []
        self._visit(obj, (), found)
        return found

    def _visit(self, value: Any, path: Path, found: list[tuple[Path, Any, Attached]]) -> None:
        if self._fact is not None and value is not None:
            found.append((path, value, self._fact))
        if (children := self._children) and isinstance(value, dict):
            for name in value:
                if name in children:
                    children[name]._visit(value[name], (*path, name), found)
            for name, fact in self._required:
                if value.get(name) is None:
                    found.append(((*path, name), ABSENT, fact))
        elif self._items and isinstance(value, list):
            for index, item in enumerate(value):
                self._items._visit(item, (*path, index), found)


def find(root: Any, *patterns: Names) -> list[tuple[Path, Any]]:
    """Each value at one of these paths, in the order of the patterns. Null counts as absent."""
    found = sorted(_ranked(patterns).find(root), key=itemgetter(2))
    return [(path, value) for path, value, _ in found]


@cache
def _ranked(patterns: tuple[Names, ...]) -> FieldTree[int]:
    return FieldTree({pattern: rank for rank, pattern in enumerate(patterns)})
