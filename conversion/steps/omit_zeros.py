"""The step that applies an API's zero rule. A table adds it by itself, after its other steps."""

from copy import copy
from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.remarks import Impact
from keelhook.conversion.steps.base import ALWAYS, Step
from keelhook.conversion.steps.state import State
from keelhook.conversion.zeros import ZeroField
from keelhook.objects.paths import Json, KeyedPath
from keelhook.objects.variables import holds_variable

#: Far beyond any real object, and well within Python's stack.
_LONGEST_PATH = 120
_PARTS = ("spec", "status")
_CONTAINERS = (dict, list)


class OmitZeros(Step):
    """A zero that the new version had is noted too, so each version gets its own spelling back.

    In a patch, a zero becomes null, which removes whatever value the base has.
    """

    up_trigger = down_trigger = ALWAYS

    def __init__(self, root: ZeroField) -> None:
        self._root = root

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        if not (state.going_up or state.incoming or _may_hold_a_zero(node, self._root)):
            return
        parts = {name: node[name] for name in _PARTS if name in node}
        result = (self._omit if state.going_up else self._restore)(parts, self._root, at, state)
        for name in parts.keys() - result.keys():
            del node[name]
        node.update(result)

    down = up

    def _inside(self, value: Any, field: ZeroField, at: KeyedPath, state: State) -> Any:
        if field.is_user_data or field.children == {} or len(at) > _LONGEST_PATH:
            return value
        if isinstance(value, list):
            items = field.keyed(value, by_name=state.going_up and field.key.was_map)
            return [self._inside(item, field, (*at, key), state) for key, item in items]
        if not isinstance(value, dict):
            return value
        if field.is_map_of_blocks:
            entry = field.entry()
            return {key: self._inside(it, entry, (*at, key), state) for key, it in value.items()}
        return (self._omit if state.going_up else self._restore)(value, field, at, state)

    def _omit(self, block: Json, parent: ZeroField, at: KeyedPath, state: State) -> Json:
        result = {}
        for name, written in block.items():
            is_settled = written and not isinstance(written, _CONTAINERS)
            field = None if is_settled else parent.child(name)
            # Server-side apply leaves null for a block that it emptied. Admission has to see that.
            is_emptied = written is None and state.writes_notes and field and field.is_kept
            if field is None or field.is_verbatim or is_emptied:
                result[name] = written
                continue
            here = (*at, field.old_name)
            value = self._inside(written, field, here, state)
            if value is not None and not self._goes(value, written, field, here, state):
                result[name] = value
                continue
            if value is not None:
                state.keep(here, value)
            if value != {} and not state.is_whole(at):
                result[name] = None
        for name, zero in parent.new_pointers.items() if at else ():
            _omit_pointer(result, name, zero, at, state)
        return result

    def _goes(
        self, value: Any, written: Any, field: ZeroField, here: KeyedPath, state: State
    ) -> bool:
        if field.is_kept or not field.is_zero(value):
            return False
        if written and field.outlasts(written):
            return False
        return not field.is_zero(state.recall(here))

    def _restore(self, block: Json, parent: ZeroField, at: KeyedPath, state: State) -> Json:
        result = dict(block)
        for name, value in block.items():
            if value and not isinstance(value, _CONTAINERS):
                continue
            if (field := parent.child(name)) is None or field.is_verbatim:
                continue
            here = (*at, field.old_name)
            result[name] = restored = self._inside(value, field, here, state)
            if value or field.is_kept or (restored and field.is_kept_if_emptied):
                continue
            if field.is_zero(value):
                state.keep(here, value)
        for name, field in (parent.children or {}).items() if state.incoming else ():
            here = (*at, field.old_name)
            if name not in block and not field.is_kept and field.is_zero(state.recall(here)):
                zero = copy(field.zeros[0])
                is_bare = field.is_kept_if_emptied
                result[name] = zero if is_bare else self._inside(zero, field, here, state)
        for name, zero in parent.new_pointers.items():
            if zero is False and result.get(name) is False and state.is_whole(at):
                del result[name]
        return result


def _may_hold_a_zero(value: Any, field: ZeroField) -> bool:
    """Few stored objects do, and looking is far cheaper than restoring, which copies each block."""
    children = field.children
    if children is None or field.is_map_of_blocks or field.new_pointers:
        return True
    for block in value if isinstance(value, list) else (value,):
        if not isinstance(block, dict):
            return True
        for name, child in children.items():
            if name in block and (
                not block[name] or (child.children and _may_hold_a_zero(block[name], child))
            ):
                return True
    return False


def _omit_pointer(block: Json, name: str, zero: int | bool, at: KeyedPath, state: State) -> None:
    value, is_zero = block.get(name), shapes.one_of(zero)
    if value is None or is_zero(value):
        if state.upstream and is_zero(state.stored_at((*at, name))):
            block[name] = zero
        elif state.is_whole(at):
            block.pop(name, None)
        elif value is not None:
            block[name] = None
    elif zero is False and holds_variable(value):
        message = "where this is false, leave the field out, as the stored object does"
        state.remark(state.rename((*at, name), False), Impact.WARNING, message)
