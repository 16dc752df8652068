import json
import subprocess
import sys

import pytest

from keelhook.objects.errors import UserError
from keelhook.tools.check.run import CheckOptions, check_paths
from keelhook.tools.sandbox.definitions import PRACTICE_CRDS
from tests.support.shared import shared
from tests.tools.check import widgets
from tests.tools.check.checking import TEMPLATE, brief, messages, report_on
from tests.tools.check.gadgets import CRD, each_case, gadget

#: Runs the command without the named modules, then prints which of the extra's were imported.
PROGRAM = """
import sys
sys.modules.update(dict.fromkeys(sys.argv.pop(1).split()))
import keelhook.app.serve
from keelhook.tools.cli import main
try:
    main()
finally:
    print(*(name for name in ("cel_expr_python", "re2") if sys.modules.get(name)), file=sys.stderr)
"""


@pytest.fixture
def check(tmp_path):
    def check(text, crd=CRD, **options):
        (tmp_path / "crd.yaml").write_text(crd)
        return report_on(tmp_path, text, crds=[tmp_path / "crd.yaml"], **options)

    return check


def run(folder, text, crd, without=""):
    (folder / "crd.yaml").write_text(crd)
    command = [sys.executable, "-c", PROGRAM, without, "check", "-ojson", "--crds=crd.yaml", "-"]
    done = subprocess.run(command, input=text, cwd=folder, capture_output=True, text=True)
    (result,) = json.loads(done.stdout)["results"]
    return [finding["message"] for finding in result["findings"]], done.stderr.split()


def with_rule(field, rule):
    anchor = f"              {field}:\n"
    head, tail = CRD.split(anchor)
    rules = "x-kubernetes-validations: "
    return head + anchor + tail.replace(f"{rules}[", f"{rules}[{json.dumps({'rule': rule})}, ", 1)


@each_case
def test_values(check, lines, message):
    assert messages(check(gadget(lines))) == ([message] if message else [])


def test_every_rule_that_fails_is_reported(check):
    report = check(gadget("spec: {namespace: a, x-y: b, maybe: '', port: 0}"))

    assert messages(report) == ["spec: not both", "spec: is empty", "spec.port: no port"]


def test_rules_wait_for_a_malformed_value_but_run_beside_it(check):
    assert brief(check(gadget("spec: {least: many, port: 0}"))) == [
        "5:8 deny schema spec.least",
        "5:21 deny schema spec.port",
    ]
    assert brief(check(gadget("spec:\n  least: ${LEAST}"))) == [
        "1:1 not-checked schema",
        "5:1 not-checked schema spec",
        "6:3 not-checked schema spec.least",
    ]


@pytest.mark.parametrize(
    ("crd", "lines", "options", "reason"),
    [
        (CRD, "spec: {port: '${PORT}'}", {}, '"no port" may read a ${VARIABLE}'),
        (CRD, "spec: {least: 6}", {"partial": True}, "needs the whole object"),
        (with_rule("share", "self.invented()"), "spec: {share: 1}", {}, "does not compile here"),
        (
            with_rule("zones", "self == ['a', 'b']"),
            "spec: {zones: [b, a]}",
            {},
            "compares or joins lists whose order does not count",
        ),
        (CRD.replace("format: byte", "format: email"), "spec: {blob: ab}", {}, "the format email"),
    ],
    ids=["variable", "patch", "newer function", "set", "format"],
)
def test_what_cannot_be_evaluated_is_not_checked(check, crd, lines, options, reason):
    ((_, finding),) = check(gadget(lines), crd, **options).entries()

    assert finding.is_unchecked
    assert reason in finding.message
    assert finding.severity == ("not-checked" if crd == CRD or "format" in reason else "error")


def test_without_the_extra_nothing_passes_in_silence(tmp_path):
    crd = CRD.replace("x-y: {type: string}", "x-y: {type: string, pattern: '^(a$|b)'}")
    text = gadget("""spec: {letters: '123', x-y: "a\\n"}""")

    found, _ = run(tmp_path, text, crd, without="cel_expr_python re2")

    assert found == [
        "not checked: the CRD's CEL rules, since CEL needs the extra keelhook[cel]; install it",
        "not checked: the pattern ^[[:alpha:]]+$ needs the extra keelhook[cel]; install it",
        '"a\\n" must match ^(a$|b)',
    ]


def test_cel_is_imported_only_for_a_rule_that_must_run(tmp_path):
    assert run(tmp_path, widgets.widget("spec: {}"), f"{widgets.CRD}---\n{CRD}") == ([], [])
    assert run(tmp_path, gadget(""), CRD) == ([], ["cel_expr_python", "re2"])


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("Metal3Clustr", 'did you mean "Metal3Cluster"? If not, add its CRD to --crds'),
        ("Meta13Cluster", 'did you mean "Metal3Cluster"? If not, add its CRD to --crds'),
        ("Zebra", "add its CRD to --crds"),
    ],
)
def test_a_kind_that_its_group_lacks(tmp_path, kind, expected):
    text = TEMPLATE.replace("Metal3MachineTemplate", kind)

    assert messages(report_on(tmp_path, text, crds=[PRACTICE_CRDS])) == [
        f'kind: "{kind}" is no known kind of infrastructure.cluster.x-k8s.io; {expected}'
    ]


def test_another_providers_kind_has_no_schema_but_is_no_misspelling(tmp_path):
    text = TEMPLATE.replace("Metal3", "Docker")

    report = report_on(tmp_path, text, crds=[PRACTICE_CRDS])

    assert (messages(report), report.without_schema) == ([], 1)


def test_a_crd_that_is_applied_with_its_objects_judges_them(check):
    report = check(f"{widgets.CRD}---\n{widgets.widget('spec: {size: 10}')}")

    assert messages(report) == ["spec.size: 10 is out of range; use at most 9"]


def test_a_patch_of_a_crd_is_no_schema(check):
    patch = widgets.CRD.partition("    schema:")[0]

    assert (
        check(f"{patch}---\n{widgets.widget('')}", CRD.replace(".com", ".org")).without_schema == 1
    )


def test_objects_with_no_schema_are_counted(tmp_path, check):
    built_in = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}}"
    text = "\n---\n".join([TEMPLATE, gadget(""), built_in])

    assert report_on(tmp_path, text).without_schema == 2
    assert check(text).without_schema == 1


def test_labels_are_judged_without_a_crd(tmp_path):
    text = TEMPLATE.replace("  name: workers\n", "  name: workers\n  labels: {a: b c, d: '${E}'}\n")

    assert brief(report_on(tmp_path, text)) == [
        "5:12 deny schema metadata.labels.a",
        "5:20 not-checked schema metadata.labels.d",
    ]


def test_update_needs_a_cluster(tmp_path):
    with pytest.raises(UserError, match="--update reads the stored objects from a cluster"):
        report_on(tmp_path, TEMPLATE, update=True)


@pytest.mark.parametrize(
    ("case", "field"),
    [
        ("misspelt-kind", "kind"),
        ("object-metadata", "metadata.labels.site"),
        ("repeated-argument", "joinConfiguration.nodeRegistration.kubeletExtraArgs"),
    ],
)
def test_mistakes_from_the_field(case, field):
    options = CheckOptions(crds=[shared("crds", "metal3"), shared("crds", "cluster-api-1.14")])

    report = check_paths([shared("cases", f"{case}.yaml")], options)

    (denial,) = (entry for _, entry in report.entries() if entry.severity == "deny")
    assert denial.field.endswith(field)
