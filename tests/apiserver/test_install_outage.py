"""Which writes pass while Keelhook is dead, for clients of the storage version."""

import pytest

from tests.apiserver.installs import exists, machine, machine_crds, refusal_of
from tests.support.api import Refused

HOLDS = ["example.com/a", "example.com/b"]


@pytest.fixture(scope="module", autouse=True, params=[False, True], ids=["admission", "conversion"])
def outage(request, api, stage):
    """Machines made by a v1beta2 client, each for one test to use, and then no Keelhook."""
    stage.install_crds(machine_crds())
    webhook = stage.start_keelhook(conversion=request.param)
    metadata = {"finalizers": HOLDS, "labels": {"rack": "1"}, "annotations": {"note": "x"}}
    machines = [api.create(machine("default", f"m{n}", **metadata)) for n in range(24)]
    webhook.kill()
    yield machines
    stage.reset()


@pytest.fixture
def held(outage):
    return outage.pop()


@pytest.mark.parametrize(
    ("patch", "left"),
    [
        pytest.param({"metadata": {"finalizers": HOLDS[1:]}}, HOLDS[1:], id="one of two"),
        pytest.param({"metadata": {"finalizers": []}}, None, id="emptied"),
        pytest.param([{"op": "remove", "path": "/metadata/finalizers"}], None, id="key removed"),
    ],
)
def test_finalizers_come_off(api, held, patch, left):
    assert api.patch(held, patch)["metadata"].get("finalizers") == left


def test_a_controller_finishes_a_deletion_by_replacing_the_object(api, held):
    api.delete(held)
    terminating = api.get(held)
    del terminating["metadata"]["finalizers"], terminating["metadata"]["managedFields"]

    api.replace(terminating)

    assert not exists(api, api.path(held))


def off(**metadata):
    return {"metadata": {"finalizers": None, **metadata}}


@pytest.mark.parametrize(
    "patch",
    [
        pytest.param(off() | {"spec": {"dataTemplate": {"namespace": "x"}}}, id="spec changed"),
        pytest.param(off() | {"spec": {"dataTemplate": None}}, id="spec field removed"),
        pytest.param(off() | {"spec": None}, id="spec removed"),
        pytest.param(off() | {"spec": "text"}, id="spec of another type"),
        pytest.param(off() | {"spec": None, "status": {}}, id="one key for another"),
        pytest.param(off(annotations={"metal3.io/BareMetalHost": "h"}), id="host added"),
    ],
)
def test_no_judged_change_rides_along(api, held, patch):
    refusal = refusal_of(api.patch, held, patch)

    assert (refusal.code, "failed calling webhook" in refusal.message) == (500, True)


def test_status_writes_fail_open_unless_an_old_client_could_drop_fields(api, held):
    def outcome(version):
        patch = {"status": {"lastUpdated": "2030-01-01T00:00:00Z"}}
        try:
            return api.patch(held, patch, version=version, subresource="status")["status"]
        except Refused as refusal:
            return refusal.code

    assert outcome("v1beta1") == 500
    assert outcome("v1beta2")["lastUpdated"] == "2030-01-01T00:00:00Z"


def test_config_maps_never_depend_on_keelhook(api, namespace):
    for place in ("default", namespace):
        metadata = {"generateName": "plain-", "namespace": place}
        assert api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
