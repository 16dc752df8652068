"""Paths into plain JSON. Writers copy what they pass through, so the input is never changed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Json = dict[str, Any]
Names = tuple[str, ...]
Path = tuple[str | int, ...]

#: Stands for a field that is not there, since null is a value.
ABSENT: Any = object()


class ItemKey(NamedTuple):
    """An entry of a list or map. Notes find it by key, so they follow it when it moves."""

    position: str | int
    key: str
    #: How many earlier items have the same key, which v1beta1 lists allow.
    repeat: int = 0
    #: The field of a list's item that holds the key.
    field: str = ""


KeyedPath = tuple[str | ItemKey, ...]


def split(dotted: str) -> Names:
    return tuple(dotted.split("."))


def path_of(place: KeyedPath) -> Path:
    return tuple(part.position if isinstance(part, ItemKey) else part for part in place)


def pattern_of(path: Path) -> Names:
    """With `*` for every index."""
    return tuple("*" if isinstance(part, int) else part for part in path)


def key_of(item: Any, field: str) -> str:
    """The key of a list's item, or "" if it has none."""
    key = item.get(field) if isinstance(item, dict) else None
    return key if isinstance(key, str) else ""


def read(node: Any, names: KeyedPath) -> Any:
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


def same(one: Any, other: Any) -> bool:
    """Equality as JSON has it, where true is not 1."""
    if one is other:
        return True
    if type(one) is not type(other) or one != other:
        return False
    if isinstance(one, dict):
        return all(same(value, other[key]) for key, value in one.items())
    return not isinstance(one, list) or all(map(same, one, other))


def value_at(value: Any, path: Path) -> Any:
    """The value there, or ABSENT."""
    for part in path:
        if isinstance(value, dict):
            value = value.get(part, ABSENT)
        elif isinstance(value, list) and isinstance(part, int) and part < len(value):
            value = value[part]
        else:
            return ABSENT
    return value


def with_value(value: Any, path: Path, new: Any) -> Any:
    """A copy that has `new` at `path`. Missing parents are made, a list with just that item."""
    if not path:
        return new
    part, inner = path[0], with_value(value_at(value, path[:1]), path[1:], new)
    if isinstance(part, str):
        return {**(value if isinstance(value, dict) else {}), part: inner}
    return [*value[:part], inner, *value[part + 1 :]] if isinstance(value, list) else [inner]


def walk(value: Any, at: Path = ()) -> Iterator[tuple[Path, Any]]:
    """The value and everything in it, parents first."""
    yield at, value
    if isinstance(value, dict):
        for key, child in value.items():
            yield from walk(child, (*at, key))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from walk(child, (*at, index))


def items_at(value: Any, *path: str) -> list[Any]:
    found = value_at(value, path)
    return found if isinstance(found, list) else []
