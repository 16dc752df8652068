"""Our specs equal those that the providers' clusters store, except where theirs is refused."""

from keelhook.conversion import built_in_registry
from keelhook.conversion.remarks import Impact
from keelhook.objects.paths import ABSENT
from tests.conversion.cluster_api.test_cluster_api_recorded import spec_differences
from tests.conversion.providers.recordings import LINES, stored
from tests.support.shared import needs_shared

pytestmark = needs_shared

REGISTRY = built_in_registry()

# The fields in which we differ, and our value for each. Upstream's schema refuses its own.
DIFFERENCES = {
    "edge-rke2controlplane-only-empty-lists": {"spec.machineTemplate.metadata": ABSENT},
    "zero-vspherecluster-clusterModules[].controlPlane": {
        "spec.clusterModules.0.controlPlane": False
    },
    "zero-vsphereclustertemplate-clusterModules[].controlPlane": {
        "spec.template.spec.clusterModules.0.controlPlane": False
    },
    "zero-vspheremachine-network.routes[].metric": {"spec.network.routes.0.metric": 0},
    "zero-vspheremachinetemplate-network.routes[].metric": {
        "spec.template.spec.network.routes.0.metric": 0
    },
}


def converted(line):
    group = line["input"]["apiVersion"].partition("/")[0]
    return REGISTRY.convert(line["input"], f"{group}/{line['to']}", notes=False)


def test_each_spec_is_the_stored_one():
    lines = [line for line in LINES if stored(line)]

    found = [(it["name"], spec_differences(converted(it).object, stored(it))) for it in lines]

    assert len(found) == 898
    assert {name: fields for name, fields in found if fields} == DIFFERENCES
    assert all(line["outputRefused"] for line in lines if line["name"] in DIFFERENCES)


def test_a_duration_that_upstream_fails_on_is_left_to_a_person():
    [line] = [line for line in LINES if "duration" in line.get("error", "")]

    assert [(each.path, each.impact) for each in converted(line).remarks] == [
        (("spec", "machineTemplate", "nodeDrainTimeout"), Impact.BY_HAND)
    ]
