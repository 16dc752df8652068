"""The view of a Kubernetes label selector, and the faults that make one invalid."""

from collections.abc import Iterator, Mapping

from keelhook.objects import names
from keelhook.objects.fields import ROOT, Field
from keelhook.objects.selectors import SelectorTerm
from keelhook.webhooks.model.faults import Fault, Reason, one_of
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import quote

_NAME_SYNTAX = "up to 63 letters, digits and -_. with a letter or digit at both ends"
_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")


class Requirement(View):
    key: str = ""
    operator: str = ""
    values: list[str] = []


class LabelSelector(View):
    match_labels: dict[str, str] = {}
    match_expressions: list[Requirement] = []

    @property
    def is_empty(self) -> bool:
        return not self.match_labels and not self.match_expressions

    @property
    def terms(self) -> Iterator[SelectorTerm]:
        yield from (SelectorTerm(key, "In", (value,)) for key, value in self.match_labels.items())
        for each in self.match_expressions:
            yield SelectorTerm(each.key, each.operator, each.values)

    @property
    def keys(self) -> set[str]:
        return {term.key for term in self.terms}

    @property
    def is_valid(self) -> bool:
        return next(self.faults(ROOT), None) is None

    def matches(self, labels: Mapping[str, str]) -> bool:
        """For a valid selector. An empty one matches everything."""
        return all(term.holds(labels) for term in self.terms)

    def faults(self, where: Field) -> Iterator[Fault]:
        for key, value in self.match_labels.items():
            yield from label_key_faults(where / "matchLabels" / key, key)
            yield from label_value_faults(where / "matchLabels" / key, value)
        for index, requirement in enumerate(self.match_expressions):
            item = (where / "matchExpressions").item(index, requirement.key)
            yield from _requirement_faults(item, requirement)


def _requirement_faults(where: Field, requirement: Requirement) -> Iterator[Fault]:
    operator, values = requirement.operator, requirement.values
    yield from label_key_faults(where / "key", requirement.key)
    yield from one_of(where / "operator", operator, _OPERATORS)
    if operator in ("In", "NotIn") and not values:
        message = f"{quote(operator)} needs values; list at least one"
        yield Fault(where / "values", message, Reason.REQUIRED)
    if operator in ("Exists", "DoesNotExist") and values:
        message = f"{quote(operator)} takes no values; remove them"
        yield Fault(where / "values", message, Reason.FORBIDDEN)
    for index, value in enumerate(values):
        yield from label_value_faults((where / "values").item(index), value)


def is_label_key(key: str) -> bool:
    return names.QUALIFIED_NAME.fullmatch(key) is not None


def is_label_value(value: str) -> bool:
    return names.LABEL_VALUE.fullmatch(value) is not None


def label_key_faults(where: Field, key: str) -> Iterator[Fault]:
    if not is_label_key(key):
        fix = f"use {_NAME_SYNTAX}, after an optional DNS name and /"
        yield Fault(where, f"{quote(key)} is not a label key; {fix}", value=key)


def label_value_faults(where: Field, value: str) -> Iterator[Fault]:
    if not is_label_value(value):
        yield Fault(where, f"{quote(value)} is not a label value; use {_NAME_SYNTAX}", value=value)
