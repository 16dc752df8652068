"""`check` tells an old version by the table of providers, or by the user's own CRDs."""

import pytest

from keelhook.webhooks.model.settings import Settings
from tests.tools.check.checking import OLD_TEMPLATE, TEMPLATE, report_on
from tests.tools.remaining.crds import INFRASTRUCTURE, crd, manifest, saved

CONVERT = "run `keelhook convert --to v1beta2`"
REFERRING = manifest("MachineHealthCheck", "v1beta2", "cluster.x-k8s.io") + (
    "spec: {remediation: {templateRef: "
    f"{{apiVersion: {INFRASTRUCTURE}/v1beta1, kind: Metal3RemediationTemplate, name: a}}}}}}\n"
)


def said(report):
    return [entry.message for _, entry in report.entries() if entry.rule == "deprecated-version"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(TEMPLATE, [], id="current"),
        pytest.param(OLD_TEMPLATE, [f"v1beta1 is deprecated; {CONVERT}"], id="convertible"),
        pytest.param(manifest("AzureMachine", "v1beta1"), [], id="v1beta1 is its newest"),
        pytest.param(manifest("GCPMachine", "v1beta2"), [], id="newer than the table"),
        pytest.param(manifest("Machine", "v1beta1", "machine.openshift.io"), [], id="other group"),
        pytest.param(
            manifest("ProxmoxCluster", "v1alpha1"),
            [
                "v1alpha1 is deprecated; "
                "move it by hand to v1alpha2, which needs Proxmox v0.8.0 or later"
            ],
            id="not convertible",
        ),
        pytest.param(
            manifest("KamajiControlPlane", "v1alpha1", "controlplane.cluster.x-k8s.io"),
            [
                "v1alpha1 is not served since Kamaji v0.20.0; "
                "move it by hand to v1alpha2, which needs Kamaji v0.20.0 or later"
            ],
            id="no longer served",
        ),
        pytest.param(
            manifest("RackCluster", "v1beta1"),
            ['not checked: the provider of "RackCluster" is unknown; give its CRD with --crds'],
            id="unknown",
        ),
        pytest.param(
            REFERRING,
            [
                f'"{INFRASTRUCTURE}/v1beta1" is deprecated for a Metal3RemediationTemplate; '
                + CONVERT
            ],
            id="a reference",
        ),
    ],
)
def test_by_the_table(tmp_path, text, expected):
    report = report_on(tmp_path, text, strict=True)

    assert (said(report), report.exit_status) == (expected, 0)


@pytest.mark.parametrize(
    ("kind", "served", "expected"),
    [
        ("AzureMachine", ["v1beta1", "v1beta2"], ["move it by hand to v1beta2"]),
        ("RackCluster", ["v1beta1", "v1"], ["move it by hand to v1"]),
        ("RackCluster", ["v1beta1"], []),
        ("DockerCluster", ["v1beta1"], []),
    ],
)
def test_what_is_really_served_wins(tmp_path, kind, served, expected):
    crds = [saved(tmp_path / "crds.yaml", crd(kind, *served))]

    report = report_on(tmp_path, manifest(kind, "v1beta1"), crds=crds)

    assert said(report) == [f"v1beta1 is deprecated; {remedy}" for remedy in expected]


@pytest.mark.parametrize(("mode", "status", "count"), [("deny", 1, 1), ("off", 0, 0)])
def test_the_mode_can_keep_old_versions_out_of_a_repository(tmp_path, mode, status, count):
    settings = Settings.model_validate({"rules": {"deprecated-version": mode}})

    report = report_on(tmp_path, OLD_TEMPLATE, settings=settings)

    assert (report.exit_status, len(said(report))) == (status, count)
