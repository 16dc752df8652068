"""What a converted template holds at each point of a class's patches.

That depends on the Cluster, since `enabledIf` turns patches on and off. So an answer is a list of
cases, of which the first whose patch is enabled applies.
"""

from enum import Enum
from typing import Any, NamedTuple

from keelhook.objects.paths import ABSENT, Path, key_of

#: The `enabledIf` of a patch that has none.
ALWAYS = ""


class Unread(Enum):
    #: It is there, but only a Cluster's variables say what it holds.
    CONTENT = "content"
    #: It may not even be there.
    EXISTENCE = "existence"
    #: A mapping or list that later patches have written into. Ask for its parts.
    PARTS = "parts"


class Printed(NamedTuple):
    """A string that this Go template prints."""

    template: str


class Case(NamedTuple):
    enabled_if: str
    value: Any


class History:
    """Paths are in the target version, but name an item of `extraArgs` as they would a key."""

    def __init__(self, template: Any) -> None:
        self._writes: list[tuple[str, Path, Any]] = [(ALWAYS, (), template)]

    def record(self, enabled_if: str, path: Path, value: Any) -> None:
        """`value` is ABSENT for a removal."""
        self._writes.append((enabled_if, path, value))

    def values(self, path: Path, enabled_if: str) -> list[Case]:
        """As a patch with this `enabledIf` finds it. The last case is for ALWAYS."""
        cases: dict[str, Any] = {}
        for when, written, value in reversed(self._writes):
            when = ALWAYS if when == enabled_if else when
            if starts_with(path, written):
                cases.setdefault(when, _descend(value, path[len(written) :]))
            elif starts_with(written, path) and value is not ABSENT:
                cases.setdefault(when, Unread.PARTS)
            if ALWAYS in cases:
                break
        return _shortest([Case(*each) for each in cases.items()])

    def presence(self, path: Path, enabled_if: str) -> list[Case]:
        """As `values`, with True, False, or None where it is not known."""
        return _shortest(
            [
                Case(when, None if value is Unread.EXISTENCE else value is not ABSENT)
                for when, value in self.values(path, enabled_if)
            ]
        )

    def possibilities(self, path: Path, enabled_if: str) -> set[bool | None]:
        return {case.value for case in self.presence(path, enabled_if)}

    def names(self, path: Path, enabled_if: str) -> list[str] | None:
        """The keys that may be there, sorted. None if a variable could add others."""
        names: set[str] = set()
        for when, written, value in reversed(self._writes):
            if starts_with(path, written):
                found = _descend(value, path[len(written) :])
                if isinstance(found, Unread):
                    return None
                names.update(_children(found))
                if when in (ALWAYS, enabled_if):
                    break
            elif starts_with(written, path):
                names.add(str(written[len(path)]))
        return sorted(
            name for name in names if self.possibilities((*path, name), enabled_if) != {False}
        )


def starts_with(path: Path, start: Path) -> bool:
    return path[: len(start)] == start


def _descend(value: Any, path: Path) -> Any:
    for part in path:
        if isinstance(value, Unread) or (isinstance(part, int) and value is not ABSENT):
            return Unread.EXISTENCE
        value = _children(value).get(part, ABSENT)
    return value


def _children(value: Any) -> dict[Any, Any]:
    if isinstance(value, list):
        return {name: item.get("value", "") for item in value if (name := key_of(item, "name"))}
    return value if isinstance(value, dict) else {}


def _shortest(cases: list[Case]) -> list[Case]:
    while len(cases) > 1 and cases[-2].value == cases[-1].value:
        del cases[-2]
    return cases
