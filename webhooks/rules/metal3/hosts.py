"""What CAPM3 matches against the labels of hosts: host selectors and failure domains."""

from collections.abc import Iterator

from keelhook.objects.fields import Field
from keelhook.objects.names import LABEL_VALUE, QUALIFIED_NAME
from keelhook.webhooks.model.checks import variable_in
from keelhook.webhooks.model.faults import Fault, Mode, Reason
from keelhook.webhooks.model.rule import Context, Rule
from keelhook.webhooks.model.selectors import (
    Requirement,
    is_label_value,
    label_key_faults,
    label_value_faults,
)
from keelhook.webhooks.model.wording import either, quote
from keelhook.webhooks.rules.metal3.clusters import CLUSTER_SPECS, ClusterSpec
from keelhook.webhooks.rules.metal3.machines import Metal3MachineSpec, machine_rule
from keelhook.webhooks.rules.metal3.versions import entry_name
from keelhook.webhooks.rules.moves import tolerated_in_a_move

_MATCH_LABELS = Field.at("hostSelector.matchLabels")
_MATCH_EXPRESSIONS = Field.at("hostSelector.matchExpressions")
_FAILURE_DOMAIN = Field.at("failureDomain")
_FAILURE_DOMAINS = Field.at("failureDomains")

_WITH_A_SET = ("in", "notin")
_WITH_NO_VALUE = ("exists", "!")
_WITH_A_NUMBER = ("gt", "lt")
_OPERATORS = (*_WITH_A_SET, *_WITH_NO_VALUE, "=", "==", "!=", *_WITH_A_NUMBER)
#: How other selectors of Kubernetes spell them.
_TRANSLATIONS = {"doesnotexist": "!", "equals": "=", "notequals": "!=", ">": "gt", "<": "lt"}
_LARGEST_NUMBER = 2**63 - 1


@tolerated_in_a_move
def host_selector_is_valid(spec: Metal3MachineSpec, context: Context) -> Iterator[Fault]:
    """A `hostSelector` holds valid label keys and values, and operators that CAPM3 knows.

    Those are `in`, `notin`, `exists`, `!`, `=`, `==`, `!=`, `gt` and `lt`, in any case.
    `DoesNotExist` is not among them. With any other selector CAPM3 never chooses a host.
    A placeholder that a ClusterClass patch replaces must be valid too, such as `to-be-patched`.
    """
    selector = spec.host_selector
    if selector is None:
        return
    # Making a Field costs more than these tests, so that is left until there is a fault.
    for key, value in selector.match_labels.items():
        if not (QUALIFIED_NAME.fullmatch(key) and LABEL_VALUE.fullmatch(value)):
            yield from label_key_faults(_MATCH_LABELS / key, key)
            yield from label_value_faults(_MATCH_LABELS / key, value)
    for index, requirement in enumerate(selector.match_expressions):
        if not _is_valid(requirement):
            item = _MATCH_EXPRESSIONS.item(index, requirement.key)
            yield from _requirement_faults(item, requirement, context)


def _is_valid(requirement: Requirement) -> bool:
    operator, values = requirement.operator.lower(), requirement.values
    return (
        QUALIFIED_NAME.fullmatch(requirement.key) is not None
        and operator in _OPERATORS
        and not _count_problem(operator, len(values))
        and all(map(_is_number if operator in _WITH_A_NUMBER else LABEL_VALUE.fullmatch, values))
    )


def _requirement_faults(item: Field, requirement: Requirement, context: Context) -> Iterator[Fault]:
    if requirement.key:
        yield from label_key_faults(item / "key", requirement.key)
    else:
        yield Fault(item / "key", "no label is named; give its key", Reason.REQUIRED, "")
    written, values = requirement.operator, requirement.values
    operator = written.lower()
    if operator not in _OPERATORS:
        meant = _TRANSLATIONS.get(operator)
        fix = quote(meant) if meant else either(_OPERATORS)
        reason = Reason.NOT_SUPPORTED if written else Reason.REQUIRED
        yield Fault(item / "operator", f"{quote(written)} is not supported; use {fix}", reason)
    elif problem := _count_problem(operator, len(values)):
        unfilled = variable_in(item.read(context.part), "values")
        reason = Reason.INVALID if values else Reason.REQUIRED
        value = unfilled or [operator, sorted(values)]
        yield Fault(item / "values", f"{quote(written)} {problem}", reason, value)
    for index, text in enumerate(values):
        where = (item / "values").item(index)
        if operator in _WITH_A_NUMBER and not _is_number(text):
            yield Fault(where, f"{quote(text)} is not a whole number of 0 or more; give one")
        else:
            yield from label_value_faults(where, text)


def _count_problem(operator: str, count: int) -> str | None:
    if operator in _WITH_A_SET:
        return None if count else "needs values; list at least one"
    if operator in _WITH_NO_VALUE:
        return "takes no values; make the list empty" if count else None
    return None if count == 1 else f"takes exactly one value, not {count}; give one"


def _is_number(text: str) -> bool:
    """A sign would be no valid label value."""
    return text.isascii() and text.isdigit() and len(text) <= 63 and int(text) <= _LARGEST_NUMBER


@tolerated_in_a_move
def cluster_domains_are_label_values(spec: ClusterSpec, context: Context) -> Iterator[Fault]:
    """Each of a Metal3 cluster's `failureDomains` is a valid label value.

    CAPM3 matches it against the hosts' label `infrastructure.cluster.x-k8s.io/failure-domain`.
    It chooses no host at all for a machine whose domain could not be such a label.
    """
    for index, domain in enumerate(spec.failure_domains):
        if not is_label_value(domain.name):
            where = entry_name(_FAILURE_DOMAINS, index, domain.name, context)
            yield from label_value_faults(where, domain.name)


def machine_domain_is_a_label_value(spec: Metal3MachineSpec, context: Context) -> Iterator[Fault]:
    """A Metal3 machine's `failureDomain` should be a valid label value, or it gets no host.

    CAPM3 copies the field from the Machine, so correct it there, or in the MachineDeployment.
    A refusal would only stall the controller that copies it.
    """
    if spec.failure_domain:
        yield from label_value_faults(_FAILURE_DOMAIN, spec.failure_domain)


RULES = (
    machine_rule("metal3-host-selector", check=host_selector_is_valid),
    Rule("metal3-cluster-domains", ClusterSpec, cluster_domains_are_label_values, CLUSTER_SPECS),
    machine_rule("metal3-machine-domain", check=machine_domain_is_a_label_value, mode=Mode.WARN),
)
