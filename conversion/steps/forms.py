"""Steps for values that Cluster API writes in another form in v1beta2. They write no notes.

A value that cannot be read moves to its new field as it is. The API server then refuses it,
whereas it would prune the old field without a word.
"""

import re
from collections.abc import Iterator
from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.declarations import Limit
from keelhook.conversion.remarks import Impact
from keelhook.conversion.steps.base import ALWAYS, Declaration, Limited, Step
from keelhook.conversion.steps.state import State
from keelhook.objects import durations
from keelhook.objects.paths import (
    ABSENT,
    Json,
    KeyedPath,
    Path,
    key_of,
    put,
    read,
    split,
    take,
    value_at,
)
from keelhook.objects.variables import VARIABLE, holds_variable

_MOST_SECONDS = 2**31 - 1
_VARIABLE_WITH_DEFAULT = re.compile(r"""(\$\{\w+(?:=|:=|:-))(["']?)([^"'{}]+)\2\}""")


class Duration(Step):
    """A Go duration that became whole seconds, in one field or in several."""

    reshapes, limit = True, Limit(0)

    def __init__(self, path: str, to: str, *copies: str, omit_zero: bool = False) -> None:
        self.old, self.new = split(path), split(to)
        self.up_trigger = self.old[0]
        self.down_trigger = ALWAYS if copies else self.new[0]
        self._copies = tuple(map(split, copies))
        self._omit_zero = omit_zero

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        is_present = value_at(node, self.old) is not ABSENT
        value, here = take(node, self.old), at + self.old
        seconds = None if value is None else self._seconds(value, here, state)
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
                message = f"v1beta1 has one field for this and {'.'.join(self.new)}, which differs"
                state.remark(at + field, Impact.LOST, message)
        if value is not None:
            put(node, self.old, self._text(value, at + self.old, state))
        elif is_present and not state.is_whole(at):
            put(node, self.old, None)

    def rename(self, path: Path, going_up: bool) -> Path:
        return self.old if not going_up and path in self._copies else super().rename(path, going_up)

    def declarations(self) -> Iterator[Declaration]:
        for field in (self.new, *self._copies):
            yield Declaration(self.old, field, self)

    def _seconds(self, value: Any, here: KeyedPath, state: State) -> Any:
        is_text = isinstance(value, str)
        if is_text and value.endswith("s") and VARIABLE.fullmatch(value[:-1]):
            return value[:-1]
        if is_text and (variable := _with_default_in_seconds(value)):
            message = "the default is converted; wherever this variable is set, give it in seconds"
            state.remark(here, Impact.WARNING, message)
            return variable
        length = durations.parse(value) if is_text else None
        if length is None:
            cause = "its value is not known" if holds_variable(value) else "it is no Go duration"
            message = f"{cause}; {self.new[-1]} takes a whole number of seconds, such as 300"
            state.remark(here, Impact.BY_HAND, message)
            return value
        seconds = max(-_MOST_SECONDS, min(int(length), _MOST_SECONDS))
        if seconds != length:
            state.remark(here, Impact.LOST, f"v1beta2 holds this as {seconds} seconds")
        return None if self._omit_zero and not length else seconds

    def _text(self, value: Any, here: KeyedPath, state: State) -> Any:
        if shapes.int64(value):
            return durations.spell(value)
        if isinstance(value, str) and VARIABLE.fullmatch(value):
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


