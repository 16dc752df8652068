"""The step for a Go duration that became whole seconds."""

import re
from collections.abc import Iterator
from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.declarations import Limit
from keelhook.conversion.remarks import NO_PLACE, Impact
from keelhook.conversion.steps.base import ALWAYS, Declaration, Step
from keelhook.conversion.steps.state import State
from keelhook.objects import durations
from keelhook.objects.paths import ABSENT, Json, KeyedPath, Path, put, split, take, value_at
from keelhook.objects.variables import VARIABLE, holds_variable

_MOST_SECONDS = 2**31 - 1
_VARIABLE_WITH_DEFAULT = re.compile(r"""(\$\{\w+(?:=|:=|:-))(["']?)([^"'{}]+)\2\}""")


class Seconds(Step):
    """A duration becomes a number, in one field or in several.

    A value that is left for a person moves to its new field as it is. The API server then refuses
    it, whereas it would prune the old field without a word.
    """

    reshapes, limit = True, Limit(0)

    def __init__(
        self, path: str, to: str, *copies: str, omit_zero: bool = False, default: int | None = None
    ) -> None:
        """`default` is the new schema's. It stands in for 0, and for what 32 bits cannot hold."""
        self.old, self.new = split(path), split(to)
        self.up_trigger = self.old[0]
        self.down_trigger = ALWAYS if copies else self.new[0]
        self._copies = tuple(map(split, copies))
        self._omit_zero, self._default = omit_zero, default

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        is_present = value_at(node, self.old) is not ABSENT
        value, here = take(node, self.old), at + self.old
        seconds = None if value is None else self._to_new(value, here, state)
        if self._omit_zero and seconds is None and shapes.one_of(0)(state.stored(here)):
            seconds = 0
        if seconds is not None or (is_present and not state.is_whole(at)):
            for field in (self.new, *self._copies):
                put(node, field, seconds)
            return
        for field in self._copies:
            # An export shows only the first field, though a copy may be stored without it.
            if shapes.int32(stored := state.stored(at + field)):
                put(node, field, stored)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        is_present = value_at(node, self.new) is not ABSENT
        value = take(node, self.new)
        for field in self._copies:
            if take(node, field) not in (None, value):
                other = ".".join(self.new)
                message = f"{state.target} has one field for this and {other}, which differs"
                state.remark(at + field, Impact.LOST, message)
        text = self._to_old(value, at + self.old, state)
        if text is not None or (is_present and not state.is_whole(at)):
            put(node, self.old, text)

    def rename(self, path: Path, going_up: bool) -> Path:
        return self.old if not going_up and path in self._copies else super().rename(path, going_up)

    def declarations(self) -> Iterator[Declaration]:
        for field in (self.new, *self._copies):
            yield Declaration(self.old, field, self)

    def _seconds(self, text: str) -> int | None:
        length = durations.parse(text)
        if length is None or (self._omit_zero and not length):
            return None
        seconds = int(length)
        if self._default is None:
            return max(-_MOST_SECONDS, min(seconds, _MOST_SECONDS))
        return seconds if seconds and shapes.int32(seconds) else None

    def _is_default(self, value: Any) -> bool:
        return shapes.integer(value) and value == self._default

    def _to_new(self, value: Any, here: KeyedPath, state: State) -> Any:
        length = durations.parse(value) if shapes.text(value) else None
        if length is None and state.leaves_unread(value):
            return self._unread(value, here, state)
        if not shapes.text(value):
            state.remark(here, Impact.LOST)
            return None
        seconds = self._seconds(value)
        if value and length != (seconds or 0):
            held = f"{state.target} holds this as {seconds} second{'s' * (seconds != 1)}"
            state.keep(here, value, Impact.LOST, NO_PLACE if seconds is None else held)
        elif seconds is None or durations.spell(seconds) != value:
            state.keep(here, value)
        # The API server fills in the default behind our back, which is not an edit.
        if seconds is None and self._is_default(state.recall(here)):
            return self._default
        return seconds

    def _unread(self, value: Any, here: KeyedPath, state: State) -> Any:
        if shapes.text(value) and value.endswith("s") and VARIABLE.fullmatch(value[:-1]):
            return value[:-1]
        if shapes.text(value) and (variable := _with_default_in_seconds(value)):
            message = "the default is converted; wherever this variable is set, give it in seconds"
            state.remark(here, Impact.WARNING, message)
            return variable
        cause = "its value is not known" if holds_variable(value) else "it is no Go duration"
        message = f"{cause}; {self.new[-1]} takes a whole number of seconds, such as 300"
        state.remark(here, Impact.BY_HAND, message)
        return value

    def _to_old(self, value: Any, here: KeyedPath, state: State) -> Any:
        if shapes.text(noted := state.recall(here)):
            meaning = self._seconds(noted)
            if meaning == value:
                return noted
            if meaning is None and self._is_default(value):
                state.keep(here, value)
                return noted
        if value is None:
            return None
        if shapes.int64(value):
            return durations.spell(value)
        if not state.leaves_unread(value):
            state.remark(here, Impact.LOST)
            return None
        if shapes.text(value) and VARIABLE.fullmatch(value):
            return f"{value}s"
        message = f"this is no whole number; {self.old[-1]} takes a duration, such as 5m"
        state.remark(here, Impact.BY_HAND, message)
        return value


def _with_default_in_seconds(text: str) -> str | None:
    """`${WAIT:=5m}` as `${WAIT:=300}`."""
    found = _VARIABLE_WITH_DEFAULT.fullmatch(text)
    length = durations.parse(found[3]) if found else None
    if not found or length is None or length.denominator > 1:
        return None
    return f"{found[1]}{length}}}"
