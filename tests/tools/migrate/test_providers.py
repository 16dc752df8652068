"""`convert`: the text of the RKE2, vSphere, IPAM and runtime kinds, and what is said about them."""

import json
import random

import pytest

from keelhook.objects.paths import walk, with_value
from tests.conversion.providers.recordings import LINES
from tests.support.commands import keelhook
from tests.support.shared import needs_shared, shared
from tests.tools.migrate.converting import block, both_sides, converted, values
from tests.tools.migrate.layouts import Scribe
from tests.tools.migrate.test_cluster_api import INFRASTRUCTURE, written

ROLLOUT = "rolloutStrategy: {type: RollingUpdate}"
REFERENCE = f"{{apiVersion: {INFRASTRUCTURE}/v1beta1, kind: VSphereMachineTemplate, name: a}}"
MACHINE = "template: a, network: {devices: [{networkName: a}]}"

BOTH_WAYS = {
    "comments and variables follow a control plane's fields": (
        "RKE2ControlPlane",
        f"""
          spec:
            version: ${{VERSION}}
            {ROLLOUT}
            machineTemplate:
        <     # Rack 4.
        <     infrastructureRef:
        <       apiVersion: {INFRASTRUCTURE}/v1beta1
        <       kind: VSphereMachineTemplate
        <       name: ${{CLUSTER}}-servers # rotated monthly
        <     nodeDrainTimeout: 5m0s # slow
        >     spec:
        >       # Rack 4.
        >       infrastructureRef:
        >         apiGroup: {INFRASTRUCTURE}
        >         kind: VSphereMachineTemplate
        >         name: ${{CLUSTER}}-servers # rotated monthly
        >       deletion:
        >         nodeDrainTimeoutSeconds: 300 # slow
        """,
    ),
    "a machine's renamed fields": (
        "VSphereMachine",
        """
          spec:
        <   namingStrategy: # short
        >   naming: # short
              template: a
        <   guestSoftPowerOffTimeout: 5m0s # measured
        >   guestSoftPowerOffTimeoutSeconds: 300 # measured
            nestedHV: false
            numCPUs: ${CPUS}
        """,
    ),
    "an address keeps a prefix of 0": ("IPAddress", "spec: {address: 192.0.2.1, prefix: 0}\n"),
}

UP = {
    "the old places move into the machine template": (
        "RKE2ControlPlane",
        f"""
          spec:
            version: v1.33.1+rke2r1
            {ROLLOUT}
        <   # Rack 4.
        <   infrastructureRef:
        <     apiVersion: {INFRASTRUCTURE}/v1beta1
        <     kind: Metal3MachineTemplate
        <     name: servers # rotated monthly
        <   nodeDrainTimeout: 2m # slow
        >   machineTemplate:
        >     spec:
        >       # Rack 4.
        >       infrastructureRef:
        >         apiGroup: {INFRASTRUCTURE}
        >         kind: Metal3MachineTemplate
        >         name: servers # rotated monthly
        >       deletion:
        >         nodeDrainTimeoutSeconds: 120 # slow
        """,
    ),
    "zeros go, but for those that the cluster stores": (
        "VSphereMachine",
        """
          spec:
            nestedHV: false
        <   numCoresPerSocket: 0
            network:
              devices:
              - networkName: a
        <       dhcp6: false
                dhcp4Overrides: {useDNS: false}
            resources:
              limits:
        <       memory: 4096Mi # measured
        >       memory: 4Gi # measured
        >       cpu: "0"
        """,
    ),
}


@pytest.mark.parametrize("case", BOTH_WAYS | UP)
def test_text(case):
    kind, picture = (BOTH_WAYS | UP)[case]
    before, after = both_sides(picture)
    old, new = written(kind, before), written(kind, after, "v1beta2")

    assert converted(old) == (new, [])
    assert converted(new) == (new, [])
    if case in BOTH_WAYS:
        assert converted(new, "v1beta1") == (old, [])


@needs_shared
def test_any_layout_gives_the_same_objects_and_keeps_its_comments():
    objects = [line["input"] for line in LINES if not line["name"].startswith("zero")]
    for seed, obj in enumerate(each for each in objects if len(json.dumps(each)) < 3000):
        scribe = Scribe(random.Random(seed))
        for path, value in walk(obj):
            # The scribe writes only simple strings.
            if isinstance(value, str) and not set(value).isdisjoint(" \n,:#'\"{}[]*&!%@|>"):
                obj = with_value(obj, path, "text")
        text = scribe.document(obj)
        assert values(text) == [obj], "the scribe is wrong"

        result, problems = converted(text)

        assert not any("edited safely" in problem for problem in problems), seed
        assert values(result) == values(converted(json.dumps(obj))[0]), seed
        assert [comment for comment in scribe.comments if result.count(comment) != 1] == [], seed
        assert converted(result)[0] == result, seed


