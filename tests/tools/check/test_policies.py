"""`check --policies` without a cluster: what it cannot know, its reports, and bad policy files.

tests/apiserver/test_policies.py compares its verdicts with the API server's.
"""

import json
import subprocess
import sys

import pytest

from keelhook.objects.errors import UserError
from keelhook.tools.report.output import Format, render
from keelhook.webhooks.model.settings import Settings
from tests.apiserver.policy_set import (
    CONFIG_MAP,
    CRDS,
    GROUP,
    core,
    named,
    param_ref,
    policy,
    rule,
    term,
)
from tests.support.shared import ROOT
from tests.tools.check.checking import OLD_TEMPLATE, TEMPLATE, brief, messages, report_on

EXAMPLES = ROOT / "examples/policies"
MIRROR = (EXAMPLES / "images-from-mirror.yaml").read_text()
NO_RULES = Settings.model_validate({"rules": {"*": "off"}})
VARIABLE = "it reads a value that holds a ${VARIABLE}"


def widget(namespace="edge", labels=None, version="v1", **spec):
    return core("Widget", "one", namespace, labels, spec=spec) | {
        "apiVersion": f"{GROUP}/{version}"
    }


@pytest.fixture
def judge(tmp_path):
    def judge(policies, *objects, **options):
        path = tmp_path / "policies.yaml"
        path.write_text(policies if isinstance(policies, str) else json.dumps(policies))
        texts = (each if isinstance(each, str) else json.dumps(each) for each in objects)
        return report_on(tmp_path, *texts, policies=[path], settings=NO_RULES, **options)

    return judge


def outcomes(report):
    """The severity of each finding, or the reason why it was not checked."""
    return [
        entry.message.rpartition(": ")[2] if entry.is_unchecked else entry.severity
        for _, entry in report.entries()
    ]


def test_a_finding_names_the_field_of_the_files_own_version(judge):
    rules = [rule("metal3machinetemplates", "*", "v1beta2")]
    raw = policy("raw", "object.spec.template.spec.image.diskFormat == 'raw'", rules=rules)

    assert brief(judge(raw, OLD_TEMPLATE)) == ["12:9 warn raw spec.template.spec.image.format"]


@pytest.mark.parametrize("output", Format)
def test_every_format_has_the_policy_and_the_line(judge, output):
    text = "\n".join(render(judge(MIRROR, OLD_TEMPLATE), output))

    assert "images-from-mirror" in text
    assert "is not on the mirror" in text
    assert any(line in text for line in ("0.yaml:10:", 'ine": 10,', "line=10,"))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("object.spec.size < 5", ["warn"]),
        ("object.spec.note == 'a'", [VARIABLE]),
        ("object['spec'][?'note'].orValue('') != 'a'", [VARIABLE]),
        ("object.spec.note == 'a' && object.spec.size < 5", ["warn"]),
        ("object.spec.note == 'a' || object.spec.size > 5", []),
        ("object.spec.nothing == 1 || object.spec.note == 'a'", [VARIABLE]),
        ("object != null && object.spec != null", []),
        ("object.spec.parts.all(a, [1].filter(a, true) == [1])", []),
        ("size(object.spec) == 3", [VARIABLE]),
        ("'size' in object.spec && has(object.spec.parts)", []),
        ("object.spec.parts.all(part, part.weight == 1)", []),
        ("object.spec.parts.all(part, part.name != 'a')", [VARIABLE]),
        ("object.spec.parts.filter(part, true)[0].name != 'a'", [VARIABLE]),
        ("'object.spec.note' != ''", []),
        (
            "request.userInfo.username != 'a'",
            ["it depends on who writes the object (request.userInfo)"],
        ),
        ("!has(request.userInfo.groups) || request.name == 'one'", []),
        (
            "authorizer.path('/').check('get').allowed()",
            ["it depends on who writes the object (authorizer)"],
        ),
        ("has(object.metadata.uid)", ["it reads metadata.uid, which the API server sets"]),
        (
            "namespaceObject.metadata.labels.a == 'b'",
            ['the Namespace "edge" was not found; add its file, or --kubeconfig'],
        ),
        ("[1].all(object, object == 1)", ['it gives the name "object" a second meaning']),
        ("params == null", ['it reads "params", which the policy does not have']),
    ],
)
def test_only_a_result_that_depends_on_an_unknown_is_not_checked(judge, expression, expected):
    obj = widget(size=7, note="${NOTE}", parts=[{"name": "${NAME}", "weight": 1}])

    assert outcomes(judge(policy("p", expression), obj)) == expected


@pytest.mark.parametrize(
    ("definition", "obj", "expected"),
    [
        (
            {"match": {"objectSelector": term("a", "In", "b")}},
            widget(labels={"a": "${A}"}),
            VARIABLE,
        ),
        ({"match": {"objectSelector": term("a", "In", "b")}}, widget(labels={"c": "${A}"}), None),
        ({"match": {"namespaceSelector": term("a", "Exists")}}, widget("${NAMESPACE}"), VARIABLE),
        (
            {"match": {"namespaceSelector": term("kubernetes.io/metadata.name", "In", "core")}},
            widget(),
            None,
        ),
        (
            {"match": {"namespaceSelector": term("kubernetes.io/metadata.name", "In", "edge")}},
            widget(),
            "warn",
        ),
        (
            {"rules": [rule(scope="Cluster")]},
            widget(None),
            "only its CRD says whether a Widget is namespaced",
        ),
        (
            {"rules": [rule(version="v2")]},
            widget(),
            "it names v2, and how a Widget reads there is not known",
        ),
        (
            {"paramKind": CONFIG_MAP, "bind": param_ref(name="limit")},
            widget(),
            'its params, ConfigMap "limit" in "edge", are in no file; add them, or --kubeconfig',
        ),
    ],
)
def test_a_match_that_cannot_be_decided_is_not_checked(judge, definition, obj, expected):
    assert outcomes(judge(policy("p", "false", **definition), obj)) == [expected] * bool(expected)


