"""Steps for references to other objects, which the new versions cut down."""

from collections.abc import Iterator
from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.declarations import Limit
from keelhook.conversion.remarks import Impact
from keelhook.conversion.steps.base import Declaration, Foreign, Limited, Step
from keelhook.conversion.steps.state import State
from keelhook.conversion.steps.values import Respell
from keelhook.objects.paths import Json, KeyedPath, Path
from keelhook.objects.variables import VARIABLE, holds_variable


class NameAndNamespace(Respell):
    """An ObjectReference cut down to name and namespace.

    A uid describes one object, so the details must not outlive a change of either.
    """

    DETAILS = ("apiVersion", "kind", "uid", "resourceVersion", "fieldPath")
    _IDENTITY = ("name", "namespace")

    def __init__(self, name: str, *, required: bool = False) -> None:
        fields = dict.fromkeys(self._IDENTITY + self.DETAILS, shapes.text)
        super().__init__(name, shapes.record(**fields), filler={} if required else None)

    def declarations(self) -> Iterator[Declaration]:
        for name in self._IDENTITY:
            yield from Limited(f"{self._name}.{name}", Limit(1, 253)).declarations()
        for name in self.DETAILS:
            yield Declaration((*self.old, name), (), self)

    def to_new(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        reference = {
            name: field
            for name, field in value.items()
            if name not in self.DETAILS and (field != "" or name not in self._IDENTITY)
        }
        return None if reference == self._filler else reference

    def foreign_below(self, node: Json, at: Path, is_new: bool) -> Foreign:
        reference = node.get(self._name)
        if is_new and isinstance(reference, dict):
            yield from (
                ((*at, *self.new, name), None) for name in self.DETAILS if name in reference
            )

    def _keep(self, value: Any, here: KeyedPath, state: State) -> None:
        if value is None or self._shape(value):
            state.note(here, value)
        for name, field in (value or {}).items():
            if name in self.DETAILS or field == "":
                state.mention((*here, name), Impact.LOST if field else None)


class ApiGroup(Step):
    """A reference's apiVersion, of which v1beta2 keeps the group."""

    old, new, reshapes = ("apiVersion",), ("apiGroup",), True
    up_trigger, down_trigger = "apiVersion", "apiGroup"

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
                message = f"this names no group, which {state.target} requires in apiGroup"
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
        if not (shapes.text(kind) and (f"{group}/{state.target}", kind) in state.known):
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
        message = f"this is left out; {state.target} looks only in the object's own namespace"
        state.remark(at + self.old, Impact.LOST if is_foreign else Impact.WARNING, message)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        if state.namespace and not state.partial:
            node.setdefault("namespace", state.namespace)
