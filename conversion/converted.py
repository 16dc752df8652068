"""What a conversion gives."""

from typing import NamedTuple

from keelhook.conversion.remarks import Impact, Remark
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import Json, KeyedPath, Path, path_of


class Kept(NamedTuple):
    """Something that the target version cannot hold."""

    #: In the source object.
    path: Path
    #: False for a mere spelling, an order, an empty value or a filler.
    lost: bool


class Converted:
    __slots__ = ("_state", "left_out", "object")

    def __init__(self, obj: Json, state: State | None = None, left_out: int = 0) -> None:
        #: Shares its untouched parts with the input.
        self.object = obj
        #: How many notes found no room in the annotations.
        self.left_out = left_out
        self._state = state

    @property
    def kept(self) -> list[Kept]:
        if not (state := self._state):
            return []
        return [
            Kept(_source_path(each.place, state), each.impact not in (None, Impact.WARNING))
            for each in state.leftovers
        ]

    @property
    def remarks(self) -> list[Remark]:
        """What a person has to be told: all that matters of `kept`, and that no note carries."""
        if not (state := self._state):
            return []
        return [
            Remark(_source_path(place, state), impact, message, overridden)
            for place, impact, is_noted, message, overridden in state.leftovers
            if impact and not (is_noted and state.writes_notes)
        ]


def _source_path(place: KeyedPath, state: State) -> Path:
    path: Path = path_of(place) if state.going_up else state.rename(path_of(place), True)
    return path
