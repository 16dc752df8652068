"""The differences between two sets of objects, by object and by field."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from keelhook.objects.confidential import concealed
from keelhook.objects.fields import NAME, NAMESPACE, Field, text_at
from keelhook.objects.paths import ABSENT, Json, Path, same, value_at

_LONGEST_VALUE = 200
#: How much of what two long values have in common is shown before they part.
_LEAD = 40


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
    #: Safe to print. Either is ABSENT where that side has nothing.
    old: Any
    new: Any

    def __str__(self) -> str:
        if not self.path:
            return f"{self.object} is {'added' if self.old is ABSENT else 'gone'}"
        old, new = self.shown
        return f"{self.object}: {Field.of(self.path)} was {old}, and is {new}"

    @property
    def shown(self) -> tuple[str, str]:
        """Both values, short enough for a line. Long ones start near where they part."""
        old, new = (
            "absent" if each is ABSENT else json.dumps(each, ensure_ascii=False)
            for each in (self.old, self.new)
        )
        is_long = max(len(old), len(new)) > _LONGEST_VALUE
        parting = (at for at, (one, other) in enumerate(zip_longest(old, new)) if one != other)
        start = max(next(parting, 0) - _LEAD, 0) if is_long else 0
        return _excerpt(old, start), _excerpt(new, start)


def differences(old: Iterable[Json], new: Iterable[Json]) -> list[FieldDifference]:
    """Of objects as they are written, so both sides must be in one version.

    The order of objects and of keys does not count, and null is the same as no field.
    The order of a list does count, since controllers compare lists item by item.
    """
    return [found for pair in pairs(old, new) for found in differences_of(*pair)]


def pairs(old: Iterable[Json], new: Iterable[Json]) -> Iterator[tuple[Json, Json]]:
    """Each object as both sides have it, or ABSENT. Namesakes that are equal are left out."""
    sides: dict[ObjectId, tuple[list[Json], list[Json]]] = defaultdict(lambda: ([], []))
    for side, objects in enumerate((old, new)):
        for obj in objects:
            sides[ObjectId.of(obj)][side].append(obj)
    for olds, news in sides.values():
        if len(olds) > 1 or len(news) > 1:
            # Sites repeat names. One edit must not shift which of them are held to each other.
            olds, news = _not_among(olds, news), _not_among(news, olds)
        yield from zip_longest(olds, news, fillvalue=ABSENT)


def differences_of(old: Json, new: Json) -> list[FieldDifference]:
    if not (paths := [*_between(old, new, ())]):
        return []
    key = ObjectId.of(new if old is ABSENT else old)
    safe = concealed(old), concealed(new)
    return [FieldDifference(key, path, *(set_at(it, path) for it in safe)) for path in paths]


def _not_among(objects: list[Json], others: list[Json]) -> list[Json]:
    unmatched = Counter(map(_spelling, others))
    left = []
    for obj in _in_fixed_order(objects):
        unmatched[key := _spelling(obj)] -= 1
        if unmatched[key] < 0:
            left.append(obj)
    return left


def _spelling(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _excerpt(text: str, start: int) -> str:
    end = start + _LONGEST_VALUE
    return "..." * bool(start) + text[start:end] + "..." * (len(text) > end)


def set_at(value: Any, path: Path) -> Any:
    """The value there. Null is ABSENT, as it is to the API server."""
    found = value_at(value, path)
    return ABSENT if found is None else found


def _in_fixed_order(items: list[Any]) -> list[Any]:
    if len(items) < 2:
        return items
    return sorted(items, key=_spelling)


def _between(old: Any, new: Any, at: Path) -> Iterator[Path]:
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _between(set_at(old, (key,)), set_at(new, (key,)), (*at, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        if same(_in_fixed_order(old), _in_fixed_order(new)):
            yield at
            return
        for index, (one, other) in enumerate(zip(old, new, strict=True)):
            yield from _between(one, other, (*at, index))
    elif not ({type(old), type(new)} == {int, float} and old == new):
        yield at
