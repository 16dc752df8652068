"""A mutator's private copy of an object, and the JSON patch from the object to that copy."""

from collections.abc import Iterator
from typing import Any

from keelhook.objects.paths import Json

_CONTAINERS = (dict, list)


def copy_of(value: Any) -> Any:
    """A deep copy of JSON, several times quicker than `copy.deepcopy`."""
    copied = value.copy()
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(child, _CONTAINERS):
            copied[key] = copy_of(child)
    return copied


def operations(before: Any, after: Any, path: str = "") -> Iterator[Json]:
    """RFC 6902 operations for two values that differ. Equal parts are never entered.

    jsonpatch would also search for moved values, at a cost above that of the rest of a review.
    """
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before:
            if key not in after:
                yield {"op": "remove", "path": _below(path, key)}
        for key, value in after.items():
            if key not in before:
                yield {"op": "add", "path": _below(path, key), "value": value}
            elif before[key] != value:
                yield from operations(before[key], value, _below(path, key))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, value in enumerate(after):
            if before[index] != value:
                yield from operations(before[index], value, f"{path}/{index}")
    else:
        yield {"op": "replace", "path": path, "value": after}


def _below(path: str, key: str) -> str:
    return f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
