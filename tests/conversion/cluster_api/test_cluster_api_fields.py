"""Variables, patches, remarks and paths in the Cluster API tables."""

import json

import pytest

from keelhook import conversion
from keelhook.conversion import Kept
from keelhook.conversion.notes import UPSTREAM
from keelhook.conversion.remarks import Impact, OverriddenField
from keelhook.conversion.single_field import FieldWrite
from keelhook.objects.paths import ABSENT, with_value
from tests.conversion.cluster_api.support import REGISTRY, TABLES, across, locate
from tests.conversion.objects import KINDS

WARNING, LOST, BY_HAND = Impact.WARNING, Impact.LOST, Impact.BY_HAND


def path(dotted):
    return tuple(int(part) if part.isdigit() else part for part in f"spec.{dotted}".split("."))


def make(kind, spec, version="v1beta1", **metadata):
    group = REGISTRY.of_kind(kind).group
    return {"apiVersion": f"{group}/{version}", "kind": kind, "metadata": metadata, "spec": spec}


def convert(obj, **options):
    return across(REGISTRY.of_kind(obj["kind"]), obj, **options)


def impacts(result):
    return [each.impact for each in result.remarks]


def test_the_kinds_are_converted_in_files_only():
    assert len({table.kind for table in TABLES}) == 27
    assert {table.kind for table in REGISTRY.installable()} == KINDS
    assert REGISTRY.find("postgresql.cnpg.io/v1beta1", "Cluster") is None
    with pytest.raises(ValueError, match="cannot convert kind 'Cluster'"):
        conversion.convert(make("Cluster", {}), "cluster.x-k8s.io/v1beta2")


@pytest.mark.parametrize(
    ("duration", "seconds", "expected"),
    [
        ("1h5m", 3900, []),
        ("0s", 0, []),
        ("500ms", 0, [LOST]),
        ("${WAIT}s", "${WAIT}", []),
        ("${WAIT:=30}s", "${WAIT:=30}", []),
        ('${WAIT:-"5m"}', "${WAIT:-300}", [WARNING]),
        ("${WAIT}", "${WAIT}", [BY_HAND]),
        ("${WAIT}m", "${WAIT}m", [BY_HAND]),
        (300, 300, [BY_HAND]),
    ],
)
def test_a_duration_becomes_seconds(duration, seconds, expected):
    result = convert(make("Machine", {"nodeDrainTimeout": duration}))

    assert result.object["spec"] == {"deletion": {"nodeDrainTimeoutSeconds": seconds}}
    assert impacts(result) == expected


def test_seconds_in_a_variable_get_their_unit_going_down():
    result = convert(make("Machine", {"deletion": {"nodeDrainTimeoutSeconds": "${S}"}}, "v1beta2"))

    assert (result.object["spec"], result.remarks) == ({"nodeDrainTimeout": "${S}s"}, [])


@pytest.mark.parametrize(
    ("api_version", "group", "expected"),
    [
        ("example.com/${VERSION}", "example.com", []),
        ("${GROUP}/v1beta1", "${GROUP}", []),
        ("${API:=example.com/v1}", "${API:=example.com/v1}", [BY_HAND]),
    ],
)
def test_a_reference_keeps_its_group(api_version, group, expected):
    result = convert(make("Cluster", {"infrastructureRef": {"apiVersion": api_version}}))

    assert result.object["spec"] == {"infrastructureRef": {"apiGroup": group}}
    assert impacts(result) == expected


@pytest.mark.parametrize(
    ("own", "named", "expected"),
    [("a", "a", []), ("a", "b", [LOST]), (None, "b", [WARNING]), ("a", "${NS}", [WARNING])],
)
def test_a_reference_loses_its_namespace(own, named, expected):
    spec = {"controlPlaneRef": {"name": "x", "namespace": named}}

    assert impacts(convert(make("Cluster", spec, namespace=own))) == expected


@pytest.mark.parametrize(
    ("kind", "field", "expected"),
    [
        ("MachineDeployment", "replicas", []),
        ("MachineDeployment", "paused", [WARNING]),
        ("MachineDeployment", "template.spec", [BY_HAND]),
        ("KubeadmConfig", "clusterConfiguration.scheduler.extraArgs", [BY_HAND]),
        ("KubeadmConfig", "preKubeadmCommands", []),
    ],
)
def test_a_variable_stays_and_is_remarked_on_where_its_value_matters(kind, field, expected):
    obj = with_value(make(kind, {}), path(field), "${A}")

    result = convert(obj)

    assert result.object["spec"] == obj["spec"]
    assert [(each.path, each.impact) for each in result.remarks] == [
        (path(field), impact) for impact in expected
    ]


def test_dropped_fields_say_whether_they_had_an_effect():
    spec = {"progressDeadlineSeconds": 600, "revisionHistoryLimit": 1}

    result = convert(make("MachineDeployment", spec) | {"status": {"replicas": 1}})

    assert "status" not in result.object
    assert result.kept == [
        Kept(path("progressDeadlineSeconds"), lost=False),
        Kept(path("revisionHistoryLimit"), lost=True),
        Kept(("status",), lost=False),
    ]


def test_an_override_says_what_the_cluster_must_hold():
    networking = {"podSubnet": "10.0.0.0/16, fd00::/56", "dnsDomain": "edge.local"}

    result = convert(make("KubeadmConfig", {"clusterConfiguration": {"networking": networking}}))

    assert "spec" not in result.object
    assert [each.overridden for each in result.remarks] == [
        OverriddenField(
            "Cluster", path("clusterNetwork.pods.cidrBlocks"), ["10.0.0.0/16", "fd00::/56"]
        ),
        OverriddenField("Cluster", path("clusterNetwork.serviceDomain"), "edge.local"),
    ]


