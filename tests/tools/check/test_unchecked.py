"""Which checks that were not made fail the run, and which pass."""

import json
import sys

import pytest
import yaml

from keelhook.tools.check.schema.cel import expressions
from keelhook.webhooks.model.settings import Settings
from tests.apiserver.policy_set import policy, rule
from tests.tools.check import gadgets, widgets
from tests.tools.check.checking import (
    BORROWING,
    MAPPED,
    TEMPLATE,
    brief,
    command,
    messages,
    report_on,
)

RULE = "metal3-data-template-namespace"
HOMELESS = BORROWING.replace("  namespace: edge\n", "")
AZURE_IDENTITY = """\
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: one}
spec: {type: ServicePrincipal, clientSecret: {name: key, namespace: core}}
"""


def denying_in_edge(mode):
    return {"rules": {RULE: mode}, "namespaces": [{"names": ["edge"], "rules": {RULE: "deny"}}]}


@pytest.mark.parametrize(
    ("text", "settings", "status"),
    [
        pytest.param(HOMELESS, {}, 2, id="a denying rule needs it"),
        pytest.param(TEMPLATE.replace("  namespace: edge\n", ""), {}, 0, id="no rule needs it"),
        pytest.param(HOMELESS, {"rules": {RULE: "warn"}}, 0, id="a warning rule needs it"),
        pytest.param(HOMELESS, denying_in_edge("warn"), 2, id="it denies in one namespace"),
        pytest.param(HOMELESS, denying_in_edge("off"), 2, id="it runs in one namespace"),
        pytest.param(BORROWING.replace("edge", "${NAMESPACE}"), {}, 0, id="a variable"),
        pytest.param(AZURE_IDENTITY, {}, 0, id="the rule could only warn"),
    ],
)
def test_an_object_without_a_namespace(tmp_path, text, settings, status):
    report = report_on(tmp_path, text, settings=Settings.model_validate(settings))

    assert report.exit_status == status
    assert any(message.endswith("; give it with -n") for message in messages(report)) == bool(
        status
    )


def test_a_fault_that_only_some_namespaces_deny(tmp_path):
    settings = {
        "rules": {"*": "off"},
        "namespaces": [{"names": ["edge"], "rules": {"metal3-image": "deny"}}],
    }
    text = HOMELESS.replace("url: https://images.example.com/node.qcow2", "url: ''")

    report = report_on(tmp_path, text, settings=Settings.model_validate(settings))

    assert brief(report) == ["9:9 error metal3-image spec.template.spec.image.url"]


@pytest.mark.parametrize(
    ("expression", "action", "status"),
    [
        ("object.metadata.namespace == 'edge'", "Deny", 2),
        ("object.metadata.namespace == 'edge'", "Warn", 0),
        ("object.metadata.name == 'workers'", "Deny", 0),
        ("request.userInfo.username == 'anna'", "Deny", 0),
        ("object.invented()", "Deny", 2),
        ("object.invented()", "Warn", 2),
    ],
)
def test_a_policy(tmp_path, expression, action, status):
    rules = [rule("metal3machinetemplates", "*")]
    (tmp_path / "p.json").write_text(
        json.dumps(policy("p", expression, rules=rules, action=action))
    )
    text = TEMPLATE.replace("  namespace: edge\n", "")

    assert report_on(tmp_path, text, policies=[tmp_path / "p.json"]).exit_status == status


@pytest.fixture
def without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cel_expr_python", None)
    expressions._compile.cache_clear()
    expressions._environment.cache_clear()


@pytest.mark.parametrize(
    ("option", "definition", "text"),
    [
        ("--crds", gadgets.CRD, gadgets.gadget("")),
        (
            "--policies",
            json.dumps(policy("p", "true", rules=[rule("metal3machinetemplates", "*")])),
            TEMPLATE,
        ),
    ],
    ids=["a CRD's rule", "a policy"],
)
def test_without_the_extra(tmp_path, capsys, without_the_extra, option, definition, text):
    (tmp_path / "given.yaml").write_text(definition)
    (tmp_path / "object.yaml").write_text(text)
    arguments = "check", option, tmp_path / "given.yaml", tmp_path / "object.yaml"

    status, output = command(capsys, *arguments)
    accepted, report = command(capsys, *arguments, "--allow-unchecked", "-ojson")

    assert (status, accepted) == (2, 0)
    assert "CEL needs the extra keelhook[cel]" in output
    assert "add --allow-unchecked" in output
    assert json.loads(report)["summary"]["findings"]["not-checked"] == 1


def test_a_missing_fact_does_not_hide_a_crds_rule_that_could_not_run(tmp_path, without_the_extra):
    crd = gadgets.CRD.replace("example.com", "infrastructure.cluster.x-k8s.io")
    crd = crd.replace("Gadget", "Metal3MachineTemplate").replace("name: v1\n", "name: v1beta2\n")
    definition = yaml.safe_load(crd)
    schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    schema["properties"] = {
        "spec": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    }
    (tmp_path / "crd").write_text(json.dumps(definition))

    report = report_on(tmp_path, MAPPED, crds=[tmp_path / "crd"])

    assert report.exit_status == 2
    assert any("CEL needs the extra keelhook[cel]" in each for each in messages(report))


def test_allowing_what_is_unchecked_allows_nothing_else(tmp_path, capsys):
    (tmp_path / "denied.yaml").write_text(BORROWING)
    assert command(capsys, "check", "--allow-unchecked", tmp_path)[0] == 1

    (tmp_path / "broken.yaml").write_text("a: [")
    assert command(capsys, "check", "--allow-unchecked", tmp_path)[0] == 2


@pytest.mark.parametrize("number", [2**31, -(2**31) - 1])
def test_a_number_beyond_int32_draws_a_warning(tmp_path, number):
    (tmp_path / "crd.yaml").write_text(widgets.CRD)
    text = widgets.widget(f"spec: {{small: {number}}}")

    report = report_on(tmp_path, text, crds=[tmp_path / "crd.yaml"])

    assert brief(report) == ["5:8 warn schema spec.small"]
    assert messages(report) == [
        f"spec.small: {number} does not fit an int32; use -2147483648 to 2147483647 "
        "(allowed, as only newer API servers refuse it)"
    ]


def test_a_namespace_is_not_asked_for_where_a_variable_would_still_hide_the_verdict(tmp_path):
    text = BORROWING.replace("  namespace: edge\n", "").replace("core", "${NAMESPACE}")

    report = report_on(tmp_path, text)

    assert brief(report) == [
        "14:9 not-checked metal3-data-template-namespace spec.template.spec.dataTemplate.namespace"
    ]
    assert report.exit_status == 0
