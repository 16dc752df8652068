"""Strict, read-only views of the part of an object that a rule needs."""

import copy
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from keelhook.objects.fields import in_any_order
from keelhook.objects.paths import Json, Path, value_at
from keelhook.webhooks.model.faults import Fault, Reason
from keelhook.webhooks.model.wording import quote


class View(BaseModel):
    """Give every field a default and a plain type, so that the rule words each fault itself.

    A null reads as absent. A value of the wrong type is reported by the `well-formed` rule, and
    then reads as absent too. Any other pydantic error, such as that of a `Literal` or a bound, is
    a fault of the rule that uses the view. Use `Any` for a field whose null matters.

    A view may have a static method `has_nothing_to_judge(part)`. Where that says that a part is
    well-formed and holds nothing for the view's rules, no view of it is made.
    """

    model_config = ConfigDict(
        strict=True, frozen=True, extra="ignore", alias_generator=to_camel, defer_build=True
    )


class Reference(View):
    name: str = ""
    namespace: str = ""


V = TypeVar("V", bound=View)

#: For each of pydantic's type errors: what was expected, and a blank value of that type.
_EXPECTED: dict[str, tuple[str, Any]] = {
    "string_type": ("a string", ""),
    "string_unicode": ("valid Unicode text", ""),
    "int_type": ("a whole number", 0),
    "float_type": ("a number", 0.0),
    "bool_type": ("true or false", False),
    "list_type": ("a list", []),
    "dict_type": ("a mapping", {}),
    "model_type": ("a mapping", {}),
}


class UnreadableView(Exception):
    """The view has no valid form without its faulty fields, so its rules cannot run."""

    def __init__(self, faults: list[Fault]) -> None:
        super().__init__(faults[0].message)
        self.faults = faults


def read_view(view: type[V], value: Any) -> tuple[V, list[Fault]]:
    """The view of whatever is well-formed, so that one wrong type hides no other fault."""
    if value is None:
        value = {}
    try:
        return view.__pydantic_validator__.validate_python(value), []
    except ValidationError as error:
        errors = _by_path(value, error)
    faults = [
        _fault(path, found) for path, found in errors.items() if found[0]["input"] is not None
    ]
    try:
        return view.model_validate(_without(value, errors)), faults
    except ValidationError as error:
        # A null was taken for absent, which only a field with a default can be.
        later = (_fault(path, found) for path, found in _by_path(value, error).items())
        raise UnreadableView(faults or [*later]) from None


def _by_path(value: Any, error: ValidationError) -> dict[Path, list[ErrorDetails]]:
    """A union gives one error for each of its members, with the member's name in the path."""
    errors: dict[Path, list[ErrorDetails]] = {}
    for details in error.errors(include_url=False, include_context=False):
        path: Path = ()
        node: Any = value
        for part in details["loc"]:
            if (isinstance(node, dict) and part in node) or (
                isinstance(node, list) and isinstance(part, int) and part < len(node)
            ):
                path, node = (*path, part), value_at(node, (part,))
        if details["type"] == "missing" and path[-1:] != details["loc"][-1:]:
            path += details["loc"][-1:]
        errors.setdefault(path, []).append(details)
    return errors


def _fault(path: Path, errors: list[ErrorDetails]) -> Fault:
    where, found = in_any_order(path), errors[0]["input"]
    if other := next((error for error in errors if error["type"] not in _EXPECTED), None):
        if other["type"] == "missing":
            return Fault(where, "is missing; add it", Reason.REQUIRED)
        problem = other["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        return Fault(where, f"{quote(found)} is not valid: {problem}", Reason.INVALID, found)
    expected = " or ".join(dict.fromkeys(_EXPECTED[error["type"]][0] for error in errors))
    quotable = errors[0]["type"] == "string_type" and not isinstance(found, dict | list)
    fix = "put it in quotes" if quotable else f"write {expected} here"
    return Fault(where, f"{quote(found)} is not {expected}; {fix}", Reason.WRONG_TYPE, found)


def _without(value: Any, errors: dict[Path, list[ErrorDetails]]) -> Json:
    if () in errors:
        return {}
    repaired = dict(value)
    copied = set()
    # Deepest first, since a union's members may blame both a field and a part of it.
    for (*way, last), (error, *_) in sorted(errors.items(), key=lambda item: -len(item[0])):
        parent: Any = repaired
        for part in way:
            if id(parent[part]) not in copied:
                parent[part] = copy.copy(parent[part])
                copied.add(id(parent[part]))
            parent = parent[part]
        if isinstance(parent, dict):
            parent.pop(last, None)
        elif isinstance(last, int) and error["type"] in _EXPECTED:
            parent[last] = _EXPECTED[error["type"]][1]  # A blank keeps the others' indexes.
    return repaired