def test_empty_values_that_are_the_users_own_stay():
    spec = {
        "topology": {
            "variables": [{"name": "a", "value": {"b": [], "c": ""}}, {"name": "d", "value": ""}],
            "controlPlane": {"metadata": {"labels": {"edge": ""}}},
        }
    }

    assert convert(make("Cluster", spec)).object["spec"] == spec


def test_a_variables_schema_loses_false_at_any_depth_but_not_in_its_default():
    def spec(**flag):
        inner = {"items": {"type": "array", **flag}, "default": {"uniqueItems": False}}
        schema = {"properties": {"uniqueItems": {}, "a": {"anyOf": [inner]}}}
        return {"variables": [{"required": True, "schema": {"openAPIV3Schema": schema}}]}

    assert convert(make("ClusterClass", spec(uniqueItems=False))).object["spec"] == spec()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(
            {"strategy": {"rollingUpdate": {"maxSurge": 2}}},
            {"rollout": {"strategy": {"rollingUpdate": {"maxSurge": 2}}}},
            id="no filler",
        ),
        pytest.param({"paused": False}, {"paused": None}, id="false still overrides the base"),
        pytest.param({"rolloutAfter": None}, {"rollout": {"after": None}}, id="null moves"),
        pytest.param(
            {"template": {"spec": {"nodeDrainTimeout": None, "readinessGates": []}}},
            {
                "template": {
                    "spec": {"deletion": {"nodeDrainTimeoutSeconds": None}, "readinessGates": None}
                }
            },
            id="removals stay removals",
        ),
    ],
)
def test_a_merge_patch_keeps_its_effect(old, new):
    assert convert(make("MachineDeployment", old), partial=True).object["spec"] == new


def test_an_export_keeps_the_false_that_the_cluster_stores():
    stored = {"spec": {"files": [{"path": "/b"}, {"path": "/a", "append": False}]}}
    spec = {"files": [{"path": "/a"}, {"path": "/b", "append": False}]}

    result = convert(make("KubeadmConfig", spec, annotations={UPSTREAM: json.dumps(stored)}))

    assert result.object["spec"] == {"files": [{"path": "/a", "append": False}, {"path": "/b"}]}
    assert result.object["metadata"] == {}


def test_an_export_keeps_a_timeout_that_only_joining_machines_have():
    spec = {"joinConfiguration": {"timeouts": {"controlPlaneComponentHealthCheckSeconds": 60}}}
    export = make("KubeadmConfig", {}, annotations={UPSTREAM: json.dumps({"spec": spec})})

    assert convert(export).object["spec"] == spec


def test_an_empty_health_check_of_a_class_goes_with_a_warning():
    result = convert(make("ClusterClass", {"controlPlane": {"machineHealthCheck": {}}}))

    assert result.kept == [Kept(path("controlPlane.machineHealthCheck"), lost=False)]


def test_a_field_that_v1beta1_lacks_travels_in_upstreams_annotation():
    obj = make("Machine", {"clusterName": "a", "minReadySeconds": 5}, "v1beta2")

    lowered = convert(obj)

    assert lowered.kept == [Kept(path("minReadySeconds"), lost=True)]
    assert convert(lowered.object).object == obj
    assert convert(obj, notes=False).object["metadata"] == {}


def test_an_argument_is_located_in_the_sorted_list_and_back():
    table, arguments = REGISTRY.of_kind("KubeadmConfig"), path("clusterConfiguration.scheduler")
    arguments += ("extraArgs",)
    old = with_value(make("KubeadmConfig", {}), arguments, {"v": "2", "Z": "", "a": "1"})

    new = convert(old).object

    assert [locate(table, (*arguments, name), old, new)[-1] for name in "Zav"] == [0, 1, 2]
    assert locate(table, (*arguments, 2), new, old) == (*arguments, "v")


API_SERVER = "kubeadmConfigSpec.clusterConfiguration.apiServer"
HEALTH_CHECK = "kubeadmConfigSpec.{}Configuration.timeouts.controlPlaneComponentHealthCheckSeconds"


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        (
            f"{API_SERVER}.extraArgs.v",
            "2",
            [(f"{API_SERVER}.extraArgs.-", {"name": "v", "value": "2"})],
        ),
        (
            f"{API_SERVER}.timeoutForControlPlane",
            "5m",
            [(HEALTH_CHECK.format("init"), 300), (HEALTH_CHECK.format("join"), 300)],
        ),
        (
            "kubeadmConfigSpec.files.-",
            {"path": "/a", "append": False},
            [("kubeadmConfigSpec.files.-", {"path": "/a"})],
        ),
        ("kubeadmConfigSpec.files.3.append", False, [("kubeadmConfigSpec.files.3.append", ABSENT)]),
        (
            "rolloutStrategy.rollingUpdate.maxSurge",
            0,
            [
                ("rollout.strategy.rollingUpdate.maxSurge", 0),
                ("rollout.strategy.type", "RollingUpdate", True),
            ],
        ),
        ("kubeadmConfigSpec.clusterConfiguration.networking.dnsDomain", "a", []),
    ],
)
def test_one_field_converts_alone(field, value, expected):
    table = REGISTRY.of_kind("KubeadmControlPlane")

    writes, _ = table.convert_field(path(field), value, table.new_api_version)

    assert writes == [FieldWrite(path(at), *rest) for at, *rest in expected]
