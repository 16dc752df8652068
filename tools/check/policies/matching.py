"""Whether a policy's or a binding's rules and selectors match a write."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from keelhook.objects.fields import LABELS, map_at
from keelhook.objects.selectors import SelectorTerm
from keelhook.tools.check.policies.definitions import MatchResources, ResourceRule
from keelhook.tools.check.policies.inputs import PolicyInput
from keelhook.tools.check.policies.writes import AdmittedWrite
from keelhook.webhooks.model.cluster import FactsMissing
from keelhook.webhooks.model.kinds import NAME_LABEL
from keelhook.webhooks.model.selectors import LabelSelector

#: Raises FactsMissing when the answer is not known.
_Test = Callable[[], object]


def matches(criteria: MatchResources, write: AdmittedWrite) -> bool:
    """Raises FactsMissing, unless a test that can be made already says no."""
    rules, excluded = criteria.resource_rules, criteria.exclude_resource_rules
    return _all_hold(
        (
            lambda: not rules or matched_version(rules, criteria, write),
            lambda: not matched_version(excluded, criteria, write),
            lambda: _selects_object(criteria.object_selector, write),
            lambda: _selects_namespace(criteria.namespace_selector, write),
        )
    )


def matched_version(
    rules: Sequence[ResourceRule], criteria: MatchResources, write: AdmittedWrite
) -> str:
    """The version in which the rules take the object, or "" if they do not match it."""
    written = write.request.version
    for rule in rules:
        if _lists(rule.api_versions, written) and _covers(rule, write):
            return written
    for rule in rules if criteria.match_policy == "Equivalent" else ():
        for version in write.resource.versions or rule.api_versions:
            if version in rule.api_versions and _covers(rule, write):
                if write.resource.versions or write.resource.table_between(written, version):
                    return version
                kind = write.resource.kind
                raise FactsMissing(f"it names {version}, and how a {kind} reads there is not known")
    return ""


def names_resource(rule: ResourceRule, group: str, plural: str) -> bool:
    """A subresource such as `machines/status` is another resource, but `machines/*` is both."""
    names = [resource.removesuffix("/*") for resource in rule.resources]
    return _lists(rule.api_groups, group) and _lists(names, plural)


def selects(selector: LabelSelector, obj: PolicyInput) -> bool:
    """Raises FactsMissing if the answer depends on a label that is not known."""
    labels = {key: value or "" for key, value in map_at(LABELS, obj.value).items()}

    def holds(term: SelectorTerm) -> bool:
        # A namespace's name is known even where the Namespace is not.
        is_name = term.key == NAME_LABEL and term.key in labels and not obj.from_file
        shallow = term.operator in ("Exists", "DoesNotExist")
        why = obj.why_unknown(("metadata", "labels", term.key), shallow=shallow)
        if why and not is_name:
            raise FactsMissing(why)
        return term.holds(labels)

    return _all_hold(partial(holds, term) for term in selector.terms)


def _covers(rule: ResourceRule, write: AdmittedWrite) -> bool:
    """Whether the rule matches in all but the version."""
    resource = write.resource
    return (
        names_resource(rule, resource.group, resource.plural)
        and _lists(rule.operations, write.request.operation)
        and _all_hold(
            (
                lambda: not rule.resource_names or write.name() in rule.resource_names,
                lambda: rule.scope == "*" or rule.scope == _scope(write),
            )
        )
    )


def _scope(write: AdmittedWrite) -> str:
    return "Namespaced" if write.is_namespaced() else "Cluster"


def _selects_object(selector: LabelSelector, write: AdmittedWrite) -> bool:
    old = write.request.old
    return (old is not None and selects(selector, PolicyInput(old))) or selects(
        selector, write.object
    )


def _selects_namespace(selector: LabelSelector, write: AdmittedWrite) -> bool:
    if write.resource.is_namespace:
        return selects(selector, write.object)
    if selector.is_empty or write.namespaced is False:
        return True
    return selects(selector, write.namespace_object)


def _lists(values: Sequence[str], wanted: str) -> bool:
    return "*" in values or wanted in values


def _all_hold(tests: Iterable[_Test]) -> bool:
    doubt = None
    for test in tests:
        try:
            if not test():
                return False
        except FactsMissing as error:
            doubt = doubt or error
    if doubt:
        raise doubt
    return True
