"""A class's patches of RKE2 and vSphere templates do the same once converted."""

from copy import deepcopy
from functools import partial

import pytest
import yaml

from keelhook.objects.paths import split, value_at, with_value
from tests.tools.migrate.classes.building import SPEC, _Dumper, add, patch, replace
from tests.tools.migrate.classes.law import REGISTRY, convert_all
from tests.tools.migrate.classes.topology import check_admissible, patched, the_class
from tests.tools.migrate.converting import values

PLANE = {"apiVersion": "controlplane.cluster.x-k8s.io/v1beta1", "kind": "RKE2ControlPlaneTemplate"}
MACHINE = {
    "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
    "kind": "VSphereMachineTemplate",
}
CLUSTER = MACHINE | {"kind": "VSphereClusterTemplate"}
on_plane = partial(patch, selector=PLANE | {"matchResources": {"controlPlane": True}})
on_machine = partial(patch, selector=MACHINE | {"matchResources": {"controlPlane": True}})
on_cluster = partial(patch, selector=CLUSTER | {"matchResources": {"infrastructureCluster": True}})

REFERENCE = MACHINE | {"name": "a"}
SPECS = {
    PLANE["kind"]: {
        "rolloutStrategy": {"type": "RollingUpdate"},
        "machineTemplate": {"infrastructureRef": REFERENCE},
        "agentConfig": {"airGapped": False},
    },
    MACHINE["kind"]: {
        "template": "a",
        "network": {"devices": [{"networkName": "a"}]},
        "tagIDs": [],
    },
    CLUSTER["kind"]: {},
}
# Go writes these even when they are empty, so a v1beta1 patch always found them.
IMPLIED = {
    PLANE["kind"]: "agentConfig.additionalUserData serverConfig.etcd.backupConfig "
    "serverConfig.disableComponents privateRegistriesConfig",
    CLUSTER["kind"]: "controlPlaneEndpoint",
}
VARIABLES = {"text": "a", "wait": "5m", "flag": True}

CASES = {
    "below blocks that are gone": on_plane(
        add(f"{SPEC}/agentConfig/additionalUserData/config", variable="text"),
        add(f"{SPEC}/serverConfig/etcd/backupConfig/directory", variable="text"),
        add(f"{SPEC}/serverConfig/disableComponents/kubernetesComponents", ["scheduler"]),
    ),
    "a parent that only some Clusters get": (
        on_plane(add(f"{SPEC}/serverConfig/cni", "cilium"), when="{{ .flag }}"),
        on_plane(add(f"{SPEC}/serverConfig/tlsSan", ["a"])),
    ),
    "into the machine template": on_plane(
        add(f"{SPEC}/machineTemplate/nodeDrainTimeout", variable="wait"),
        replace(f"{SPEC}/machineTemplate/infrastructureRef/name", variable="text"),
    ),
    "zeros in a value": on_plane(
        add(f"{SPEC}/agentConfig", {"airGapped": False, "ntp": {"enabled": False}}),
        add(f"{SPEC}/remediationStrategy", {"maxRetry": 0, "minHealthyPeriod": "90s"}),
    ),
    "renamed fields": on_machine(
        add(f"{SPEC}/namingStrategy", template="template: {{ .text }}"),
        add(f"{SPEC}/guestSoftPowerOffTimeout", variable="wait"),
    ),
    "a placeholder that is gone": on_machine(add(f"{SPEC}/tagIDs/-", variable="text")),
    "quantities": on_machine(add(f"{SPEC}/resources", {"limits": {"memory": "4096Mi"}})),
    "a flag whose false is not stored": on_machine(
        replace(
            f"{SPEC}/network/devices",
            template="- networkName: {{ .text }}\n  dhcp4: true\n  dhcp6: {{ .flag }}\n",
        )
    ),
    "a template that loses its spec": on_cluster(
        add(f"{SPEC}/controlPlaneEndpoint/host", variable="text"),
        add(f"{SPEC}/server", variable="text"),
    ),
}


def cluster_class(patches):
    types = {str: "string", bool: "boolean"}
    spec = {
        "infrastructure": {"ref": CLUSTER | {"name": "a"}},
        "controlPlane": {"ref": PLANE | {"name": "a"}, "machineInfrastructure": {"ref": REFERENCE}},
        "variables": [
            {
                "name": name,
                "required": True,
                "schema": {"openAPIV3Schema": {"type": types[type(it)]}},
            }
            for name, it in VARIABLES.items()
        ],
        "patches": [
            {"name": f"p{index}", **each}
            for index, each in enumerate([patches] if isinstance(patches, dict) else patches)
        ],
    }
    head = {"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "ClusterClass"}
    objects = [head | {"metadata": {"name": "a"}, "spec": spec}] + [
        it | {"metadata": {"name": "a"}, "spec": {"template": {"spec": SPECS[it["kind"]]}}}
        for it in (PLANE, MACHINE, CLUSTER)
    ]
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False)


def as_served(template, api_version):
    template = deepcopy(REGISTRY.convert(template, api_version, notes=False).object)
    for name in IMPLIED.get(template["kind"], "").split() if api_version.endswith("1") else ():
        path = split(f"spec.template.spec.{name}")
        if not isinstance(value_at(template, path), dict):
            template = with_value(template, path, {})
    return template


def stored(template):
    api_version = template["apiVersion"].replace("v1beta1", "v1beta2")
    return REGISTRY.convert(template, api_version, notes=False).object.get("spec")


def results(helm, text):
    objects = values(text)
    check_admissible(the_class(objects))
    clusters = [VARIABLES, VARIABLES | {"flag": False}]
    found = helm.settle([partial(patched, helm, objects, it, as_served) for it in clusters])
    return [[*map(stored, templates)] for templates in found]


@pytest.mark.parametrize("name", CASES)
def test_patching_and_converting_commute(helm, name):
    old = cluster_class(CASES[name])

    new, problems = convert_all(old)

    assert [each for each in problems if " warning: " not in each] == []
    assert "/v1beta1" not in new
    assert results(helm, new) == results(helm, old)


def test_a_class_goes_back(helm):
    old = cluster_class(
        [
            on_plane(add(f"{SPEC}/machineTemplate/nodeDrainTimeout", "5m")),
            on_plane(add(f"{SPEC}/serverConfig/tlsSan", ["a"])),
            on_machine(add(f"{SPEC}/namingStrategy", template="template: {{ .text }}")),
        ]
    )
    new = convert_all(old)[0]

    back, problems = convert_all(new, "v1beta1")

    assert [each for each in problems if " warning: " not in each] == []
    assert results(helm, back) == results(helm, old)


def test_a_patch_of_the_old_reference_is_left_to_a_person():
    old = cluster_class(on_plane(add(f"{SPEC}/infrastructureRef/name", variable="text")))

    new, [problem] = convert_all(old)

    assert "convert by hand" in problem
    assert "the class reads each RKE2ControlPlaneTemplate as v1beta1" in problem
    assert the_class(values(new))["spec"]["controlPlane"]["templateRef"] == PLANE | {"name": "a"}


@pytest.mark.parametrize(("default", "is_held"), [("4096Mi", True), ("4Gi", False)])
def test_a_variable_must_spell_a_quantity_as_the_cluster_stores_it(default, is_held):
    old = cluster_class(on_machine(add(f"{SPEC}/resources/limits/memory", variable="text")))
    old = old.replace("type: string", f"type: string\n        default: {default}", 1)

    problems = convert_all(old)[1]

    assert [each for each in problems if 'write it there as "4Gi"' in each] == problems
    assert len(problems) == is_held
