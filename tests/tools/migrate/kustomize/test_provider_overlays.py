"""Overlays of the RKE2 and vSphere kinds build the same objects once converted, by `kustomize`."""

import pytest

from tests.tools.migrate.converting import block

GROUP = "infrastructure.cluster.x-k8s.io"
PLANE, TEMPLATE = "RKE2ControlPlane", "VSphereMachineTemplate"


def base(version):
    agent = "version: v1.30.1+rke2r1"
    at_top, in_agent = ("", f", {agent}") if version == "v1alpha1" else (agent, "")
    return f"""
        apiVersion: controlplane.cluster.x-k8s.io/{version}
        kind: {PLANE}
        metadata: {{name: edge}}
        spec:
          {at_top}
          rolloutStrategy: {{type: RollingUpdate}}
          infrastructureRef: {{apiVersion: {GROUP}/v1beta1, kind: {TEMPLATE}, name: nodes}}
          agentConfig: {{airGapped: true{in_agent}}}
          serverConfig: {{cniMultusEnable: false}}
        ---
        apiVersion: {GROUP}/v1beta1
        kind: {TEMPLATE}
        metadata: {{name: nodes}}
        spec:
          template:
            spec:
              template: ubuntu
              network: {{devices: [{{networkName: a, dhcp4: true, dhcp6: false}}]}}
              resources: {{limits: {{cpu: 2}}}}
    """


def operation(kind, op, path, value):
    patch = f'[{{"op": "{op}", "path": "{path}", "value": {value}}}]'
    return f"patches: [{{target: {{kind: {kind}}}, patch: '{patch}'}}]"


def merge(kind, api_version, name, spec):
    patch = f"{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}}}, spec: {spec}}}"
    return f"patches: [{{patch: '{patch}'}}]"


def merge_plane(spec):
    return merge(PLANE, "controlplane.cluster.x-k8s.io/VERSION", "edge", spec)


def merge_template(spec):
    return merge(TEMPLATE, f"{GROUP}/v1beta1", "nodes", f"{{template: {{spec: {spec}}}}}")


SPEC = "/spec/template/spec"
OVERLAYS = {
    "the old reference, by path": operation(PLANE, "add", "/spec/infrastructureRef/name", '"b"'),
    "the old timeout, by path": operation(PLANE, "add", "/spec/nodeDrainTimeout", '"2m"'),
    "a block that is gone": operation(PLANE, "add", "/spec/serverConfig/cni", '"cilium"'),
    "the old places, merged": merge_plane("{infrastructureRef: {name: b}, nodeDrainTimeout: 1m}"),
    "a flag turned off": merge_plane("{agentConfig: {airGapped: false}}"),
    "a device's flag": operation(TEMPLATE, "replace", f"{SPEC}/network/devices/0/dhcp4", "false"),
    "a quantity, by path": operation(TEMPLATE, "add", f"{SPEC}/resources/limits/memory", '"1.5Gi"'),
    "quantities, merged": merge_template("{resources: {requests: {memory: 4096Mi}}}"),
    "a duration": merge_template("{guestSoftPowerOffTimeout: 5m, namingStrategy: {template: a}}"),
    "a replacement": f"""
        replacements:
        - source: {{kind: {PLANE}, fieldPath: metadata.name}}
          targets: [{{select: {{kind: {PLANE}}}, fieldPaths: [spec.infrastructureRef.name]}}]
    """,
}
V1ALPHA1 = {
    "the version, by path": operation(
        PLANE, "add", "/spec/agentConfig/version", '"v1.31.0+rke2r1"'
    ),
    "the version, merged": merge_plane("{agentConfig: {version: v1.31.0+rke2r1}}"),
    "a target with a version": operation(f"{PLANE}, version: v1alpha1", "add", "/spec/replicas", 3),
}


def save(tree, version, overlay):
    tree.save(
        {
            "base/kustomization.yaml": "resources: [cluster.yaml]",
            "base/cluster.yaml": base(version),
            "site/kustomization.yaml": "resources: [../base]\n"
            + block(overlay.replace("VERSION", version)),
        }
    )


@pytest.mark.parametrize("name", OVERLAYS | V1ALPHA1)
def test_an_overlay_is_converted_and_proved(tree, name):
    save(tree, "v1alpha1" if name in V1ALPHA1 else "v1beta1", (OVERLAYS | V1ALPHA1)[name])

    assert "proved 2 builds" in tree.assert_law()


@pytest.mark.parametrize("name", ["the old places, merged", "a duration", "a replacement"])
def test_an_overlay_goes_back(tree, name):
    save(tree, "v1beta1", OVERLAYS[name])
    tree.assert_law()

    assert "proved 2 builds" in tree.assert_law(to="v1beta1")
