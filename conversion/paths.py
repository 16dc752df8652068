"""Paths into plain JSON. Writers copy what they pass through, so the input is never changed."""

from typing import Any, NamedTuple

Json = dict[str, Any]
Names = tuple[str, ...]
Path = tuple[str | int, ...]


class Item(NamedTuple):
    """An entry of a list or map. Notes find it by key, so they follow it when it moves."""

    position: str | int
    key: str
    #: How many earlier items have the same key, which v1beta1 lists allow.
    repeat: int = 0


Place = tuple[str | Item, ...]


def split(dotted: str) -> Names:
    return tuple(dotted.split("."))


def path_of(place: Place) -> Path:
    return tuple(part.position if isinstance(part, Item) else part for part in place)


def read(node: Any, names: Place) -> Any:
    """The value there, or None."""
    for name in names:
        if not isinstance(node, dict):
            return None
        node = node.get(name)
    return node


def put(node: Json, names: Names, value: Any) -> None:
    for name in names[:-1]:
        child = node.get(name)
        node[name] = child = dict(child) if isinstance(child, dict) else {}
        node = child
    node[names[-1]] = value


def take(node: Json, names: Names) -> Any:
    """Remove and return a value, along with the parents that it leaves empty."""
    name = names[0]
    if len(names) == 1:
        return node.pop(name, None)
    child = node.get(name)
    if not isinstance(child, dict) or names[1] not in child:
        return None
    node[name] = child = dict(child)
    value = take(child, names[1:])
    if not child:
        del node[name]
    return value
