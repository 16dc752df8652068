"""RKE2, vSphere, IPAM and runtime kinds meet a real API server that has their CRDs."""

import pytest

from keelhook.conversion import built_in_registry
from tests.apiserver.test_convert_files import refusal
from tests.conversion.cluster_api.support import TABLES, across, objects
from tests.conversion.cluster_api.test_cluster_api_laws import past_limits
from tests.conversion.providers.recordings import LINES, stored
from tests.support.stage import main_crds, provider_crds

REGISTRY = built_in_registry()


@pytest.fixture(scope="module", autouse=True)
def crds(stage):
    stage.install_crds(provider_crds())


def test_what_is_accepted_from_upstream_is_accepted_from_us_and_back(api, namespace):
    accepted = 0
    for line in filter(stored, LINES):
        theirs = stored(line)
        ours = REGISTRY.convert(line["input"], theirs["apiVersion"], notes=False).object
        if why := refusal(api, ours, namespace):
            assert refusal(api, theirs, namespace), f"{line['name']}: {why}"
            continue
        accepted += 1
        back = REGISTRY.convert(ours, line["input"]["apiVersion"], notes=False).object
        assert refusal(api, back, namespace) is None, line["name"]
    assert accepted >= sum(bool(stored(it)) and not it.get("outputRefused") for it in LINES) > 700


@pytest.mark.parametrize(
    "table",
    [it for it in TABLES if it.group.startswith(("ipam.", "runtime."))],
    ids=lambda table: f"{table.kind}-{table.old_version}",
)
def test_a_kind_with_no_recording_is_refused_only_where_we_say_so(api, namespace, table):
    verdicts = set()
    for old in objects(table, table.old_version, count=150):
        if refusal(api, old, namespace) is None:
            new = across(table, old).object
            is_refused = refusal(api, new, namespace) is not None
            assert is_refused == any(past_limits(table, new)), old
            verdicts.add(is_refused)
    assert False in verdicts


def test_rke2_v1alpha1_is_accepted_though_it_is_no_longer_served(api, namespace):
    group = "infrastructure.cluster.x-k8s.io"
    reference = {"apiVersion": f"{group}/v1beta1", "kind": "Metal3MachineTemplate", "name": "a"}
    old = {
        "apiVersion": "controlplane.cluster.x-k8s.io/v1alpha1",
        "kind": "RKE2ControlPlane",
        "metadata": {"name": "a"},
        "spec": {"agentConfig": {"version": "v1.30.1+rke2r1"}, "infrastructureRef": reference},
    }

    new = REGISTRY.convert(old, "controlplane.cluster.x-k8s.io/v1beta2").object

    assert refusal(api, new, namespace) is None


def test_install_leaves_these_crds_their_own_converter(api, stage):
    stage.install_crds(main_crds())
    stage.start_keelhook(conversion=True)

    crds = api.request("GET", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions")["items"]

    taken = {it["spec"]["names"]["kind"] for it in crds if "webhook" in it["spec"]["conversion"]}
    assert taken == {table.kind for table in REGISTRY.installable()}
