"""What `audit` says must happen before Cluster API drops v1beta1."""

import json

from tests.support.commands import keelhook
from tests.support.stage import CRDS
from tests.tools.check.checking import command, messages, report_on
from tests.tools.remaining.crds import INFRASTRUCTURE, crd, manifest

OLD = {"cluster.x-k8s.io/v1beta1": "v1beta1"}
BOTH = OLD | {"cluster.x-k8s.io/v1beta2": "v1beta2"}
GOAL = "a release that follows the v1beta2 contract"
REWRITE = "write each object again, then take v1beta1 out of status.storedVersions"


def blockers(stage, capsys, *options):
    status, printed = command(
        capsys, "audit", f"--kubeconfig={stage.kubeconfig}", "-ojson", *options
    )
    assert status == 0, printed
    return [tuple(each.values()) for each in json.loads(printed.splitlines()[0])["blockers"]]


def test_providers_on_the_old_contract(stage, capsys, tmp_path):
    stage.install_crds(
        [
            crd("AzureMachine", "v1beta1", labels=OLD),
            crd("KThreesConfig", "v1beta2", group="bootstrap.cluster.x-k8s.io", labels=OLD),
            crd("ProxmoxCluster", "v1alpha1", labels=OLD),
            crd("MachineSet", "v1beta1", group="cluster.x-k8s.io"),
            crd("RackCluster", "v1", labels=OLD | {"cluster.x-k8s.io/provider": "rack"}),
            # The cluster is ahead of the table, and an IPAM kind's label means nothing.
            crd("GCPCluster", "v1beta1", labels=BOTH),
            crd("IPClaim", "v1alpha1", group="ipam.metal3.io", labels=OLD),
        ]
    )
    try:
        found = blockers(stage, capsys)
        checked = report_on(
            tmp_path, manifest("ProxmoxCluster", "v1alpha1"), kubeconfig=stage.kubeconfig
        )
        (azure := tmp_path / "azure.yaml").write_text(manifest("AzureMachine", "v1alpha4"))
        cluster = f"--kubeconfig={stage.kubeconfig}"
        planned = keelhook("convert", "--to=v1beta2", "-ojson", cluster, tmp_path)
    finally:
        stage.reset()

    assert found == [
        ("old-contract", "Azure", f"upgrade it once there is {GOAL}; v1.26.0 does not"),
        ("old-contract", "Cluster API", f"upgrade it to {GOAL}, such as v1.14.0"),
        ("old-contract", "Proxmox", f"upgrade it to {GOAL}, such as v0.9.0"),
        ("old-contract", "k3s", f"upgrade it once there is {GOAL}; v0.3.1 does not"),
        ("old-contract", "rack", f"upgrade it to {GOAL}; this provider is unknown to Keelhook"),
        (
            "old-storage",
            "machinesets.cluster.x-k8s.io",
            f"upgrade its provider to a release that stores v1beta2, {REWRITE}",
        ),
    ]
    # To this cluster, Proxmox's v1alpha1 is current.
    assert messages(checked) == []
    assert [each["files"] for each in json.loads(planned.stdout)["entries"]] == [[str(azure)]]


def test_following_each_step_empties_the_list(api, stage, capsys, namespace):
    name, merge = f"dockerclusters.{INFRASTRUCTURE}", "application/merge-patch+json"
    stage.install_crds([crd("DockerCluster", "v1beta2", "v1beta1", labels=BOTH)])
    obj = {"kind": "DockerCluster", "metadata": {"name": "a", "namespace": namespace}}
    obj["spec"] = {"port": 1}
    api.apply(obj | {"apiVersion": f"{INFRASTRUCTURE}/v1beta1"}, "gitops")
    upgraded = {"spec": crd("DockerCluster", "v1beta1", "v1beta2")["spec"]}
    api.request("PATCH", f"{CRDS}/{name}", upgraded, content_type=merge)

    assert blockers(stage, capsys) == [
        ("old-writer", "gitops", "convert the files that it applies, or upgrade it (objects: 1)"),
        ("old-storage", name, REWRITE),
    ]

    api.apply(obj | {"apiVersion": f"{INFRASTRUCTURE}/v1beta2"}, "gitops")
    status = {"status": {"storedVersions": ["v1beta2"]}}
    api.request("PATCH", f"{CRDS}/{name}/status", status, content_type=merge)
    assert blockers(stage, capsys) == []
    assert [each[:2] for each in blockers(stage, capsys, f"-n{namespace}")] == [
        ("not-looked-at", "other namespaces")
    ]
