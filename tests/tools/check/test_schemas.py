import csv
import json

import pytest
import yaml

from keelhook.objects.errors import UserError
from keelhook.tools.check.run import CheckOptions, check_paths
from keelhook.tools.sandbox.definitions import PRACTICE_CRDS
from keelhook.webhooks.model.settings import Settings
from tests.support.shared import shared
from tests.tools.check.checking import OLD_TEMPLATE, TEMPLATE, brief, messages, report_on
from tests.tools.check.widgets import CRD, each_case, widget


@pytest.fixture
def check(tmp_path):
    def check(text, crd=CRD, **options):
        (tmp_path / "crd.yaml").write_text(crd)
        return report_on(tmp_path, text, crds=[tmp_path / "crd.yaml"], **options)

    return check


@each_case
def test_values(check, lines, message):
    assert messages(check(widget(lines))) == ([message] if message else [])


def test_a_patch_may_lack_fields_and_hold_directives(check):
    patch = widget("spec: {parts: [{$patch: replace}], tags: [], either: {}, odd: 1}")

    assert brief(check(patch, partial=True)) == ["5:58 deny unknown-field spec.odd"]


def test_variables_are_not_judged(check):
    assert brief(check(widget("spec:\n  size: ${SIZE}\n  ${KEY}: 1"))) == [
        "6:3 not-checked schema spec.size",
        "7:3 not-checked unknown-field spec.${KEY}",
    ]


def test_a_version_that_is_not_served(check):
    report = check(widget("").replace("/v1", "/v2"))

    assert messages(report) == ['apiVersion: "v2" is not served; use "v1"']


def test_a_kind_of_ours_without_its_crd_is_not_passed_in_silence(check):
    assert messages(check(TEMPLATE)) == [
        "kind: not checked: no CRD for Metal3MachineTemplate was found"
    ]


@pytest.mark.parametrize(
    ("crd", "message"),
    [
        (CRD.replace("maximum: 9", "maximum: nine"), '"widgets.example.com" has a broken schema'),
        (f"{CRD}---\n{CRD.replace('Slow', 'Idle')}", "is defined twice, differently; give one"),
    ],
    ids=["broken", "ambiguous"],
)
def test_unusable_crds(check, crd, message):
    with pytest.raises(UserError, match=message):
        check(widget(""), crd)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (OLD_TEMPLATE.replace("v1beta1", "v1beta2"), "foreign-field"),
        (TEMPLATE.replace("diskFormat: qcow2", "diskFormat: zip"), "metal3-machine-values"),
        (TEMPLATE.replace("diskFormat: qcow2", "diskFormat: ${A}"), "metal3-machine-values"),
    ],
    ids=["pruned field", "enum", "variable"],
)
def test_what_a_rule_reported_is_not_reported_again(tmp_path, text, rule):
    report = report_on(tmp_path, text, crds=[PRACTICE_CRDS])

    assert [entry.rule for _, entry in report.entries()] == [rule]


def test_public_manifests_get_the_api_servers_recorded_verdicts():
    folders = "aws azure baremetal-operator cluster-api hypershift karpenter metal3 nutanix"
    crds = [shared("crds", name) for name in [*folders.split(), "openstack", "vsphere"]]
    modes = {"*": "off", "well-formed": "deny", "schema": "deny", "unknown-field": "deny"}
    options = CheckOptions(crds=crds, settings=Settings.model_validate({"rules": modes}))
    with shared("manifests", "verdicts.tsv").open() as file:
        # The other rows were recorded with their variables filled.
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["input"] == "as-is"]
    refused = {
        (row["file"], row["kind"], row["name"])
        for row in rows
        # ../shared has no CRD for this kind.
        if row["verdict"].startswith("rejected") and row["kind"] != "MachineHealthCheck"
    }
    accepted = {
        (row["file"], row["kind"], row["name"]) for row in rows if row["verdict"] == "accepted"
    }

    report = check_paths([shared("manifests")], options)

    denied = {
        (result.place.file.rpartition("/")[2], result.kind, result.name)
        for result in report.results
        if not result.allowed
    }
    assert accepted
    assert refused
    assert (refused - denied, accepted & denied) == (set(), set())


def crd_with(version, **spec):
    crd = yaml.safe_load(CRD)
    served = {"name": crd["spec"]["versions"][0]["name"], "served": True, **version}
    return json.dumps(crd | {"spec": crd["spec"] | {"versions": [served], **spec}})


@pytest.mark.parametrize("version", [{}, {"schema": None}, {"schema": {"openAPIV3Schema": {}}}])
def test_a_crd_without_a_schema_does_not_pass_every_object(check, version):
    with pytest.raises(UserError, match="no CustomResourceDefinition with a schema"):
        check(widget("spec: {}"), crd_with(version))


def test_a_crd_from_before_schemas_were_required_takes_any_field(check):
    assert messages(check(widget("spec: {a: 1}"), crd_with({}, preserveUnknownFields=True))) == []


def test_an_empty_enum_allows_any_value(check):
    schema = {"type": "object", "properties": {"spec": {"type": "string", "enum": []}}}

    assert (
        messages(check(widget("spec: a"), crd_with({"schema": {"openAPIV3Schema": schema}}))) == []
    )
