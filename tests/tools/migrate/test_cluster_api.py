"""`convert`: the text of Cluster API's own kinds, and what is said about them."""

import json
import random

import pytest

from keelhook.conversion import built_in_registry
from keelhook.objects.paths import walk, with_value
from tests.tools.migrate.converting import block, both_sides, converted, manifest, values
from tests.tools.migrate.layouts import Scribe
from tests.tools.migrate.recorded import recorded_inputs

REGISTRY = built_in_registry()
INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io"


def written(kind, body, version="v1beta1"):
    return manifest(kind, body, f"{REGISTRY.of_kind(kind).group}/{version}")


def convert_all(text, to="v1beta2", partial=True):
    return converted(text, to, partial, REGISTRY)


BOTH_WAYS = {
    "comments follow their fields into new blocks": (
        "MachineHealthCheck",
        """
          spec:
            clusterName: edge
        <   # Bare metal boots slowly.
        <   nodeStartupTimeout: 20m0s # measured
        <   # One rack at most.
        <   maxUnhealthy: "40%"
        >   checks:
        >     # Bare metal boots slowly.
        >     nodeStartupTimeoutSeconds: 1200 # measured
        >   remediation:
        >     triggerIf:
        >       # One rack at most.
        >       unhealthyLessThanOrEqualTo: "40%"
            selector: {}
        """,
    ),
    "a script moves with its block": (
        "KubeadmControlPlane",
        """
          spec:
        <   rolloutBefore: # certificates
        <     certificatesExpiryDays: 21
        >   rollout:
        >     before: # certificates
        >       certificatesExpiryDays: 21
            kubeadmConfigSpec:
              preKubeadmCommands:
              - |
                # not a YAML comment
                true
        """,
    ),
    "comments follow their entries from a map into a list": (
        "KubeadmConfig",
        """
          spec:
            joinConfiguration:
              nodeRegistration:
                kubeletExtraArgs: # for every node
                  # Set by the CCM.
        <         cloud-provider: 'external' # since 1.29
        <         v: "${LEVEL}"
        >         - name: cloud-provider
        >           value: 'external' # since 1.29
        >         - name: v
        >           value: "${LEVEL}"
        """,
    ),
    "new lists are indented as the document's others are": (
        "KubeadmConfig",
        """
          spec:
            preKubeadmCommands:
            - ls
            joinConfiguration:
              nodeRegistration:
                kubeletExtraArgs:
        <         # Long.
        <         node-labels: |-
        <           a=b
        >       # Long.
        >       - name: node-labels
        >         value: |-
        >           a=b
        """,
    ),
    "an anchor and its alias stay linked": (
        "KubeadmConfig",
        """
          spec:
            initConfiguration:
              nodeRegistration:
                kubeletExtraArgs: &kubelet
        <         v: "2"
        >         - name: v
        >           value: "2"
            joinConfiguration:
              nodeRegistration:
                kubeletExtraArgs: *kubelet
        """,
    ),
}
UP = {
    "arguments are sorted, each with its comments": (
        "KubeadmConfig",
        """
          spec:
            clusterConfiguration:
              apiServer:
                extraArgs:
        <         v: "2" # loud
        <         unset: null # gone
        <         # For the auditors.
        <         audit-log-path: /var/log/a
        >         # gone
        >         # For the auditors.
        >         - name: audit-log-path
        >           value: /var/log/a
        >         - name: v
        >           value: "2" # loud
        """,
    ),
    "a variable that becomes a number loses its quotes": (
        "KubeadmConfig",
        """
          spec:
        <   clusterConfiguration:
        <     apiServer:
        <       # Slow disks.
        <       timeoutForControlPlane: "${WAIT}s"
        <   initConfiguration: {}
        >   initConfiguration:
        >     timeouts:
        >       # Slow disks.
        >       controlPlaneComponentHealthCheckSeconds: ${WAIT}
        >   joinConfiguration:
        >     timeouts:
        >       controlPlaneComponentHealthCheckSeconds: ${WAIT}
        """,
    ),
    "a comment that cannot follow its field into brackets stays": (
        "MachineDeployment",
        """
          spec:
        <   minReadySeconds: 5 # warm up
        <   template: {spec: {version: v1.34.0}}
        >   # warm up
        >   template: {spec: {version: v1.34.0, minReadySeconds: 5}}
        """,
    ),
    "references keep their group, or get the new version": (
        "ClusterClass",
        f"""
          spec:
            controlPlane:
        <     ref:
        <       apiVersion: controlplane.cluster.x-k8s.io/v1beta1
        >     templateRef:
        >       apiVersion: controlplane.cluster.x-k8s.io/v1beta2
                kind: KubeadmControlPlaneTemplate
                name: a
            infrastructure:
        <     ref: {{apiVersion: {INFRASTRUCTURE}/v1beta1, kind: OtherTemplate, name: a}}
        >     templateRef: {{apiVersion: {INFRASTRUCTURE}/v1beta1, kind: OtherTemplate, name: a}}
        """,
    ),
}