@pytest.mark.parametrize(
    ("kind", "spec", "expected"),
    [
        pytest.param(
            "RKE2ControlPlane",
            f"{ROLLOUT}, nodeDrainTimeout: 1m, "
            f"machineTemplate: {{infrastructureRef: {REFERENCE}, nodeDrainTimeout: 2m}}",
            "warning: spec.nodeDrainTimeout: "
            "this is left out, since machineTemplate.nodeDrainTimeout overrides it",
            id="an old place that is overridden",
        ),
        pytest.param(
            "RKE2ControlPlane",
            f"{ROLLOUT}, infrastructureRef: {REFERENCE.replace('name: a', 'name: A')}",
            'will be refused: spec.infrastructureRef.name: "A" is not a name that v1beta2 allows',
            id="a fault in the old place is shown there",
        ),
        pytest.param(
            "RKE2ControlPlane",
            f"infrastructureRef: {REFERENCE}",
            "warning: spec: the provider requires rolloutStrategy in either version",
            id="no strategy",
        ),
        pytest.param(
            "RKE2ControlPlaneTemplate",
            f"template: {{spec: {{{ROLLOUT}, infrastructureRef: {REFERENCE}}}}}",
            "lost: spec.template.spec.infrastructureRef: v1beta2 has no such field; delete it if "
            "the class has a machineInfrastructure, and otherwise move it, and its patches, into",
            id="a template's old place",
        ),
        pytest.param(
            "VSphereMachine",
            f"{MACHINE}, cloneMode: FullClone",
            'will be refused: spec.cloneMode: is "FullClone"; '
            'v1beta2 allows only "fullClone" or "linkedClone"',
            id="a new enum",
        ),
        pytest.param(
            "VSphereMachineTemplate",
            "template: {spec: {template: a, network: {devices: []}}}",
            "will be refused: spec.template.spec.network.devices: v1beta2 requires it; "
            "give it a device, even one that a class's patch replaces, and a new name",
            id="a placeholder for devices",
        ),
        pytest.param(
            "VSphereMachine",
            'template: a, network: {devices: [{networkName: a, dhcp6: "${V6}"}]}',
            "warning: spec.network.devices[0].dhcp6: "
            "where this is false, leave the field out, as the stored object does",
            id="a variable whose false is not stored",
        ),
        pytest.param(
            "VSphereMachine",
            f'{MACHINE}, resources: {{limits: {{memory: "${{MEMORY}}"}}}}',
            "warning: spec.resources.limits.memory: give this variable the value as it is stored",
            id="a variable whose spelling counts",
        ),
        pytest.param(
            "IPAddressClaim",
            "poolRef: {kind: InClusterIPPool, name: a}",
            "will be refused: spec.poolRef.apiGroup: v1beta2 requires it; add it",
            id="a pool with no group",
        ),
    ],
)
def test_reports(kind, spec, expected):
    [problem] = converted(written(kind, f"spec: {{{spec}}}"), partial=False)[1]

    assert problem.partition(": ")[2].startswith(expected)


def test_both_places_of_a_reference_leave_one_with_every_comment():
    old = f"""
        spec:
          version: ""
          {ROLLOUT}
          # Old.
          infrastructureRef: {REFERENCE}
          machineTemplate:
            # New.
            infrastructureRef: {REFERENCE}
    """

    new, problems = converted(written("RKE2ControlPlane", old))

    assert (problems, new.count("infrastructureRef")) == ([], 1)
    assert "# Old." in new
    assert "      # New.\n      infrastructureRef:" in new


@pytest.mark.parametrize("block", ['"${BLOCK}"', '{infrastructureRef: "${BLOCK}"}'])
def test_the_old_reference_does_not_overwrite_a_variable(block):
    spec = f"spec: {{{ROLLOUT}, infrastructureRef: {REFERENCE}, machineTemplate: {block}}}"

    new, problems = converted(written("RKE2ControlPlane", spec))

    assert "${BLOCK}" in new
    assert any("convert by hand: spec.machineTemplate" in problem for problem in problems)


def test_a_control_plane_of_v1alpha1_keeps_its_version_and_the_defaults_that_it_had():
    old = f"spec: {{agentConfig: {{version: v1.30.1+rke2r1}}, infrastructureRef: {REFERENCE}}}"

    new, problems = converted(written("RKE2ControlPlane", old, "v1alpha1"), partial=False)

    reference = {"apiGroup": INFRASTRUCTURE, "kind": "VSphereMachineTemplate", "name": "a"}
    assert problems == []
    assert values(new)[0]["spec"] == {
        "version": "v1.30.1+rke2r1",
        "machineTemplate": {"spec": {"infrastructureRef": reference}},
        "registrationMethod": "internal-first",
        "rolloutStrategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}},
    }


