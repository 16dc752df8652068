"""The differences between two sets of objects, by object and by field."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from keelhook.objects.fields import NAME, NAMESPACE, Field, text_at
from keelhook.objects.paths import ABSENT, Json, Path, same
from keelhook.tools.kustomize.references import without_credentials

#: Stands for a Secret's value, which is never kept in a difference.
HIDDEN = "<hidden>"
_LONGEST_VALUE = 200
#: A Secret's annotations may repeat its data, as kubectl's last-applied-configuration does.
_OPEN_IN_SECRETS = (("apiVersion",), ("type",), ("immutable",), ("metadata", "labels"))


class ObjectId(NamedTuple):
    """The same in every version."""

    group: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, obj: Json) -> "ObjectId":
        group = obj["apiVersion"].rpartition("/")[0]
        return cls(group, obj["kind"], text_at(NAMESPACE, obj), text_at(NAME, obj))

    def __str__(self) -> str:
        return f'{self.kind} "{self.namespace}{"/" * bool(self.namespace)}{self.name}"'


class FieldDifference(NamedTuple):
    object: ObjectId
    #: Empty where only one side has the object.
    path: Path
    #: Either is ABSENT where that side has nothing.
    old: Any
    new: Any

    def __str__(self) -> str:
        if not self.path:
            return f"{self.object} is {'added' if self.old is ABSENT else 'gone'}"
        values = f"was {show(self.old)}, and is {show(self.new)}"
        return f"{self.object}: {Field.of(self.path)} {values}"


def differences(old: Iterable[Json], new: Iterable[Json]) -> list[FieldDifference]:
    """Of objects as they are written; `in_newest_version` first makes versions agree.

    The order of objects and of keys does not count, and null is the same as no field.
    The order of a list does count, since controllers compare lists item by item.
    """
    sides: dict[ObjectId, tuple[list[Json], list[Json]]] = defaultdict(lambda: ([], []))
    for side, objects in enumerate((old, new)):
        for obj in objects:
            sides[ObjectId.of(obj)][side].append(obj)
    return [
        FieldDifference(key, path, _safe(key, path, one), _safe(key, path, other))
        for key, namesakes in sides.items()
        for pair in zip_longest(*map(_in_fixed_order, namesakes), fillvalue=ABSENT)
        for path, one, other in _between(pair[0], pair[1], ())
    ]


def show(value: Any) -> str:
    """A value of a difference, short enough for a line."""
    if value is ABSENT:
        return "absent"
    text = without_credentials(json.dumps(value, ensure_ascii=False))
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _in_fixed_order(namesakes: list[Json]) -> list[Json]:
    if len(namesakes) < 2:
        return namesakes
    return sorted(namesakes, key=lambda obj: json.dumps(obj, sort_keys=True))


def _between(old: Any, new: Any, at: Path) -> Iterator[tuple[Path, Any, Any]]:
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            one, other = (ABSENT if each.get(key) is None else each[key] for each in (old, new))
            yield from _between(one, other, (*at, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (one, other) in enumerate(zip(old, new, strict=True)):
            yield from _between(one, other, (*at, index))
    elif not ({type(old), type(new)} == {int, float} and old == new):
        yield at, old, new


def _safe(key: ObjectId, path: Path, value: Any) -> Any:
    is_secret = key.kind == "Secret" and not any(path[: len(it)] == it for it in _OPEN_IN_SECRETS)
    return HIDDEN if is_secret and value is not ABSENT else value
