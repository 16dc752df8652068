"""JSON patch operations as Kustomize applies them, and those that lead between two values."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from keelhook.objects.paths import ABSENT, Json, Path, key_of, same, value_at, with_value
from keelhook.tools.migrate.kustomize.objects import DoesNotApply

_INDEX = re.compile(r"-?[0-9]{1,9}")


def resolve(pointer: Any, obj: Any) -> Path:
    """The path in this object. Raises DoesNotApply."""
    if not isinstance(pointer, str) or not pointer.startswith("/"):
        raise DoesNotApply
    path: list[str | int] = []
    for step in pointer.split("/")[1:]:
        if isinstance(obj, dict):
            path.append(step.replace("~1", "/").replace("~0", "~"))
        elif isinstance(obj, list) and step == "-":
            path.append(len(obj))
        elif isinstance(obj, list) and _INDEX.fullmatch(step) and abs(int(step)) <= len(obj):
            path.append(int(step) + len(obj) * (int(step) < 0))
        else:
            raise DoesNotApply
        obj = value_at(obj, (path[-1],))
    return tuple(path)


def spell(path: Path) -> str:
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)


def apply(obj: Json, operations: Iterable[Any]) -> Json:
    """Raises DoesNotApply."""
    for operation in operations:
        if not isinstance(operation, dict):
            raise DoesNotApply
        obj = _apply_one(obj, operation)
    return obj


def _apply_one(obj: Any, operation: Json) -> Any:
    op, value = operation.get("op"), operation.get("value")
    if op in ("move", "copy"):
        origin = resolve(operation.get("from"), obj)
        if (value := value_at(obj, origin)) is ABSENT:
            raise DoesNotApply
        obj = _removed(obj, origin) if op == "move" else obj
    path = resolve(operation.get("path"), obj)
    found, last = value_at(obj, path), path[-1]
    if op == "remove" and found is not ABSENT:
        return _removed(obj, path)
    if op == "test" and same(None if found is ABSENT else found, value):
        return obj
    if op in ("add", "move", "copy") and isinstance(last, int):
        items = value_at(obj, path[:-1])
        return with_value(obj, path[:-1], [*items[:last], value, *items[last:]])
    # Unlike RFC 6902, Kustomize lets `replace` add a field to a map.
    if op in ("add", "move", "copy", "replace") and (found is not ABSENT or isinstance(last, str)):
        return with_value(obj, path, value)
    raise DoesNotApply


def _removed(obj: Any, path: Path) -> Any:
    parent = value_at(obj, path[:-1]).copy()
    del parent[path[-1]]
    return with_value(obj, path[:-1], parent)


def between(before: Any, after: Any, at: Path = ()) -> Iterator[Json]:
    if same(before, after):
        return
    if after is ABSENT:
        yield {"op": "remove", "path": spell(at)}
    elif isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from between(before.get(key, ABSENT), after.get(key, ABSENT), (*at, key))
    elif isinstance(before, list) and isinstance(after, list):
        yield from _between_lists(before, after, at)
    else:
        yield {"op": "add" if before is ABSENT else "replace", "path": spell(at), "value": after}


def _between_lists(before: list[Any], after: list[Any], at: Path) -> Iterator[Json]:
    pairs = enumerate(zip(before, after, strict=False))
    first = next((n for n, pair in pairs if not same(*pair)), min(len(before), len(after)))
    added, removed = len(after) - len(before), len(before) - len(after)
    if added > 0 and same(before[first:], after[first + added :]):
        for index in range(first, first + added):
            step = "-" if first == len(before) else index
            yield {"op": "add", "path": spell((*at, step)), "value": after[index]}
    elif removed > 0 and same(before[first + removed :], after[first:]):
        for item in before[first : first + removed]:
            yield from _guard(item, (*at, first))
            yield {"op": "remove", "path": spell((*at, first))}
    elif len(before) == len(after) and same(before[first + 1 :], after[first + 1 :]):
        yield from _guard(before[first], (*at, first))
        yield from between(before[first], after[first], (*at, first))
    else:
        yield {"op": "replace", "path": spell(at), "value": after}


def _guard(item: Any, at: Path) -> Iterator[Json]:
    """Stops the build, rather than change another item, once the base has moved this one."""
    if name := key_of(item, "name"):
        yield {"op": "test", "path": spell((*at, "name")), "value": name}