@pytest.mark.parametrize("case", BOTH_WAYS | UP)
def test_text(case):
    kind, picture = (BOTH_WAYS | UP)[case]
    before, after = both_sides(picture)
    old, new = written(kind, before), written(kind, after, "v1beta2")

    assert convert_all(old) == (new, [])
    assert convert_all(new) == (new, [])
    if case in BOTH_WAYS:
        assert convert_all(new, "v1beta1") == (old, [])


def test_a_line_of_variables_does_not_move_with_the_field_below_it():
    old = written("Machine", "spec:\n  clusterName: a\n${MORE}\n  nodeDrainTimeout: 1s\n")

    new, _ = convert_all(old)

    assert new.endswith("  clusterName: a\n${MORE}\n  deletion:\n    nodeDrainTimeoutSeconds: 1\n")


@pytest.mark.parametrize(("source", "target"), [("v1beta1", "v1beta2"), ("v1beta2", "v1beta1")])
def test_any_layout_gives_the_same_objects_and_keeps_its_comments(source, target):
    objects = [obj for obj in recorded_inputs(source) if len(json.dumps(obj)) < 4000]
    for seed in range(100):
        chance = random.Random(seed)
        scribe, obj = Scribe(chance), chance.choice(objects)
        for path, value in walk(obj):
            # The scribe writes only simple strings.
            if isinstance(value, str) and not set(value).isdisjoint(" \n,:#'\"{}[]*&!%@|>"):
                obj = with_value(obj, path, "text")
        text = scribe.document(obj)
        assert values(text) == [obj], "the scribe is wrong"

        result, problems = convert_all(text, target)

        assert not any("edited safely" in problem for problem in problems), seed
        assert values(result) == values(convert_all(json.dumps(obj), target)[0]), seed
        assert [comment for comment in scribe.comments if result.count(comment) != 1] == [], seed
        assert convert_all(result, target)[0] == result, seed


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        pytest.param(
            "MachineDeployment",
            "spec: {clusterName: a, progressDeadlineSeconds: 600}",
            "3:24: warning: spec.progressDeadlineSeconds: "
            "this never had an effect, and is left out",
            id="a field with no effect",
        ),
        pytest.param(
            "Cluster",
            "spec: {paused: true}\nstatus: {phase: Provisioned}",
            "4:1: warning: status: the status is left out; the controllers write it",
            id="an export's status",
        ),
        pytest.param(
            "MachineHealthCheck",
            f"spec: {{remediationTemplate: {{apiVersion: {INFRASTRUCTURE}/v1alpha5, "
            "kind: Metal3RemediationTemplate, name: a}}",
            f'3:30: warning: spec.remediationTemplate.apiVersion: "{INFRASTRUCTURE}/v1alpha5" '
            "is left as it is; only v1beta1 and v1beta2 are converted",
            id="a reference in a field that moves",
        ),
        pytest.param(
            "KubeadmConfig",
            f"spec: {{clusterConfiguration: {{scheduler: {{extraArgs: {{v: {'a' * 1025}}}}}}}}}",
            "3:55: will be refused: spec.clusterConfiguration.scheduler.extraArgs.v: "
            "has 1025 characters; v1beta2 allows at most 1024",
            id="a new bound, in a map that became a list",
        ),
    ],
)
def test_reports(kind, body, expected):
    assert convert_all(written(kind, body))[1] == [expected]


def test_kinds_of_the_same_name_in_other_groups_stay():
    text = block(f"""
        apiVersion: postgresql.cnpg.io/v1
        kind: Cluster
        spec: {{paused: false, note: a Cluster needs {INFRASTRUCTURE}/v1beta1}}
        ---
        apiVersion: machine.openshift.io/v1beta1
        kind: MachineSet
        spec: {{deletePolicy: Oldest}}
    """)

    assert convert_all(text) == (text, [])


def test_a_reference_from_any_other_kind_gets_the_new_version():
    text = (
        "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\n"
        "spec: {scaleTargetRef: {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment}}\n"
    )

    assert convert_all(text) == (text.replace("v1beta1", "v1beta2"), [])


@pytest.mark.parametrize(
    ("flag", "is_warned"),
    [("", True), (", noCloudProvider: true", False), (", cloudProviderEnabled: false", False)],
)
def test_a_metal3_cluster_that_relies_on_the_changed_default_is_warned(flag, is_warned):
    old = written("Metal3Cluster", f"spec: {{controlPlaneEndpoint: {{host: a, port: 1}}{flag}}}")
    warning = (
        "3:1: warning: spec: neither cloudProviderEnabled nor noCloudProvider is set, and the "
        "default changed from true in CAPM3 1.12 to false in 1.13; "
        "set cloudProviderEnabled to what the running cluster has"
    )

    assert convert_all(old, partial=False)[1] == [warning] * is_warned
    assert convert_all(old, partial=True)[1] == []
