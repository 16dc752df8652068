"""Our specs equal those of Cluster API's own converter, except where its output is wrong."""

import json

import pytest

from keelhook.conversion.remarks import Impact
from keelhook.objects.paths import ABSENT, same, value_at, walk
from tests.conversion.cluster_api.support import REGISTRY, locate
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared

RECORDING = SHARED / "recorded" / "cluster-api.jsonl"
LINES = RECORDING.read_text().splitlines() if RECORDING.exists() else []
CASES = {case["name"]: case for case in map(json.loads, LINES)}

CONFIG = "spec.kubeadmConfigSpec"
POLICY = (
    "spec.variables.6.schema.openAPIV3Schema.properties.machineSpec.properties.{}"
    ".properties.network.properties.vrfs.items.properties.routingPolicy.{}"
)

# The fields in which we differ, and our value for each.
DIFFERENCES = {
    # Upstream drops an empty selector, which is required.
    "real-capk-machinedeployment": {"spec.selector": {}},
    "real-gitops-aws-machinedeployment": {"spec.selector": {}},
    "edge-mhc-bare": {"spec.selector": {}},
    # It does not fill the strategy's type, which is required.
    "edge-kcp-no-strategy-type": {"spec.rollout.strategy.type": "RollingUpdate"},
    "edge-md-null-selector-no-strategy-type": {
        "spec.rollout.strategy.type": "RollingUpdate",
        "spec.selector": {},
    },
    # It leaves empty values that the schema refuses.
    "real-capk-kubeadmconfigtemplate": {"spec": ABSENT},
    "edge-kct-empty": {"spec": ABSENT},
    "edge-cluster-empties": {"spec.topology.workers": ABSENT, "spec.clusterNetwork": ABSENT},
    "edge-kcp-empties": {f"{CONFIG}.clusterConfiguration": ABSENT, f"{CONFIG}.diskSetup": ABSENT},
    # It gives entries that share a path the first one's flag.
    "edge-kc-same-path-twice": {
        "spec.files.1.append": True,
        "spec.clusterConfiguration.apiServer.extraVolumes.1.readOnly": True,
    },
    # It drops unknown keywords from nested schemas.
    "real-capmox-class-clusterclass": {
        POLICY.format(node, keyword): value
        for node in ("workerNode", "controlPlane", "loadBalancer")
        for keyword, value in [
            ("to", {"type": "string"}),
            ("table", {"format": "int32", "type": "integer"}),
        ]
    },
    # Go writes an empty struct, which means nothing.
    "down-every-field-kubeadmcontrolplane": {f"{CONFIG}.clusterConfiguration.networking": ABSENT},
}


def differences(ours, theirs, at):
    if isinstance(ours, dict) and isinstance(theirs, dict):
        parts = {*ours, *theirs}
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        parts = range(len(ours))
    else:
        return {} if same(ours, theirs) else {at: ours}
    found = {}
    for part in parts:
        found |= differences(value_at(ours, (part,)), value_at(theirs, (part,)), f"{at}.{part}")
    return found


def spec_differences(ours, theirs):
    return differences(ours.get("spec", ABSENT), theirs.get("spec", ABSENT), "spec")


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.get("output")])
def test_the_spec_is_upstreams(name):
    source, theirs = CASES[name]["input"], CASES[name]["output"]

    ours = REGISTRY.convert(source, theirs["apiVersion"], notes=False).object

    assert spec_differences(ours, theirs) == DIFFERENCES.get(name, {})
    assert ours["metadata"] == source["metadata"]


def test_what_upstream_fails_on_is_left_to_a_person():
    [source] = [case["input"] for case in CASES.values() if case.get("error")]

    result = REGISTRY.convert(source, "cluster.x-k8s.io/v1beta2")

    assert result.object["spec"]["deletion"] == {"nodeDrainTimeoutSeconds": "1d"}
    assert [(each.path, each.impact) for each in result.remarks] == [
        (("spec", "nodeDrainTimeout"), Impact.BY_HAND)
    ]


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("down-")])
def test_an_export_converts_to_the_object_that_the_cluster_stores(name):
    stored, export = CASES[name]["input"], CASES[name]["output"]

    ours = REGISTRY.convert(export, stored["apiVersion"]).object

    # The recording has two values for the timeout. Upstream, too, gives both fields the first.
    timeout = f"{CONFIG}.joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds"
    assert spec_differences(ours, stored).keys() <= {timeout}
    assert ours["metadata"] == stored["metadata"]


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("every-field")])
def test_every_value_is_either_located_or_remarked_on(name):
    source = CASES[name]["input"]
    table = REGISTRY.find(source["apiVersion"], source["kind"])
    result = table.convert(source, table.new_api_version)

    missing = {
        path
        for path, value in walk(source["spec"], ("spec",))
        if value and not isinstance(value, dict | list)
        if (path[-1], value) != ("namespace", source["metadata"]["namespace"])
        if locate(table, path, source, result.object) is None
    }

    assert missing == {each.path for each in result.remarks}
