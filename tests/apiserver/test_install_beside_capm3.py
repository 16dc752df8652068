"""`status` and `uninstall --conversion`, on all nine of upstream's CRDs."""

import re

import pytest

from keelhook.tools.install.probe_objects import probe_object
from keelhook.webhooks.model.kinds import METAL3_KINDS
from tests.apiserver.installs import INJECT, MERGE, Cli, as_found, machine, refusal_of
from tests.support.commands import https_client
from tests.support.stage import CRDS, upstream_crds

PATHS = [f"{CRDS}/{kind.crd_name}" for kind in METAL3_KINDS]


@pytest.fixture(scope="module")
def shipped(stage):
    """As CAPM3 packages them. Its Service does not exist here, and no test calls it."""
    crds = upstream_crds("metal3")
    service = {"namespace": "capm3-system", "name": "capm3-webhook-service", "path": "/convert"}
    webhook = {"clientConfig": {"service": service}, "conversionReviewVersions": ["v1", "v1beta1"]}
    for crd in crds:
        if crd["spec"]["names"]["kind"] != "Metal3ClusterTemplate":
            crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
            crd["metadata"].setdefault("annotations", {})[INJECT] = "capm3-system/serving-cert"
    stage.install_crds(crds)
    return crds


@pytest.fixture
def cli(stage, capsys, shipped):
    cli = Cli(stage.kubeconfig, capsys)
    yield cli
    cli.succeed("uninstall", "--yes")


def clusterctl_upgrade(api, crds):
    """It sends each whole CRD as a merge patch, at the resourceVersion that it has just read."""
    for crd in crds:
        path = f"{CRDS}/{crd['metadata']['name']}"
        version = {"resourceVersion": api.request("GET", path)["metadata"]["resourceVersion"]}
        patch = crd | {"metadata": crd["metadata"] | version}
        api.request("PATCH", path, patch, content_type=MERGE)


def test_clusterctl_upgrade_passes_once_the_crds_are_handed_back(
    api, cli, server, shipped, namespace
):
    before = [as_found(api, path) for path in PATHS]
    advice = "run `keelhook uninstall --conversion` before it"
    assert advice in "\n".join(cli.install(server, "--conversion"))
    assert "exactly one of url or service" in refusal_of(clusterctl_upgrade, api, shipped).message
    assert "will have none: Metal3ClusterTemplate." in cli("uninstall", "--conversion").stderr
    cli.succeed("uninstall", "--conversion", "--dry-run")
    assert refusal_of(clusterctl_upgrade, api, shipped).code == 422

    cli.succeed("uninstall", "--conversion", "--yes")

    assert [as_found(api, path) for path in PATHS] == before
    clusterctl_upgrade(api, shipped)
    assert advice not in cli("status").stdout
    # No CAPM3 runs here.
    assert all("capm3-webhook-service, but conversion fails" in each for each, _ in cli.problems())
    assert refusal_of(api.create, machine(namespace, "m", data_from="other")).code == 422
    assert cli.succeed("uninstall", "--conversion") == ["Keelhook converts no CRD."]


def test_the_probes_are_valid_and_count_as_no_denial(api, cli, stage):
    webhook = stage.serve()
    cli.install(webhook, "--conversion")

    assert cli.problems() == []

    with https_client(webhook) as client:
        metrics = client.get("/metrics").text
    counted = "\n".join(re.findall(r"^(keelhook_\w+_total\S*) [1-9]", metrics, re.MULTILINE))
    assert re.findall("denied|error|findings|placements", counted) == []
    for kind in METAL3_KINDS:
        assert f'kind="{kind.name}"' in counted
        api.create(probe_object(kind.name), dryRun="All", fieldValidation="Strict")
        assert [each for each in api.warnings if " is deprecated; " not in each] == []
