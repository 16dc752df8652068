"""What a tenant stores costs only that tenant."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from keelhook.objects import deep_json
from tests.apiserver.placement_site import crds
from tests.support import costly
from tests.support.api import Refused, eventually
from tests.support.commands import https_client, keelhook
from tests.support.shared import shared
from tests.support.stage import CRDS
from tests.support.tenant import tenant_of
from tests.webhooks.placement import objects

JSON = {"Content-Type": "application/json"}
FINALIZER = "example.test/hold"


@pytest.fixture(scope="module", autouse=True)
def webhook(stage):
    stage.install_crds(crds("field"))
    return stage.start_keelhook()


@pytest.fixture
def tenant(api, control_plane, namespace):
    tenant = tenant_of(namespace, api, control_plane)
    yield tenant
    tenant.http.close()
    # The fixtures' clean-up reads every object with `json`, which cannot follow a deep one.
    for obj in (objects.machine, objects.data_template, objects.host):
        api.http.delete(api.collection_path(obj("any", namespace=namespace))).raise_for_status()


def deep_manager(stored, depth):
    entry = {
        "manager": "deep",
        "operation": "Update",
        "apiVersion": stored["apiVersion"],
        "fieldsType": "FieldsV1",
        "fieldsV1": {"f:metadata": costly.DEEP},
    }
    metadata = stored["metadata"] | {"managedFields": [entry], "finalizers": []}
    return costly.with_nesting(stored | {"metadata": metadata}, depth, "f:a")


def store_deep(tenant, obj, depth):
    """No webhook is called for the removal of a finalizer, whatever managedFields it brings."""
    obj["metadata"]["finalizers"] = [FINALIZER]
    stored = tenant.create(obj)
    written = tenant.http.put(tenant.path(obj), content=deep_manager(stored, depth), headers=JSON)
    assert written.status_code == 200, written.text[:500]
    assert costly.nesting(depth, "f:a") in written.content
    return stored


def watch_health(webhook):
    with https_client(webhook) as http:
        lines = http.get("/metrics").text.splitlines()
    return [line for line in lines if line.startswith("keelhook_watch_healthy{")]


@pytest.mark.parametrize("depth", [960, 1200, 9900])
def test_a_deep_object_is_listed_and_watched_in_the_old_version(api, tenant, namespace, depth):
    # A version's cache begins with its first reader, and cannot be watched from before that.
    eventually(lambda: api.list(objects.machine(), version="v1beta1", resourceVersion=0) == [])
    stored = store_deep(tenant, objects.machine(namespace=namespace), depth)
    everywhere = api.collection_path(
        stored | {"metadata": {}}, version="v1beta1", default_namespace=None
    )

    since = {"watch": "true", "resourceVersion": stored["metadata"]["resourceVersion"]}

    def first_event():
        # The first to watch a version gets a 429 while the server fills its cache.
        with api.http.stream("GET", everywhere, params=since) as watch:
            assert watch.status_code == 200, watch.read()
            line = next(watch.iter_lines())
            assert '"type":"MODIFIED"' in line[:20], line[:600]
            return line

    listed, event = api.http.get(everywhere), eventually(first_event)

    assert listed.status_code == 200
    assert costly.nesting(depth, "f:a") in listed.content
    assert costly.nesting(depth, "f:a") in event.encode()
    assert deep_json.decode(event.encode())["object"]["apiVersion"].endswith("/v1beta1")


def test_a_deep_object_is_audited_and_can_still_be_edited(stage, tenant, namespace):
    tenant.create(objects.template(namespace=namespace))
    stored = store_deep(tenant, objects.machine(namespace=namespace), 1200)
    where = [f"--kubeconfig={stage.kubeconfig}", f"--namespace={namespace}"]

    audit, placement = keelhook("audit", *where), keelhook("placement", *where)
    edited = tenant.http.patch(
        tenant.path(stored),
        json={"spec": {"automatedCleaningMode": "disabled"}},
        headers={"Content-Type": "application/merge-patch+json"},
    )

    assert audit.returncode == 1
    assert "is nested more than 100 levels deep" in " ".join(audit.stdout.split())
    assert "Traceback" not in placement.stderr
    assert "net-default" in placement.stdout
    assert edited.status_code == 200
    assert "(allowed, as it was already so)" in edited.headers["warning"]


def test_a_deep_host_is_watched_and_places_its_machine(webhook, tenant, namespace):
    store_deep(tenant, objects.host("h", "rack-2", namespace), 1200)
    template = objects.template([objects.entry("rack-2")], namespace=namespace)
    tenant.create(template)

    on_host = {objects.HOST: f"{namespace}/h"}
    placed = tenant.create(objects.machine(namespace=namespace, annotations=on_host))

    assert objects.chosen(placed) == "net-rack-2"
    eventually(lambda: 'keelhook_watch_healthy{kind="BareMetalHost"} 1.0' in watch_health(webhook))
    assert "baremetalhosts will start again" not in webhook.log.read_text()


def test_a_small_review_that_reads_a_large_object_is_placed_and_reported(api, tenant, namespace):
    template = objects.template(namespace=namespace)
    template["metadata"]["annotations"] = {"example.test/padding": "x" * 200_000}
    tenant.create(template)

    placed = tenant.create(objects.machine(namespace=namespace, failureDomain="rack-3"))

    assert objects.chosen(placed) == "net-rack-3"
    [event] = eventually(
        lambda: api.request("GET", f"/api/v1/namespaces/{namespace}/events")["items"]
    )
    assert event["involvedObject"]["uid"] == placed["metadata"]["uid"]


def with_bond_parameter(namespace, version, depth):
    parameters = {"deep": costly.DEEP}
    if version == "v1beta2":
        parameters = [{"name": "deep", "value": costly.DEEP}]
    mac = {"string": "00:00:5e:00:53:01"}
    bond = {"id": "bond0", "bondMode": "802.3ad", "macAddress": mac, "parameters": parameters}
    obj = objects.data_template("bonded", namespace=namespace, version=version)
    obj["spec"]["networkData"] = {"links": {"bonds": [bond | {"bondLinks": ["eth0"]}]}}
    return obj, costly.with_nesting(obj, depth)


@pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])
@pytest.mark.parametrize("depth", [100, 1200])
def test_deep_nesting_is_refused_in_clear_words(tenant, namespace, version, depth):
    shared("crds")
    obj, text = with_bond_parameter(namespace, version, depth)

    answer = tenant.http.post(tenant.collection_path(obj), content=text, headers=JSON)

    assert answer.status_code == 422, answer.text[:600]
    assert answer.json()["details"]["causes"][0]["message"] == (
        "is nested more than 100 levels deep; flatten it, or store it as a string "
        "[keelhook: well-formed]"
    )


def test_nesting_within_the_limit_is_stored_and_read_in_both_versions(tenant, namespace):
    shared("crds")
    obj, text = with_bond_parameter(namespace, "v1beta2", 90)

    tenant.create(json.loads(text))

    assert costly.nesting(90) in tenant.http.get(tenant.path(obj, version="v1beta1")).content


def test_forty_costly_writes_are_each_refused_while_a_bystander_is_served(api, tenant, namespace):
    def write(number):
        with pytest.raises(Refused) as refusal:
            tenant.create(costly.faulty_annotation(namespace=namespace, name=f"t{number}"))
        return refusal.value.code

    with ThreadPoolExecutor(40) as pool:
        codes = pool.map(write, range(40))
        api.create(objects.machine(namespace="default"), dryRun="All")

    assert set(codes) == {422}


def test_sixteen_huge_writes_are_refused_while_a_bystanders_large_ones_pass(api, tenant, namespace):
    shared("crds")
    obj, _ = with_bond_parameter(namespace, "v1beta2", 1)
    values = json.dumps({"values": ["12345678"] * 100_001})
    huge = json.dumps(obj).replace(f'"{costly.DEEP}"', values)
    large = objects.data_template("large", namespace="default")
    large["metadata"]["annotations"] = {"example.test/padding": "x" * 100_000}

    def write():
        return tenant.http.post(tenant.collection_path(obj), content=huge, headers=JSON)

    with ThreadPoolExecutor(16) as pool:
        writes = [pool.submit(write) for _ in range(16)]
        while not all(each.done() for each in writes):
            api.create(large, dryRun="All")

    assert len(huge) > 1_200_000
    for answer in (each.result() for each in writes):
        assert answer.status_code == 422, answer.text[:600]
        assert "holds more than 100,000 values; remove some" in answer.json()["message"]


def test_warnings_arrive_whole_and_say_how_many_are_left_out(tenant, namespace):
    racks = [objects.entry(f"rack-{number}") for number in range(32)]

    tenant.create(objects.template(racks, namespace=namespace))

    *shown, count = tenant.warnings
    rules = {warning.rpartition("[keelhook: ")[2] for warning in shown}
    assert {"failure-domain-template-exists]", "failure-domain-has-hosts]"} <= rules
    assert count.startswith(f"{65 - len(shown)} more warnings are left out")


def test_a_removed_crd_loses_its_watch_metric(api, webhook):
    def is_reported():
        return any("BareMetalHost" in line for line in watch_health(webhook))

    eventually(is_reported)

    api.request("DELETE", f"{CRDS}/baremetalhosts.metal3.io")

    eventually(lambda: not is_reported())
    assert watch_health(webhook)