def test_a_fragment_is_judged_by_the_fields_that_it_has(judge):
    policies = policy("p", "object.spec.size < 5", "has(object.spec.note)")

    report = judge(policies, widget(size=7), partial=True)

    assert sorted(outcomes(report)) == ["it reads a field that this fragment may lack", "warn"]


def test_the_defaults_of_kubernetes_own_kinds_are_not_guessed(judge):
    pod = core("Pod", "one", "edge", spec={"containers": [{"name": "a", "image": "b"}]})
    each = "object.spec.containers.all(each, each.{} == 'Always')"
    policies = policy(
        "p", *map(each.format, ("image", "imagePullPolicy")), rules=[rule("pods", "")]
    )

    assert sorted(outcomes(judge(policies, pod))) == [
        "it reads a field that Kubernetes may default, which only a dry run can show",
        "warn",
    ]


def test_a_finding_that_a_default_could_mend_asks_for_the_crd(judge):
    policies = policy("p", {"expression": "has(object.spec.colour)", "message": "no colour"})

    assert messages(judge(policies, widget())) == [
        "spec.colour: no colour (judged without the defaults of its CRD; add --crds)"
    ]


def test_a_custom_param_among_the_checked_files_gets_its_defaults(judge, tmp_path):
    (tmp_path / "crds.json").write_text(json.dumps(CRDS))
    goose = core("Goose", "limit", spec={}) | {"apiVersion": f"{GROUP}/v1"}
    policies = policy(
        "p",
        {
            "expression": "false",
            "messageExpression": "params.apiVersion + ' ' + params.spec.colour",
        },
        paramKind={"apiVersion": f"{GROUP}/v2", "kind": "Goose"},
        bind=param_ref(name="limit"),
    )

    report = judge(policies, widget(), goose, crds=[tmp_path / "crds.json"])

    assert messages(report) == [f"{GROUP}/v2 grey"]


def test_variables_that_double_at_each_step_are_cut_short(judge):
    doubling = {f"v{n + 1}": f"variables.v{n} + variables.v{n}" for n in range(60)}
    policies = policy("p", "variables.v60 > 0", variables=named(v0="1", **doubling))

    assert [entry.severity for _, entry in judge(policies, widget()).entries()] == ["error"]


def test_a_policy_or_a_binding_alone_gets_a_warning(judge):
    report = judge([policy("a", "false")[0], policy("b", "false")[1]], widget())

    assert messages(report) == [
        'the policy "a" has no binding, so it does nothing; add one',
        'the binding "b" does nothing: there is no policy "b"',
    ]


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        (
            "  matchConditions:",
            "  matchCondition:",
            ":14:3: .*spec.matchCondition: is not a known field",
        ),
        ("[CREATE, UPDATE]", "[create]", r":12:20: .*operations\[0\]: \"create\" is not valid"),
        ("[v1beta2]", "v1beta2", r":11:7: .*apiVersions: \"v1beta2\" is not a list"),
        ("[Deny]", "[Deny, Warn]", "holds both Deny and Warn"),
        ("  validationActions: [Deny]", "", "spec.validationActions: is missing"),
        ("  variables:", "  validations:", "repeats the key on line 18"),
        ("k8s.io/v1\n", "k8s.io/v2\n", ':3:1: .*apiVersion: use "admissionregistration.k8s.io/v1"'),
        ("kind: Validating", "kind: ", "there is no ValidatingAdmissionPolicy or binding in it"),
        ("[Deny]", "[Deny", "policies.yaml:3[34]:"),
    ],
)
def test_a_faulty_policy_file_stops_the_command(judge, right, wrong, complaint):
    with pytest.raises(UserError, match=complaint):
        judge(MIRROR.replace(right, wrong), TEMPLATE)


def test_two_different_policies_of_one_name_are_refused(judge):
    with pytest.raises(UserError, match="defines it otherwise; keep one"):
        judge([*policy("p", "true"), *policy("p", "false")], widget())


def python(program, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_without_the_extra_a_policy_is_not_checked(tmp_path):
    (tmp_path / "template.yaml").write_text(TEMPLATE)
    program = (
        "import runpy, sys; sys.modules['cel_expr_python'] = None;"
        "runpy.run_module('keelhook.tools', run_name='__main__')"
    )

    output = python(program, "check", f"--policies={EXAMPLES}", "--allow-unchecked", tmp_path)

    assert "CEL needs the extra keelhook[cel]; install it [images-from-mirror]" in output


def test_neither_serve_nor_a_plain_check_loads_policies_or_cel():
    program = (
        "import sys, pathlib, keelhook.tools.cli, keelhook.app.serve;"
        "from keelhook.tools.check.run import CheckOptions, check_paths;"
        "assert check_paths([pathlib.Path(sys.argv[1])], CheckOptions()).results;"
        "print([name for name in sys.modules if 'cel_expr' in name or '.policies' in name])"
    )

    assert python(program, ROOT / "examples/machine.yaml") == "[]\n"


@pytest.mark.parametrize(
    "validation",
    [
        "'x'.matches(object.stringData.key)",
        "{'a': true}[object.stringData.key]",
        {"expression": "false", "messageExpression": "object.stringData.key"},
    ],
)
def test_a_finding_quotes_no_secret(judge, validation):
    policies = policy("peek", validation, rules=[rule("secrets", "")], action="Deny")

    report = judge(policies, core("Secret", "one", "edge", stringData={"key": "hunter2("}))

    assert report.exit_status == 1
    assert "hunter2" not in "".join(render(report, Format.JSON))
