"""What a note may hold. Notes are user input, and the API server checks no converted output."""

from collections.abc import Callable
from typing import Any, TypeGuard

Shape = Callable[[Any], bool]


def text(value: Any) -> TypeGuard[str]:
    return isinstance(value, str)


def flag(value: Any) -> TypeGuard[bool]:
    return isinstance(value, bool)


def integer(value: Any) -> TypeGuard[int]:
    return isinstance(value, int) and not isinstance(value, bool)


def int32(value: Any) -> bool:
    return integer(value) and -(2**31) <= value < 2**31


def int64(value: Any) -> bool:
    return integer(value) and -(2**63) <= value < 2**63


def text_up_to(longest: int) -> Shape:
    return lambda value: isinstance(value, str) and 0 < len(value) <= longest


def one_of(*values: Any) -> Shape:
    # Python holds 0 and False equal; JSON does not.
    typed = [(type(each), each) for each in values]
    return lambda value: (type(value), value) in typed


def list_of(item: Shape) -> Shape:
    return lambda value: isinstance(value, list) and all(map(item, value))


def map_of(item: Shape) -> Shape:
    return lambda value: isinstance(value, dict) and all(map(item, value.values()))


def record(**fields: Shape) -> Shape:
    """A mapping with some of these fields and no other."""
    return lambda value: (
        isinstance(value, dict)
        and all(name in fields and fields[name](field) for name, field in value.items())
    )


texts = list_of(text)
