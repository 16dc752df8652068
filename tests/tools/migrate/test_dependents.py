"""An apiVersion is never raised without what is written for it."""

import pytest

from tests.tools.migrate.converting import converted, values

TYPED = "apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineHealthCheck"
NAMED = f"{{{TYPED}, name: a}}"
WHOLE = f"{{{TYPED}, metadata: {{name: a}}, spec: {{clusterName: a}}}}"


def holder(group, kind, spec):
    return f"apiVersion: {group}/v1\nkind: {kind}\nspec: {spec}\n"


def policy(rule):
    return holder("kyverno.io", "ClusterPolicy", f"{{rules: [{rule}]}}")


@pytest.mark.parametrize(
    ("text", "field", "reason"),
    [
        (f"check: {NAMED}", "check", "such as a Helm chart"),
        (f"check: {{{TYPED}, spec: {{maxUnhealthy: 1}}}}", "check", "such as a Helm chart"),
        *(
            (holder(group, kind, spec % each), field, "a chart's templates")
            for each in (NAMED, WHOLE)
            for group, kind, spec, field in [
                ("helm.toolkit.fluxcd.io", "HelmRelease", "{values: {a: %s}}", "spec.values.a"),
                ("argoproj.io", "Application", "{helm: {a: %s}}", "spec.helm.a"),
            ]
        ),
        (
            holder("flux", "Kustomization", f"{{healthCheckExprs: [{{{TYPED}, current: a}}]}}"),
            "spec.healthCheckExprs[0]",
            "its expressions read the status",
        ),
        (
            policy(f"{{mutate: {{targets: [{NAMED}]}}}}"),
            "spec.rules[0].mutate.targets[0]",
            "the rule's patches",
        ),
        (
            holder("k8s.io", "ValidatingAdmissionPolicy", f"{{paramKind: {{{TYPED}}}}}"),
            "spec.paramKind",
            "neither an object nor a plain reference",
        ),
    ],
)
def test_it_is_held_with_the_reason(text, field, reason):
    result, [report] = converted(text)

    assert result == text
    assert f"convert by hand: {field}.apiVersion: this is left as it is: " in report
    assert reason in report


@pytest.mark.parametrize(
    "text",
    [
        holder("flux", "Kustomization", f"{{healthChecks: [{NAMED}]}}"),
        f"- k8s: {{definition: {WHOLE}}}",
        policy(f"{{generate: {{{TYPED}, name: a, clone: {{name: b}}}}}}"),
    ],
)
def test_what_stands_alone_is_raised(text):
    assert converted(text) == (text.replace("v1beta1", "v1beta2"), [])


@pytest.mark.parametrize("form", ["%s", "{foreach: [%s]}"])
def test_a_generate_rule_is_converted_with_its_data(form):
    def rule(typed, spec):
        generate = (
            form % f"{{{typed}, name: a, data: {{spec: {{clusterName: '{{{{a}}}}', {spec}}}}}}}"
        )
        return policy(f"{{generate: {generate}}}")

    result, reports = converted(rule(TYPED, "nodeStartupTimeout: 5m"))

    expected = rule(TYPED.replace("beta1", "beta2"), "checks: {nodeStartupTimeoutSeconds: 300}")
    assert (values(result), reports) == (values(expected), [])


def test_a_kyverno_variable_that_needs_converting_is_held():
    data = "{spec: {remediationTemplate: '{{a}}'}}"

    result, reports = converted(policy(f"{{generate: {{{TYPED}, data: {data}}}}}"))

    assert "kyverno}" not in result
    assert "convert by hand: spec.rules[0].generate.data.spec.remediationTemplate" in reports[0]
