"""Compile a CEL expression in Kubernetes' environment, and evaluate it on plain JSON."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any

import msgspec

from keelhook.tools.check.schema.cel.errors import (
    BEYOND_US,
    NEEDS_EXTRA,
    CannotEvaluate,
    EvaluationError,
    ExtraMissing,
)
from keelhook.tools.check.schema.cel.source import append_to_calls, substitute

if TYPE_CHECKING:
    from cel_expr_python import cel

_EXTENSIONS = """
extensions:
- {name: optional}
- {name: strings, version: 2}
- {name: lists}
- {name: sets}
- {name: two-var-comprehensions}
- {name: bindings}
"""
_ANY_TYPE = ("BOOL", "INT", "UINT", "DOUBLE", "STRING", "BYTES", "LIST", "MAP", "NULL")
_STATUS_CODE = re.compile(r"^[A-Z_]+: (ERROR: <input>:)?| \[[A-Z_]+\]$")
#: Errors that Kubernetes' CEL gives too. Any other may come from a difference between the two.
_SHARED_ERROR = re.compile(
    r"OUT_OF_RANGE: |NOT_FOUND: Key not found|UNKNOWN: Index error"
    r"|FAILED_PRECONDITION: optional.none"
    r"|INVALID_ARGUMENT: (divide by|modulus by|cannot convert|invalid regular|String to|<string>)"
    r"|UNKNOWN: No matching overloads found : (?!.*(map|opaque|\?))"
)
_LIMITS = {
    "Iteration budget": "it takes more than the 10,000 loop steps that Keelhook's CEL allows",
    "recursion limit": "it nests deeper than the 32 levels that Keelhook's CEL allows",
    "Unimplemented type": "its value is an optional, which Keelhook's CEL cannot hand over",
}


class Expression:
    """Made by `compile_expression`."""

    def __init__(self, program: cel.Expression) -> None:
        self._program = program

    def evaluate(self, variables: Mapping[str, Any]) -> Any:
        """The value, as plain data. Raises EvaluationError or CannotEvaluate.

        A variable that is left out matters only if the result depends on it.
        """
        if _holds_unreadable_text(variables):
            raise CannotEvaluate("a value holds a character that Keelhook's CEL cannot read")
        try:
            result = self._program.eval(data=variables)
            failed, value = result.type().name() == "ERROR", result.plain_value()
        except RuntimeError as error:
            raise CannotEvaluate(_reason(str(error))) from None
        if not failed:
            return value
        if _SHARED_ERROR.match(str(value)) and BEYOND_US not in str(value):
            raise EvaluationError(_reason(str(value)))
        raise CannotEvaluate(_reason(str(value)))


def compile_expression(source: str, variables: Sequence[str]) -> Expression:
    """Raises CannotEvaluate. Variables have no static type, and their names may hold dots."""
    return _compile(source, tuple(variables))


@lru_cache(maxsize=4096)
def _compile(source: str, variables: tuple[str, ...]) -> Expression:
    try:
        return Expression(_environment(variables).compile(_adapted(source)))
    except ImportError:
        raise ExtraMissing(f"CEL {NEEDS_EXTRA}") from None
    except (RuntimeError, TypeError) as error:
        raise CannotEvaluate(f"it does not compile here: {_reason(str(error))}") from None


def _adapted(source: str) -> str:
    """Work around what the library lacks.

    A function cannot be added under a name that an extension has, so ours have other names. Nor
    can it return an optional, so it returns a list of one value or none, which is indexed.
    """
    source = substitute(
        source, r"\.\s*(indexOf|lastIndexOf)(?=\s*\()", lambda call: f".{call[1]}InTextOrList"
    )
    return append_to_calls(source, r"\.\s*validate|\bformat\.named", "[?0]")


@lru_cache(maxsize=256)
def _environment(variables: tuple[str, ...]) -> cel.Env:
    from cel_expr_python import cel

    return cel.NewEnv(
        config=cel.NewEnvConfigFromYaml(_EXTENSIONS),
        variables=dict.fromkeys(variables, cel.Type.DYN),
        functions=_declarations(),
    )


@cache
def _declarations() -> list[cel.FunctionDecl]:
    from cel_expr_python import cel

    from keelhook.tools.check.schema.cel.functions import FUNCTIONS

    overloads: dict[str, list[cel.Overload]] = {}
    for signature, function in FUNCTIONS.items():
        name, *parameters, result = re.findall(r"[\w.]+", signature)
        # At run time, the library matches no argument with a dynamic parameter.
        choices = [_ANY_TYPE if each == "dyn" else (each.upper(),) for each in parameters]
        overloads.setdefault(name.removeprefix("."), []).extend(
            cel.Overload(
                "_".join((name, *types)),
                return_type=getattr(cel.Type, result.upper()),
                parameters=[getattr(cel.Type, each) for each in types],
                is_member=name.startswith("."),
                impl=function,
            )
            for types in product(*choices)
        )
    return [cel.FunctionDecl(name, each) for name, each in overloads.items()]


def _holds_unreadable_text(variables: Mapping[str, Any]) -> bool:
    """The library cuts text off at a NUL, and fails on half of a surrogate pair."""
    try:
        return b"\\u0000" in msgspec.json.encode(variables)
    except UnicodeEncodeError:
        return True


def _reason(message: str) -> str:
    plain = (words for mark, words in _LIMITS.items() if mark in message)
    return next(plain, _STATUS_CODE.sub("", message.partition("\n")[0]))
