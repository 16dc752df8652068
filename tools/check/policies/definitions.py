"""Policies and bindings, with the API server's defaults and its main reasons to refuse one."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import ConfigDict
from pydantic import Field as Constraint

from keelhook.objects.fields import ROOT, Field
from keelhook.webhooks.model.faults import Fault
from keelhook.webhooks.model.selectors import LabelSelector
from keelhook.webhooks.model.views import View

GROUP = "admissionregistration.k8s.io"
POLICY = "ValidatingAdmissionPolicy"
BINDING = "ValidatingAdmissionPolicyBinding"

_FILLED = Constraint(min_length=1)
_Text = Annotated[str, _FILLED]
_Texts = Annotated[list[str], _FILLED]


class Part(View):
    # Kept, so that a misspelt field in a file can be reported.
    model_config = ConfigDict(extra="allow")

    def faults(self, where: Field) -> Iterator[Fault]:
        """What is wrong between this part's fields."""
        return iter(())


class PolicySelector(LabelSelector, Part):
    pass


class ResourceRule(Part):
    api_groups: _Texts
    api_versions: _Texts
    resources: _Texts
    operations: Annotated[list[Literal["CREATE", "UPDATE", "DELETE", "CONNECT", "*"]], _FILLED]
    resource_names: list[str] = []
    scope: Literal["Cluster", "Namespaced", "*"] = "*"


class MatchResources(Part):
    resource_rules: list[ResourceRule] = []
    exclude_resource_rules: list[ResourceRule] = []
    namespace_selector: PolicySelector = PolicySelector()
    object_selector: PolicySelector = PolicySelector()
    match_policy: Literal["Exact", "Equivalent"] = "Equivalent"


class NamedExpression(Part):
    name: _Text
    expression: _Text


class Validation(Part):
    expression: _Text
    message: str = ""
    message_expression: str = ""
    reason: Literal["Unauthorized", "Forbidden", "Invalid", "RequestEntityTooLarge"] = "Invalid"


class AuditAnnotation(Part):
    key: _Text
    value_expression: _Text


class ParamKind(Part):
    api_version: _Text
    kind: _Text


class Policy(Part):
    """The spec of a ValidatingAdmissionPolicy."""

    match_constraints: MatchResources
    match_conditions: list[NamedExpression] = []
    variables: list[NamedExpression] = []
    validations: list[Validation] = []
    audit_annotations: list[AuditAnnotation] = []
    param_kind: ParamKind | None = None
    failure_policy: Literal["Fail", "Ignore"] = "Fail"

    def faults(self, where: Field) -> Iterator[Fault]:
        if not self.match_constraints.resource_rules:
            yield Fault(where / "matchConstraints" / "resourceRules", "is missing; add a rule")
        if not (self.validations or self.audit_annotations):
            yield Fault(where / "validations", "is missing; add a validation")


class ParamRef(Part):
    name: str = ""
    namespace: str = ""
    selector: PolicySelector | None = None
    parameter_not_found_action: Literal["Allow", "Deny"]

    def faults(self, where: Field) -> Iterator[Fault]:
        if bool(self.name) == (self.selector is not None):
            yield Fault(where, "needs either a name or a selector")


class Binding(Part):
    """The spec of a ValidatingAdmissionPolicyBinding."""

    policy_name: _Text
    validation_actions: Annotated[list[Literal["Deny", "Warn", "Audit"]], _FILLED]
    match_resources: MatchResources = MatchResources()
    param_ref: ParamRef | None = None

    def faults(self, where: Field) -> Iterator[Fault]:
        if {"Deny", "Warn"} <= {*self.validation_actions}:
            yield Fault(where / "validationActions", "holds both Deny and Warn; keep one")


def definition_faults(part: object, where: Field = ROOT) -> Iterator[Fault]:
    """Why the API server would not store this policy or binding, beyond its fields' types."""
    if isinstance(part, list):
        for index, item in enumerate(part):
            yield from definition_faults(item, where.item(index))
    elif isinstance(part, Part):
        for key in part.model_extra or ():
            yield Fault(where / key, "is not a known field; correct or remove it")
        yield from part.faults(where)
        for name, declared in type(part).model_fields.items():
            yield from definition_faults(getattr(part, name), where / (declared.alias or name))