class Arguments(Step):
    """`{b: x, a: y}` becomes `[{name: a, value: y}, {name: b, value: x}]`.

    The order is upstream's: a control plane replaces its machines when the list is reordered.
    """

    reshapes, limit, unique_by = True, Limit(1, 100), "name"

    def __init__(self, name: str) -> None:
        self._name = self.up_trigger = self.down_trigger = name

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        entries, here = node.get(self._name), (*at, self._name)
        if not isinstance(entries, dict):
            self._report_unread(entries, "a list of name and value", here, state)
            return
        items = []
        for name in sorted(entries, key=str):
            if entries[name] is not None:
                items.append({"name": str(name), "value": entries[name]})
            elif not state.is_whole(at):
                message = "a patch cannot remove one item of a list; give the whole list"
                state.remark((*here, name), Impact.LOST, message)
            if len(entries) > 1 and holds_variable(name):
                message = "the stored list is sorted by name; put this where its name belongs"
                state.remark((*here, name), Impact.WARNING, message)
        stored = state.stored(here)
        if isinstance(stored, list):
            # An export's map has lost the order of a list that was written in v1beta2.
            rank = {key_of(item, "name"): position for position, item in enumerate(stored)}
            if rank.keys() == entries.keys():
                items.sort(key=lambda item: rank[item["name"]])
        if items:
            node[self._name] = items
        else:
            del node[self._name]

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        items, here = node.get(self._name), (*at, self._name)
        if not (isinstance(items, list) and all(shapes.text(read(it, ("name",))) for it in items)):
            self._report_unread(items, "a map from name to value", here, state)
            return
        entries = {item["name"]: item.get("value", "") for item in items}
        node[self._name] = entries
        if len(entries) < len(items):
            state.remark(here, Impact.LOST, "a map keeps only the last value of a repeated name")
        elif list(entries) != sorted(entries):
            message = "a map has no order, so the cluster sorts these, which can replace machines"
            state.remark(here, Impact.WARNING, message)

    def declarations(self) -> Iterator[Declaration]:
        yield Declaration((self._name,), (self._name,), self)
        for field, limit in (("name", Limit(1, 256)), ("value", Limit(0, 1024))):
            yield from Limited(f"{self._name}.*.{field}", limit).declarations()

    def _report_unread(self, value: Any, form: str, here: KeyedPath, state: State) -> None:
        if value is not None:
            message = f"this is left as it is; {state.target} takes {form}"
            state.remark(here, Impact.BY_HAND, message)


class ApiGroup(Step):
    """A reference's apiVersion, of which v1beta2 keeps the group."""

    old, new, reshapes = ("apiVersion",), ("apiGroup",), True
    up_trigger, down_trigger = "apiVersion", "apiGroup"

    def __init__(self, limit: Limit, *, known_kinds: tuple[str, ...]) -> None:
        """Kinds that start with one of `known_kinds` are sure to have a v1beta1."""
        self.limit, self._known_kinds = limit, known_kinds

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        value = node.pop("apiVersion", None)
        if value is None:
            return
        # A variable's default may have a slash of its own.
        masked = VARIABLE.sub(lambda it: "$" * len(it[0]), value) if shapes.text(value) else None
        if masked is not None and masked.count("/") == 1:
            value = value[: masked.index("/")]
        elif masked is not None and "/" not in masked and not holds_variable(value):
            if value:
                message = "this names no group, which v1beta2 requires in apiGroup"
                state.remark(at + self.old, Impact.LOST, message)
            value = ""
        else:
            message = "no group can be read from this; apiGroup takes the part before the slash"
            state.remark(at + self.old, Impact.BY_HAND, message)
        node["apiGroup"] = value

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        group, kind = node.pop("apiGroup", None), node.get("kind")
        if group is None:
            return
        node["apiVersion"] = f"{group}/{state.target}" if shapes.text(group) else group
        if not (shapes.text(kind) and kind.startswith(self._known_kinds)):
            message = f"the version is taken to be {state.target}; check that the provider has it"
            state.remark(at + self.old, Impact.WARNING, message)


class OwnNamespace(Step):
    """A reference's namespace. In v1beta2 it is always that of the object which refers."""

    old = ("namespace",)
    up_trigger, down_trigger = "namespace", "name"

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        value, own = node.pop("namespace", None), state.namespace
        if not value or value == own:
            return
        is_foreign = own and not (holds_variable(value) or holds_variable(own))
        message = "this is left out; v1beta2 looks only in the object's own namespace"
        state.remark(at + self.old, Impact.LOST if is_foreign else Impact.WARNING, message)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        if state.namespace and not state.partial:
            node.setdefault("namespace", state.namespace)