@pytest.mark.parametrize(("version", "is_lost"), [("v1.30.1", False), ("v1.29.0", True)])
def test_an_agents_version_goes_quietly_only_if_its_machines_have_it(version, is_lost):
    template = "metadata: {name: a}\nspec: {template: {spec: {agentConfig: {version: v1.30.1}}}}\n"
    reference = "{apiGroup: bootstrap.cluster.x-k8s.io, kind: RKE2ConfigTemplate, name: a}"
    spec = f"{{version: {version}, bootstrap: {{configRef: {reference}}}}}"
    machine = f"metadata: {{name: m}}\nspec: {spec}"
    documents = (
        written("RKE2ConfigTemplate", template, "v1alpha1"),
        written("Machine", machine, "v1beta2"),
    )

    new, problems = converted("---\n".join(documents))

    assert values(new)[0]["spec"] == {"template": {"spec": {}}}
    assert [" lost: " in problem for problem in problems] == [True] * is_lost


def test_a_claim_of_v1alpha1_takes_its_cluster_from_the_label():
    metadata = "metadata: {labels: {cluster.x-k8s.io/cluster-name: edge}}\n"
    old = written("IPAddressClaim", f"{metadata}spec:\n  poolRef: {{name: a}}\n", "v1alpha1")

    assert converted(old) == (old.replace("v1alpha1", "v1beta2") + "  clusterName: edge\n", [])


def test_only_an_extension_goes_back_to_v1alpha1():
    spec = 'spec:\n  clientConfig: {url: "https://a"}\n  namespaceSelector: {}\n'
    old, new = (written("ExtensionConfig", spec, version) for version in ("v1alpha1", "v1beta2"))
    other = "---\n" + written("RKE2Config", "spec: {gzipUserData: false}\n", "v1beta2")

    assert converted(old + "  settings: {}\n") == (new, [])
    assert converted(new + other, "v1alpha1") == (old + other, [])
    assert converted(new, "v1beta1") == (
        new,
        ["1:1: warning: apiVersion: this kind has no v1beta1; use --to v1alpha1 to take it back"],
    )


def test_kinds_of_the_same_name_in_other_groups_stay():
    text = block(f"""
        apiVersion: vmware.{INFRASTRUCTURE}/v1beta1
        kind: VSphereMachineTemplate
        spec: {{template: {{spec: {{namingStrategy: {{template: a}}}}}}}}
        ---
        apiVersion: ipam.metal3.io/v1alpha1
        kind: IPAddress
        spec: {{address: ""}}
    """)

    assert converted(text) == (text, [])


@pytest.mark.parametrize("version", ["v1alpha1", "v1beta1"])
def test_each_old_version_is_found_in_references_and_in_text(version):
    api_version = f"controlplane.cluster.x-k8s.io/{version}"
    owner = f"{{apiVersion: {api_version}, kind: RKE2ControlPlane, name: a}}"
    reference = f"apiVersion: v1\nkind: Secret\nmetadata: {{ownerReferences: [{owner}]}}\n"

    assert converted(reference) == (reference.replace(version, "v1beta2"), [])
    [problem] = converted(f"script: apply {api_version} RKE2ControlPlane\n")[1]
    assert f"kind and {api_version}" in problem


def test_going_back_only_an_unknown_providers_version_is_in_doubt():
    def problems(kind):
        reference = f"{{apiGroup: {INFRASTRUCTURE}, kind: {kind}, name: a}}"
        cluster = written("Cluster", f"spec: {{infrastructureRef: {reference}}}", "v1beta2")
        return converted(cluster, "v1beta1")[1]

    assert problems("Metal3Cluster") == problems("VSphereCluster") == []
    assert "check that the provider has it" in problems("ProxmoxCluster")[0]


@pytest.mark.parametrize("name", ["rke2-metal3", "vsphere-class", "vsphere-topology"])
def test_a_public_cluster_ends_with_nothing_left(tmp_path, name):
    old, new = shared("clusters", f"{name}.yaml"), tmp_path / "cluster.yaml"
    new.write_text(old.read_text())

    done = keelhook("convert", "--to=v1beta2", "--write", "--strict", str(new))

    assert done.returncode == 0, done.stderr
    assert "cluster.x-k8s.io/v1beta1" not in new.read_text()
    assert keelhook("compare", str(old), str(new)).returncode == 0
    assert ("lacks its closing brace" in done.stderr) == (name == "rke2-metal3")


def test_check_advises_convert():
    text = written("RKE2Config", "metadata: {name: a}\nspec: {}\n", "v1alpha1")

    done = keelhook("check", "-", stdin=text)

    assert "run `keelhook convert --to v1beta2`" in done.stdout + done.stderr
