"""Keelhook reads through a relay that hangs or throttles, while a tenant writes."""

import json
import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from keelhook.app.cluster.client import ApiError, Client, path_of
from keelhook.app.cluster.live import LiveCluster
from keelhook.webhooks.model.cluster import ReadFailed
from keelhook.webhooks.model.kinds import METAL3_MACHINE_TEMPLATE as TEMPLATES
from tests.apiserver.placement_site import crds
from tests.support.api import Refused, eventually
from tests.support.commands import https_client, keelhook
from tests.support.objects import admission_review
from tests.support.slow_api import SlowApi
from tests.support.tenant import tenant_of
from tests.webhooks.placement import objects

RACKS = [objects.entry(f"rack-{number}") for number in range(31)]
LATE = "the API server did not answer before the review's deadline"


@pytest.fixture(scope="module")
def relay(stage, api, tmp_path_factory):
    stage.install_crds(crds("field"))
    with SlowApi(api, tmp_path_factory.mktemp("relay") / "kubeconfig") as relay:
        yield relay


@pytest.fixture(scope="module")
def webhook(stage, relay):
    return stage.start_keelhook(kubeconfig=relay.kubeconfig)


@pytest.fixture
def tenant(api, control_plane, namespace, relay, webhook):
    tenant = tenant_of(namespace, api, control_plane)
    yield tenant
    relay.before = relay.instead = lambda path: None
    tenant.http.close()


@pytest.fixture
def hang(relay, namespace):
    """Calling it makes every read in the namespace hang until the test ends."""
    over = threading.Event()

    def wait(path):
        if f"/namespaces/{namespace}/" in path:
            over.wait()

    yield lambda: setattr(relay, "before", wait)
    over.set()


def reads(relay, namespace, plural):
    return [path for path in relay.paths if re.search(f"/{namespace}/{plural}/[^?]+$", path)]


def test_a_review_reads_each_object_once_and_all_side_by_side(relay, tenant, namespace):
    # The racks and the default. No read is answered until all of them are waiting.
    together = threading.Barrier(len(RACKS) + 1, timeout=30)

    def meet(path):
        if f"/{namespace}/metal3datatemplates/" in path:
            together.wait()

    relay.before = meet

    tenant.create(objects.template(RACKS, namespace=namespace))

    assert not any("not checked" in warning for warning in tenant.warnings)
    assert [*Counter(reads(relay, namespace, "metal3datatemplates")).values()] == [1] * 32


def test_at_the_deadline_a_warning_is_not_checked_and_a_placement_is_a_503(
    api, tenant, namespace, hang
):
    hang()

    with ThreadPoolExecutor(1) as pool:
        placing = pool.submit(api.create, objects.machine(namespace=namespace))
        tenant.create(objects.template(RACKS, namespace=namespace))

    assert any("not checked" in warning and LATE in warning for warning in tenant.warnings)
    refusal = placing.exception()
    assert isinstance(refusal, Refused)
    assert refusal.code == 503
    assert f'cannot read Metal3MachineTemplate "workers": {LATE}' in refusal.message


def test_waiting_reviews_hold_no_thread_and_hold_up_nobody(api, relay, webhook, namespace, hang):
    review = admission_review(objects.machine(namespace=namespace), namespace=namespace)
    api.create(objects.machine(namespace="default"), dryRun="All")
    server = psutil.Process(webhook.child.process.pid)
    threads = server.num_threads()
    hang()

    with https_client(webhook) as http, ThreadPoolExecutor(48) as pool:
        waiting = [pool.submit(http.post, "/mutate?timeout=6s", json=review) for _ in range(48)]
        eventually(lambda: len(reads(relay, namespace, "metal3machinetemplates")) == 48)
        api.create(objects.machine(namespace="default"), dryRun="All")
        assert server.num_threads() <= threads + 1

    assert {each.result().json()["response"]["status"]["code"] for each in waiting} == {503}


def throttle_once(relay, retry_after=0):
    seen = set()

    def before(path):
        if path not in seen:
            seen.add(path)
            return retry_after
        return None

    relay.before = before


def test_a_throttled_read_is_sent_again(relay, tenant, namespace):
    tenant.create(objects.template(namespace=namespace))
    throttle_once(relay, retry_after=1)

    placed = tenant.create(objects.machine(namespace=namespace, failureDomain="rack-2"))

    assert objects.chosen(placed) == "net-rack-2"
    assert len(reads(relay, namespace, "metal3machinetemplates")) == 2


def test_a_pause_that_outlasts_the_deadline_is_a_503_with_the_cause(relay, tenant, namespace):
    relay.before = lambda path: 60 if f"/{namespace}/" in path else None

    with pytest.raises(Refused, match="answered with status 429") as refusal:
        tenant.create(objects.machine(namespace=namespace))

    assert refusal.value.code == 503
    assert len(reads(relay, namespace, "metal3machinetemplates")) == 1


def not_found(**details):
    return json.dumps({"kind": "Status", "reason": "NotFound", "details": details}).encode()


@pytest.mark.parametrize("paths", ["/metal3machinetemplates/", "/apis/infrastructure", "/apis"])
@pytest.mark.parametrize(
    "body",
    [
        pytest.param(b'<h1>"workers" not found</h1>', id="a page"),
        pytest.param(b"404 page not found\n", id="as for an unknown group"),
        pytest.param(not_found(kind="clusters", name="workers"), id="about something else"),
    ],
)
def test_a_proxys_404_does_not_make_an_object_absent(relay, tenant, namespace, paths, body):
    tenant.create(objects.template(namespace=namespace))
    client = Client(relay.kubeconfig)
    relay.instead = lambda path: (404, body) if paths in path else None

    with pytest.raises(Refused, match=r'"workers": the call was answered with status 404;'):
        tenant.create(objects.machine(namespace=namespace))
    with pytest.raises(ReadFailed):
        LiveCluster(client).get(TEMPLATES, "workers", namespace)
    with pytest.raises(ApiError):
        client.get(path_of(TEMPLATES, "workers", namespace))


def test_the_text_of_an_outside_failure_is_logged_and_not_sent(relay, webhook, tenant, namespace):
    relay.instead = lambda path: (502, b"no route to vault-7") if f"/{namespace}/" in path else None

    tenant.create(objects.template(namespace=namespace))
    warnings = tenant.warnings
    with pytest.raises(Refused, match="status 502; see Keelhook's log") as refusal:
        tenant.create(objects.machine(namespace=namespace))

    assert any("status 502" in warning for warning in warnings)
    assert "vault-7" not in f"{warnings} {refusal.value.status}"
    assert "no route to vault-7" in webhook.log.read_text()


@pytest.mark.parametrize("command", ["audit", "install"])
def test_commands_outlast_throttling(relay, webhook, tenant, namespace, command):
    arguments = {
        "audit": [f"--namespace={namespace}"],
        "install": [f"--url={webhook.url}", f"--cert-dir={webhook.cert_dir}", "--conversion"],
    }
    throttle_once(relay)

    done = keelhook(command, f"--kubeconfig={relay.kubeconfig}", *arguments[command])

    assert done.returncode == 0, done.stdout + done.stderr
