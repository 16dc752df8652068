"""What applying a difference does."""

import pytest
import yaml

from keelhook.conversion import built_in_registry
from keelhook.objects.paths import split, walk, with_value
from keelhook.tools.compare.consequences import compare
from keelhook.tools.compare.updates import UPDATES, Consequence
from tests.support.shared import SHARED, needs_shared

REGISTRY = built_in_registry()
VERSIONS = {kind: api_version for api_version, kind in UPDATES}
REFUSED, DELETES, REPLACES, MAY_REPLACE, UNKNOWN, NEW_MACHINES, KEEPS = Consequence
PLANE, CONFIG = "KubeadmControlPlane", "kubeadmConfigSpec"
CLUSTER, JOIN = f"{CONFIG}.clusterConfiguration", f"{CONFIG}.joinConfiguration"
A, B = {"name": "a", "value": "1"}, {"name": "b", "value": ""}


def obj(kind, field="", value=None):
    found = {"apiVersion": VERSIONS.get(kind, "v1"), "kind": kind, "metadata": {"name": "a"}}
    return found if value is None else with_value(found, ("spec", *split(field)), value)


def consequences(old, new):
    return [each.consequence for each in compare(old, new, REGISTRY)]


@pytest.mark.parametrize(
    ("kind", "field", "old", "new", "expected"),
    [
        (PLANE, "replicas", 1, 3, KEEPS),
        (PLANE, "version", "v1.31.4", "v1.32.0", REPLACES),
        (PLANE, "version", "1.31.4", "v1.31.4", KEEPS),
        (PLANE, "machineTemplate.spec.infrastructureRef.name", "a", "b", REPLACES),
        (PLANE, "machineTemplate.spec.deletion.nodeDrainTimeoutSeconds", 1, None, KEEPS),
        (PLANE, f"{CLUSTER}.apiServer.extraArgs", [A, B], [B, A], REPLACES),
        (PLANE, f"{CLUSTER}.apiServer.extraArgs", [A, B], [A], REPLACES),
        (PLANE, f"{CLUSTER}.dns.imageTag", None, "v1.11", KEEPS),
        (PLANE, CLUSTER, None, {"dns": {"imageTag": "a"}, "imageRepository": "b"}, REPLACES),
        (PLANE, f"{CLUSTER}.certificatesDir", None, "/pki", REFUSED),
        (PLANE, f"{CLUSTER}.etcd.external.caFile", None, "a", REFUSED),
        (PLANE, f"{CLUSTER}.etcd.external.caFile", "a", "b", REPLACES),
        (PLANE, f"{CONFIG}.format", None, "cloud-config", KEEPS),
        (PLANE, f"{CONFIG}.format", None, "ignition", REPLACES),
        (PLANE, f"{CONFIG}.files", None, [], KEEPS),
        (PLANE, f"{CONFIG}.files", [{"path": "a"}], [{"path": "a", "append": False}], REPLACES),
        (PLANE, f"{JOIN}.nodeRegistration.taints", None, [], REPLACES),
        ("KubeadmControlPlaneTemplate", f"template.spec.{CONFIG}.verbosity", 1, 2, REFUSED),
        ("KubeadmControlPlaneTemplate", "template.metadata.labels.a", "b", "c", KEEPS),
        ("MachineDeployment", "template.spec.bootstrap.configRef.name", "a", "b", REPLACES),
        ("MachineDeployment", "template.spec.minReadySeconds", 1, 2, KEEPS),
        ("MachineDeployment", "rollout.after", "2026-01-01T00:00:00Z", None, KEEPS),
        ("MachineDeployment", "clusterName", "a", "b", REFUSED),
        ("Cluster", "topology.version", "v1.31.4", "v1.32.0", REPLACES),
        ("Cluster", "topology.version", None, "v1.32.0", REFUSED),
        ("Cluster", "topology.variables", [A], [B], MAY_REPLACE),
        ("Metal3DataTemplate", "networkData.services.dns", ["a"], ["b"], REFUSED),
        ("Metal3MachineTemplate", "template.spec.image.url", "a", "b", NEW_MACHINES),
        ("RKE2ControlPlane", "serverConfig.cni", "calico", "cilium", REPLACES),
        ("RKE2ControlPlane", "registrationMethod", None, "address", KEEPS),
        ("RKE2ControlPlane", "registrationMethod", "address", None, REFUSED),
        ("VSphereMachineTemplate", "template.spec.numCoresPerSocket", None, 0, REFUSED),
        ("VSphereMachine", "powerOffMode", "hard", "soft", KEEPS),
        ("VSphereMachine", "numCPUs", 2, 4, REFUSED),
        ("Widget", "size", 1, 2, UNKNOWN),
    ],
)
def test_an_edit(kind, field, old, new, expected):
    assert {*consequences([obj(kind, field, old)], [obj(kind, field, new)])} == {expected}


def test_a_template_of_a_class_is_rotated():
    kind = "Metal3MachineTemplate"
    reference = {"kind": kind, "name": "a"}
    user = obj("ClusterClass", "controlPlane.machineInfrastructure.templateRef", reference)
    old, new = (obj(kind, "template.spec.image.url", url) for url in "ab")

    assert consequences([old, user], [new, user]) == [REPLACES]


def test_objects_that_come_and_go():
    assert consequences([obj("MachineDeployment")], [obj("MachineSet")]) == [DELETES, KEEPS]


@needs_shared
def test_every_path_of_the_table_is_in_upstreams_schema():
    schemas = {}
    for file in (*SHARED.glob("crds/**/*.yaml"), *SHARED.glob("provider-crds/**/*.yaml")):
        if "name: v1beta2" not in (text := file.read_text()):
            continue
        for crd in filter(None, yaml.load_all(text, yaml.CSafeLoader)):
            for version in crd["spec"]["versions"]:
                key = f"{crd['spec']['group']}/{version['name']}", crd["spec"]["names"]["kind"]
                paths = (at for at, _ in walk(version["schema"]["openAPIV3Schema"]))
                schemas.setdefault(key, set()).update(
                    tuple("*" if it == "items" else it for it in at if it != "properties")
                    for at in paths
                )
    known = UPDATES.keys() & schemas.keys()

    assert len(known) > 20
    assert [
        (key[1], ".".join(path))
        for key in sorted(known)
        for path in (*(edit.path for edit in UPDATES[key].edits), *UPDATES[key].defaults)
        if path not in schemas[key]
    ] == []
