"""A CRD's `x-kubernetes-validations`, evaluated as the API server evaluates them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from keelhook.objects.fields import Field
from keelhook.objects.paths import ABSENT, Json, walk
from keelhook.objects.variables import holds_variable
from keelhook.tools.check.schema.cel.bindings import Binder, in_order_of
from keelhook.tools.check.schema.cel.errors import CannotEvaluate, EvaluationError, ExtraMissing
from keelhook.tools.check.schema.cel.expressions import compile_expression
from keelhook.tools.check.schema.cel.source import code_of, substitute
from keelhook.tools.check.schema.nodes import SchemaNode
from keelhook.tools.check.unchecked import CouldNotRun
from keelhook.webhooks.model.faults import Fault, NotChecked, Reason
from keelhook.webhooks.model.wording import quote

VALIDATIONS = "x-kubernetes-validations"
#: Why a fault in a value that an update leaves alone is allowed.
ALREADY_SO = "it was already so"

_FIELD_PATH_STEP = re.compile(r"\.([^.\[]+)|\['((?:\\.|[^'\\])*)'\]")
_LONGEST_MESSAGE = 5 * 1024


def rules_of(node: SchemaNode) -> list[Json]:
    """The rules for this write. One that reads `oldSelf` needs a stored value, or must opt out."""
    if node.value is None:
        return []
    return [
        rule
        for rule in node.schema.get(VALIDATIONS, ())
        if _has_old(node) or rule.get("optionalOldSelf") or not _is_transition(rule["rule"])
    ]


def rule_faults(
    node: SchemaNode, *, unchanged: bool, partial: bool
) -> Iterator[Fault | NotChecked]:
    """`unchanged` says that an update leaves the value as it was stored. Raises ExtraMissing."""
    scope = _Scope(node)
    for rule in rules_of(node):
        try:
            fault = _fault(rule, scope, unchanged)
        except ExtraMissing:
            raise
        except CannotEvaluate as error:
            # A variable may stand where the rule expects another type.
            lacks_value = any(map(holds_variable, _texts(node.value)))
            outcome = NotChecked if lacks_value else CouldNotRun
            yield outcome(node.field, f"the CRD's rule {_name(rule)}: {error}")
            continue
        if fault is None:
            continue
        if partial and isinstance(node.value, dict | list):
            yield NotChecked(node.field, f"the CRD's rule {_name(rule)} needs the whole object")
        elif any(holds_variable(each) for each in _texts(node.value)):
            why = f"the CRD's rule {_name(rule)} may read a ${{VARIABLE}}"
            yield NotChecked(node.field, why)
        else:
            yield fault


class _Scope:
    """The variables of the rules on one value."""

    def __init__(self, node: SchemaNode) -> None:
        self.node = node
        self._binder = Binder()
        self._variables = {"self": self._binder.bind(node.value, node.schema, "self")}
        if _has_old(node):
            old = in_order_of(node.value, node.old, node.schema)
            self._variables["oldSelf"] = self._binder.bind(old, node.schema, "oldSelf")

    def evaluate(self, source: str, *, optional_old: bool = False) -> Any:
        if self._compares_in_any_order(source):
            raise CannotEvaluate("it compares or joins lists whose order does not count")
        variables, times = self._variables, self._binder.times
        if times:
            # A presence test takes a field, not a call.
            fields = rf"\bhas\s*\([^()]*\)|\b({'|'.join(map(re.escape, times))})\b(?!\s*\()"
            source = substitute(source, fields, lambda at: at[1] and f"{at[1]}.{times[at[1]]}()")
        if optional_old:
            old = "optional.of(oldSelf)" if "oldSelf" in variables else "[self][?1]"
            source = f"cel.bind(oldSelf, {old}, {source}\n)"
        return compile_expression(source, ("self", "oldSelf")).evaluate(variables)

    def _compares_in_any_order(self, source: str) -> bool:
        """True unless the other side is the same field's stored value, whose order is aligned."""
        if not (unordered := self._binder.unordered):
            return False
        return any(
            left.replace("oldSelf", "self") != right.replace("oldSelf", "self")
            and any(side.rpartition(".")[2] in unordered for side in (left, right))
            for left, right in _operands(source)
        )


def _fault(rule: Json, scope: _Scope, unchanged: bool) -> Fault | None:
    where = scope.node.field
    try:
        if scope.evaluate(rule["rule"], optional_old=bool(rule.get("optionalOldSelf"))) is True:
            return None
    except EvaluationError as error:
        return Fault(where, f"the CRD's rule {_name(rule)} fails with an error: {error}")
    steps = _FIELD_PATH_STEP.findall(rule.get("fieldPath", ""))
    where /= Field(tuple(plain or re.sub(r"\\(.)", r"\1", quoted) for plain, quoted in steps))
    ratcheted = unchanged and not _is_transition(rule["rule"])
    return Fault(
        where, _message(rule, scope), Reason.INVALID, excuse=ALREADY_SO if ratcheted else ""
    )


def _message(rule: Json, scope: _Scope) -> str:
    if source := rule.get("messageExpression"):
        with suppress(CannotEvaluate, EvaluationError):
            text = scope.evaluate(source)
            if isinstance(text, str) and text.strip() and "\n" not in text.strip():
                return text.strip()[:_LONGEST_MESSAGE]
    return " ".join((rule.get("message") or f"breaks the CRD's rule {rule['rule']}").split())


def _name(rule: Json) -> str:
    return quote(" ".join((rule.get("message") or rule["rule"]).split()))


def _has_old(node: SchemaNode) -> bool:
    return node.old is not ABSENT and node.old is not None


def _texts(value: Any) -> Iterator[Any]:
    """Every key and value."""
    yield value
    for path, each in walk(value):
        yield from (*path[-1:], each)


@cache
def _is_transition(source: str) -> bool:
    return re.search(r"(?<![.\w])oldSelf\b", code_of(source)) is not None


@cache
def _operands(source: str) -> list[tuple[str, str]]:
    """The fields on each side of every `==`, `!=` and `+`. A side that is no field is ""."""
    code = code_of(source)
    return [
        (left[0] if left else "", right[1] if right else "")
        for operator in re.finditer(r"\s*(?:==|!=|\+)", code)
        for left in [re.search(r"[\w.]+$", code[: operator.start()])]
        for right in [re.match(r"\s*([\w.]++)(?!\s*[(\[])", code[operator.end() :])]
    ]
