"""The verdict of a set of policies and their bindings on one write."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from keelhook.objects.fields import ROOT, Field
from keelhook.tools.check.policies.definitions import GROUP, Binding, Policy, ResourceRule
from keelhook.tools.check.policies.matching import matched_version, matches, names_resource
from keelhook.tools.check.policies.params import Misconfigured, Params
from keelhook.tools.check.policies.validations import Failure, PolicyProgram
from keelhook.tools.check.policies.writes import AdmittedWrite
from keelhook.tools.check.unchecked import ASK_FOR_NAMESPACE, failing, tells_of_failed_read
from keelhook.webhooks.engine.failures import not_checked
from keelhook.webhooks.model.cluster import FactsMissing, ReadFailed
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.verdict import Finding, Severity, Verdict

#: The gravest first.
_ACTIONS = {"Deny": Severity.DENY, "Warn": Severity.WARN, "Audit": Severity.AUDIT}
_NO_DEFAULTS = " (judged without the defaults of its CRD; add --crds)"


class PolicyValidator:
    def __init__(
        self, policies: Mapping[str, Policy], bindings: Iterable[Binding], params: Params
    ) -> None:
        self._params = params
        self._bindings: defaultdict[str, list[Binding]] = defaultdict(list)
        for binding in bindings:
            self._bindings[binding.policy_name].append(binding)
        # A policy without a binding does nothing.
        self._policies = {name: policies[name] for name in sorted(policies.keys() & self._bindings)}
        self._programs = {name: PolicyProgram(policy) for name, policy in self._policies.items()}

    def resource_rules(self) -> Iterator[ResourceRule]:
        for policy in self._policies.values():
            yield from policy.match_constraints.resource_rules

    def names_kind(self, request: Request) -> bool:
        """Whether some policy's rules name the object's kind, for any operation."""
        # No policy may guard policies or bindings, or a mistake could never be mended.
        if request.group == GROUP and "AdmissionPolicy" in request.kind:
            return False
        plural = self._params.find_resource(request.group, request.kind).plural
        return any(names_resource(rule, request.group, plural) for rule in self.resource_rules())

    def validate(self, request: Request) -> Verdict:
        """Takes the request as validating admission gets it: mutated, pruned and defaulted."""
        verdict = Verdict(applied=False)
        if not self.names_kind(request):
            return verdict
        resource = self._params.find_resource(request.group, request.kind)
        write = AdmittedWrite(request, resource, self._params.cluster)
        for name in self._policies:
            for binding in self._bindings[name]:
                if (findings := self._findings(name, binding, write)) is not None:
                    verdict.applied = True
                    verdict.findings += findings
        verdict.findings = [*dict.fromkeys(verdict.findings)]
        return verdict

    def _findings(self, name: str, binding: Binding, write: AdmittedWrite) -> list[Finding] | None:
        """None when the binding does not apply."""
        policy = self._policies[name]
        try:
            if not self._applies(policy, binding, write):
                return None
            return [*self._run(name, binding, write)]
        except (FactsMissing, ReadFailed) as error:
            return [_unchecked(name, _action(binding), Failure(str(error), unknown=True))]
        except Misconfigured as error:
            if policy.failure_policy == "Ignore":
                return []
            return [Finding(name, Severity.DENY, ROOT, f"the policy cannot run: {error}")]

    def _applies(self, policy: Policy, binding: Binding, write: AdmittedWrite) -> bool:
        try:
            if not matches(policy.match_constraints, write):
                return False
        except FactsMissing:
            if matches(binding.match_resources, write):
                raise
            return False
        if policy.param_kind:  # The API server fails on this before it looks at the binding.
            self._params.require_kind(policy.param_kind)
        return matches(binding.match_resources, write)

    def _run(self, name: str, binding: Binding, write: AdmittedWrite) -> Iterator[Finding]:
        policy = self._policies[name]
        criteria = policy.match_constraints
        version = matched_version(criteria.resource_rules, criteria, write)
        action = _action(binding)
        for param in self._params.collect(policy.param_kind, binding.param_ref, write):
            inputs = write.inputs(version) | ({"params": param} if policy.param_kind else {})
            conditions = write.for_conditions(inputs, version)
            for failure in self._programs[name].failures(inputs, conditions):
                yield _finding(name, action, failure, write, version)


def _action(binding: Binding) -> Severity:
    return next(_ACTIONS[each] for each in _ACTIONS if each in binding.validation_actions)


def _unchecked(name: str, action: Severity, failure: Failure) -> Finding:
    finding = not_checked(name, ROOT, failure.message)
    needs_namespace = action is Severity.DENY and failure.message.endswith(ASK_FOR_NAMESPACE)
    could_not_run = failure.could_not_run or tells_of_failed_read(failure.message)
    return failing(finding) if could_not_run or needs_namespace else finding


def _finding(
    name: str, action: Severity, failure: Failure, write: AdmittedWrite, version: str
) -> Finding:
    if failure.unknown:
        return _unchecked(name, action, failure)
    request, resource = write.request, write.resource
    where, message = Field(failure.path), failure.message
    if table := resource.table_between(request.version, version):
        where = Field.of(table.rename_path(failure.path, request.object["apiVersion"]))
    if failure.reads_absent_field and not (resource.has_crd or resource.built_in or request.stored):
        message += _NO_DEFAULTS
    return Finding(name, Severity.DENY if failure.always_denies else action, where, message)
