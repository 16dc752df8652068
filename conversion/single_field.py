"""What setting one field amounts to in the other version, for those who rewrite patches."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from keelhook.conversion.converted import Converted
from keelhook.conversion.remarks import Remark
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import ABSENT, Json, Path, path_of, with_value


class FieldWrite(NamedTuple):
    #: In the target version. "-" is the end of a list, as in a JSON patch.
    path: Path
    #: ABSENT where the target version says the same by leaving the field out.
    value: Any
    #: The target version requires this beside the other writes. Keep a value that is there.
    is_filler: bool = False


class ConvertedField(NamedTuple):
    #: Empty for a field that the target version lacks.
    writes: list[FieldWrite]
    remarks: list[Remark]


def convert_field(
    path: Path, value: Any, run: Callable[[Json], tuple[Json, State]], *, is_dropped: bool
) -> ConvertedField:
    """`run` converts an object, here one that holds nothing but this field."""
    items = [part for part in path if part == "-" or isinstance(part, int)]
    source = tuple(0 if part in items else part for part in path)
    result, state = run(with_value({}, source, value))
    target = state.rename(source, state.going_up)
    fillers = {path_of(place) for place in state.filled}
    fillers = {state.rename(each, True) for each in fillers} if state.going_up else fillers
    writes = [FieldWrite(at, new, at in fillers) for at, new in _writes(result, (), target)]
    if all(each.is_filler for each in writes):
        writes = [] if is_dropped else [FieldWrite(target, ABSENT)]
    remarks = Converted(result, state).remarks
    return ConvertedField(
        [each._replace(path=_with_items(each.path, items)) for each in writes],
        [each._replace(path=_with_items(each.path, items)) for each in remarks],
    )


def _writes(node: Any, at: Path, target: Path) -> Iterator[tuple[Path, Any]]:
    """The value at `target` whole, and whatever went elsewhere field by field."""
    is_parent = len(at) < len(target) and target[: len(at)] == at
    if at != target and isinstance(node, dict) and (node or is_parent):
        for name, child in node.items():
            yield from _writes(child, (*at, name), target)
    elif is_parent and isinstance(node, list):
        if target[len(at)] == 0:
            yield from _writes(node[0], (*at, 0), target)
        else:
            yield from (((*at, "-"), item) for item in node)
    else:
        yield at, node


def _with_items(path: Path, items: list[str | int]) -> Path:
    remaining = iter(items)
    return tuple(next(remaining, part) if isinstance(part, int) else part for part in path)
