import pytest

from keelhook.webhooks.placement.class_patches import templates_with_patched_default
from tests.webhooks.placement.objects import API

TYPE = {"apiVersion": f"{API}/v1beta2", "kind": "Metal3MachineTemplate"}
NAME = "/spec/template/spec/dataTemplate/name"
CONTROL_PLANE = {"controlPlane": True}


def cluster_class(patch, version="v1beta2", workers="workers"):
    def part(name):
        return {"templateRef" if version == "v1beta2" else "ref": TYPE | {"name": name}}

    worker = {"infrastructure": part(workers)}
    worker = worker if version == "v1beta2" else {"template": worker}
    spec = {
        "controlPlane": {"machineInfrastructure": part("masters")},
        "workers": {"machineDeployments": [{"class": "gpu-large", **worker}]},
        "patches": [patch],
    }
    return {"spec": spec}


def patch(resources, path=NAME, **selector):
    selector = TYPE | selector | {"matchResources": resources}
    return {"definitions": [{"selector": selector, "jsonPatches": [{"op": "add", "path": path}]}]}


def deployments(*names):
    return {"machineDeploymentClass": {"names": [*names]}}


@pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (patch(CONTROL_PLANE), {"masters"}),
        (patch(CONTROL_PLANE, "/spec/template/spec/dataTemplate"), {"masters"}),
        (patch(CONTROL_PLANE, f"{NAME}space"), set()),
        (patch(CONTROL_PLANE, "/spec/template/spec/data"), set()),
        (patch(CONTROL_PLANE, kind="KubeadmControlPlaneTemplate"), set()),
        (patch(CONTROL_PLANE, apiVersion=f"{API}/v1beta1"), set()),
        *((patch(deployments(n)), {"workers"}) for n in ("gpu-large", "*", "gpu-*", "*-large")),
        (patch(deployments("gpu", "cpu-*", 7)), set()),
        (patch({"machinePoolClass": {"names": ["*"]}}), set()),
        ({"external": {"generatePatchesExtension": "x"}}, {"masters", "workers"}),
        ({"external": {"validateTopologyExtension": "x"}}, set()),
        ("${PATCH}", set()),
    ],
)
def test_which_templates_a_patch_reaches(given, expected, version):
    assert templates_with_patched_default([cluster_class(given, version)]) == expected


def test_a_template_that_is_also_used_as_written_needs_its_default():
    twice = cluster_class(patch(CONTROL_PLANE), workers="masters")

    assert templates_with_patched_default([twice]) == set()
