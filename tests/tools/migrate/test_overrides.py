"""A kubeadm field that overrode the Cluster goes quietly only if the Cluster says the same."""

import pytest

from tests.tools.migrate.test_cluster_api import convert_all, written
from tests.tools.migrate.test_command import Folder

PODS = "10.1.0.0/16"
CONFIG = f"{{clusterConfiguration: {{networking: {{podSubnet: '{PODS}'}}}}}}"
FIELD = "spec.clusterNetwork.pods.cidrBlocks"
SET_IT = f'set {FIELD} of the Cluster "edge" to ["{PODS}"]'


def named(kind, spec, name="a", metadata=""):
    return written(kind, f"metadata: {{name: {name}{metadata}}}\nspec: {spec}\n")


def reference(kind):
    return f"{{apiVersion: a.example.com/v1, kind: {kind}, name: a}}"


def cluster(pods, rest="paused: true", name="edge", metadata=""):
    spec = f"{{clusterNetwork: {{pods: {{cidrBlocks: [{pods}]}}}}, {rest}}}"
    return named("Cluster", spec, name, metadata)


def losses(*documents):
    """What each says to do."""
    _, problems = convert_all("---\n".join(documents))
    return [problem.partition("; ")[2] for problem in problems if ": lost: " in problem]


CONTROL_PLANE = named("KubeadmControlPlane", f"{{kubeadmConfigSpec: {CONFIG}}}")
USES_CONTROL_PLANE = f"controlPlaneRef: {reference('KubeadmControlPlane')}"
BOOTSTRAP = f"{{configRef: {reference('KubeadmConfigTemplate')}}}"
WORKERS = f"{{spec: {{version: v1.34.0, bootstrap: {BOOTSTRAP}}}}}"
DEPLOYMENT = named("MachineDeployment", f"{{clusterName: edge, template: {WORKERS}}}")
# The documents, and how the Cluster points at them.
LINKS = {
    "a control plane": ([CONTROL_PLANE], USES_CONTROL_PLANE),
    "a worker template": (
        [named("KubeadmConfigTemplate", f"{{template: {{spec: {CONFIG}}}}}"), DEPLOYMENT],
        "paused: true",
    ),
    "a label": (
        [
            named(
                "KubeadmConfig", CONFIG, metadata=", labels: {cluster.x-k8s.io/cluster-name: edge}"
            )
        ],
        "paused: true",
    ),
    "a class": (
        [
            named(
                "KubeadmControlPlaneTemplate",
                f"{{template: {{spec: {{kubeadmConfigSpec: {CONFIG}}}}}}}",
            ),
            named(
                "ClusterClass",
                f"{{controlPlane: {{ref: {reference('KubeadmControlPlaneTemplate')}}}}}",
            ),
        ],
        "topology: {class: a}",
    ),
}


@pytest.mark.parametrize("link", LINKS)
def test_the_cluster_is_found_and_compared(link):
    documents, pointer = LINKS[link]
    unrelated = cluster("10.9.0.0/16", name="core")

    assert losses(*documents, unrelated, cluster(PODS, pointer)) == []
    assert losses(*documents, unrelated, cluster("10.2.0.0/16", pointer)) == [SET_IT]


def test_a_cluster_that_is_converted_already_counts():
    done, _ = convert_all(cluster(PODS, USES_CONTROL_PLANE))

    assert losses(CONTROL_PLANE, done) == []


def test_every_cluster_of_a_class_must_agree():
    documents, pointer = LINKS["a class"]

    assert losses(*documents, cluster(PODS, pointer, "core"), cluster("", pointer)) == [SET_IT]


def test_without_its_cluster_the_field_is_lost():
    at_home = CONTROL_PLANE.replace("name: a", "name: a, namespace: one")
    elsewhere = cluster(PODS, USES_CONTROL_PLANE, metadata=", namespace: two")

    assert losses(at_home, elsewhere) == [
        f'set it to ["{PODS}"] in each Cluster that uses this KubeadmControlPlane, '
        "and give one to this run"
    ]


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("v1.34.0", []),
        (
            "v1.33.0",
            [
                'spec.template.spec.version of the MachineDeployment "a" is "v1.34.0"; '
                "if that is the version you want, delete this"
            ],
        ),
    ],
)
def test_the_kubernetes_version_is_compared_with_the_machines(version, expected):
    config = f"{{template: {{spec: {{clusterConfiguration: {{kubernetesVersion: {version}}}}}}}}}"

    assert losses(named("KubeadmConfigTemplate", config), DEPLOYMENT) == expected


def test_sites_that_repeat_a_name_are_judged_by_their_own_folder(tmp_path):
    folder = Folder(tmp_path)
    for site, pods in (("east", PODS), ("west", "10.2.0.0/16")):
        clusters = cluster(pods, USES_CONTROL_PLANE)
        folder.save({f"{site}/cluster.yaml": clusters, f"{site}/plane.yaml": CONTROL_PLANE})

    status, _, errors = folder.convert("--all", "--partial", "--write", ".")

    assert status == 1
    assert [line for line in errors if "plane" in line and ": lost: " not in line] == [
        "east/plane.yaml: converted",
        "west/plane.yaml: not written; mend the above, or use --force",
    ]
