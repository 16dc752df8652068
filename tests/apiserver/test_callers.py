"""The API server and strangers both call from 127.0.0.2, and only the path tells them apart."""

import asyncio
import contextlib
import itertools
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from keelhook.app.cluster.client import Client
from keelhook.app.registrations import suffixes
from keelhook.app.registrations.rotation import SuffixRotation
from keelhook.app.tls.certificates import open_certificates
from keelhook.manifests.registrations import new_suffix, suffix_of
from keelhook.tools.sandbox.processes import Child
from keelhook.tools.sandbox.webhook import KEELHOOK, LocalWebhook
from tests.apiserver.installs import MUTATING, VALIDATING
from tests.apiserver.placement_site import Account, Site, crds
from tests.support import costly
from tests.support.api import eventually
from tests.support.commands import ELSEWHERE, https_client
from tests.support.forwarder import Forwarder
from tests.support.objects import admission_review
from tests.support.placed_writes import every_write_is_placed, placed
from tests.support.shared import ROOT
from tests.support.slow_api import SlowApi
from tests.webhooks.placement.objects import chosen
from tests.webhooks.rules.examples import EXAMPLES

RELEASE = "e5cf6a0"
REMEDY = "add this caller to `serve --trusted-network`"


class Replicas:
    """Servers that share one certificate, behind one Forwarder."""

    def __init__(self, folder, kubeconfig):
        self.service, self.all = Forwarder(), []
        self.cert_dir, self._folder, self._kubeconfig = folder / "certs", folder, kubeconfig

    def launch(self, *arguments, program=KEELHOOK, kubeconfig=None):
        replica = LocalWebhook(self._folder)
        replica.log = self._folder / f"replica-{len(self.all)}.log"
        where = [f"--port={replica.port}", f"--cert-dir={self.cert_dir}", "--shutdown-delay=1"]
        cluster = f"--kubeconfig={kubeconfig or self._kubeconfig}"
        replica.child = Child([*program, "serve", *where, cluster, *arguments], replica.log)
        self.all.append(replica)
        return replica

    def start(self, *arguments, **options):
        replica = self.launch(*arguments, **options)
        replica.child.wait_until(replica.is_ready)
        self.service.ports.append(replica.port)
        return replica

    def stop(self, replica):
        self.service.ports.remove(replica.port)
        replica.child.process.terminate()
        assert replica.child.process.wait(60) == 0

    def install(self, *arguments, program=KEELHOOK):
        where = [f"--url={self.service.url}", f"--cert-dir={self.cert_dir}", "--timeout=90"]
        command = [*program, "install", f"--kubeconfig={self._kubeconfig}", *where, *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@contextlib.contextmanager
def replicas_in(folder, stage):
    stage.install_crds(crds("field"))
    replicas = Replicas(folder, stage.kubeconfig)
    try:
        yield replicas
    finally:
        stage.reset()
        replicas.service.close()
        for replica in replicas.all:
            replica.kill()


@pytest.fixture
def replicas(stage, tmp_path):
    with replicas_in(tmp_path, stage) as replicas:
        yield replicas


def registered(api):
    return [suffix_of(api.request("GET", path)) for path in (MUTATING, VALIDATING)]


def forged(site):
    machine = site.new_machine(failureDomain="rack-1")
    machine["metadata"]["uid"] = "forged"
    return admission_review(machine, namespace=site.namespace)


def total(http, metric):
    lines = re.findall(rf"^keelhook_{metric}_total\S* (\S+)$", http.get("/metrics").text, re.M)
    return sum(map(float, lines))


@pytest.fixture(scope="class")
def relay(api, tmp_path_factory):
    with SlowApi(api, tmp_path_factory.mktemp("relay") / "kubeconfig") as relay:
        yield relay


@pytest.fixture(scope="class")
def replica(stage, relay, tmp_path_factory):
    with replicas_in(tmp_path_factory.mktemp("replicas"), stage) as replicas:
        replica = replicas.start("--log-level=debug", kubeconfig=relay.kubeconfig)
        replicas.install("--conversion")
        yield replica


@pytest.fixture
def site(api, replica, namespace):
    return Site(api, namespace, "field", "v1beta2")


@pytest.fixture
def stranger(replica):
    with https_client(replica, source=ELSEWHERE) as client:
        yield client


class TestOneReplica:
    def test_the_api_server_and_a_port_forward_are_served_in_full(self, api, replica, site):
        with https_client(replica) as operator:
            strangers = total(operator, "stranger_requests")

            assert placed(site) == "net-rack-1"
            assert api.get(site.template, version="v1beta1")["apiVersion"].endswith("v1beta1")
            by_hand = operator.post("/mutate", json=site.new_machine(failureDomain="rack-1"))

            assert chosen(by_hand.json()["results"][0]["object"]) == "net-rack-1"
            assert total(operator, "stranger_requests") == strangers
        assert not any(suffix in replica.log.read_text() for suffix in registered(api))

    @pytest.mark.parametrize("padding", [0, 70_000], ids=["cheap", "in the worker"])
    def test_a_stranger_reads_and_writes_nothing(self, relay, site, stranger, namespace, padding):
        identity = EXAMPLES["identity-secret"]["passing"]
        identity = identity | {"metadata": {"name": "lends", "namespace": namespace}}
        identity["spec"] = identity["spec"] | {"clientSecret": {"name": "s", "namespace": "other"}}
        asks_rights = admission_review(identity, namespace=namespace, userInfo={"username": "ann"})
        counts = ("stranger_requests", "admissions", "placements")
        before, calls = [total(stranger, name) for name in counts], len(relay.paths)

        def answer(path, body):
            return stranger.post(path, json=body | {"padding": "x" * padding})

        refusals = [
            answer(path, review).json()["response"]
            for path, review in [
                ("/mutate", forged(site)),
                (f"/mutate-{new_suffix()}", forged(site)),
                ("/mutate-infrastructure-cluster-x-k8s-io-v1beta2-metal3machine", forged(site)),
                ("/validate", asks_rights),
            ]
        ]
        observed = answer("/observe", asks_rights).json()["response"]
        by_hand = answer("/mutate", site.new_machine(failureDomain="rack-1"))

        for response in refusals:
            assert (response["allowed"], "patch" in response) == (False, False)
            assert REMEDY in response["status"]["message"]
        assert "would be refused: cannot ask for the writer's rights" in observed["warnings"][0]
        assert (by_hand.status_code, "net-rack-1" in by_hand.text) == (422, False)
        assert [total(stranger, name) for name in counts] == [before[0] + 6, *before[1:]]
        about_tenant = (namespace, "subjectaccessreviews")
        assert [path for path in relay.paths[calls:] if any(map(path.count, about_tenant))] == []

    def test_unknown_suffixes_share_their_reads_of_the_registration(self, relay, site, stranger):
        def refused(_):
            answer = stranger.post(f"/mutate-{new_suffix()}", json=forged(site))
            return not answer.json()["response"]["allowed"]

        calls, began = len(relay.paths), time.monotonic()
        with ThreadPoolExecutor(30) as pool:
            assert all(pool.map(refused, range(60)))

        # Twice a second, and the keeper's own passes.
        most = 2 * (time.monotonic() - began) + 6
        assert 1 <= relay.paths[calls:].count(MUTATING) <= most

    def test_a_large_write_passes_strangers_who_claim_many_namespaces(self, site, stranger):
        numbers, statuses, stopped = itertools.count(), [], threading.Event()
        faulty = costly.many_faults(17_000)

        def crowd():
            while not stopped.wait(0.2):
                review = admission_review(faulty, namespace=f"claim-{next(numbers)}")
                statuses.append(stranger.post("/validate", json=review).status_code)

        large = site.new_machine(failureDomain="rack-1")
        large["metadata"]["annotations"]["bulk"] = "x" * 100_000
        with ThreadPoolExecutor(20) as pool:
            for _ in range(20):
                pool.submit(crowd)
            try:
                eventually(lambda: 429 in statuses, 90)
                assert chosen(site.api.create(large)) == "net-rack-1"
            finally:
                stopped.set()


def test_no_write_fails_while_each_new_replica_replaces_the_suffix(api, replicas, namespace):
    first = replicas.start()
    replicas.install()
    site = Site(api, namespace, "field", "v1beta2")
    seen = registered(api)

    with every_write_is_placed(site):
        second = replicas.start()
        seen += registered(api)
        replicas.stop(first)
        third = replicas.start()
        seen += registered(api)
        replicas.stop(second)

    assert len({*seen} - {""}) == 6
    # This replica never saw the first suffix, which an API server that lags may still use.
    with https_client(third, source=ELSEWHERE) as lagging:
        assert "patch" in lagging.post(f"/mutate-{seen[0]}", json=forged(site)).json()["response"]


def test_the_suffix_is_replaced_hourly_and_the_old_one_lapses(api, stage, replicas, monkeypatch):
    replica = replicas.start()
    replicas.install()
    replicas.stop(replica)
    certificates = open_certificates(
        folder=replicas.cert_dir,
        hosts=[],
        client=None,
        secret=None,
        reload_only=True,
        client_ca=None,
    )
    now, seen = 0.0, []
    rotation = SuffixRotation(Client(stage.kubeconfig), certificates, lambda: now)
    for now in (0.0, 3599.0, 3601.0):  # noqa: B007
        assert rotation.keep()
        seen.append(registered(api)[0])

    def accepted():
        return [asyncio.run(rotation.accepted.accepts(suffix)) for suffix in seen]

    assert seen[0] == seen[1] != seen[2]
    assert accepted() == [True, True, True]
    later = time.time() + suffixes.GRACE_SECONDS + 1
    monkeypatch.setattr(
        suffixes, "time", SimpleNamespace(time=lambda: later, monotonic=time.monotonic)
    )
    assert accepted() == [False, False, True]


@pytest.fixture
def released(tmp_path):
    """The command that runs the last release, as the repository's history holds it."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout lacks commit {RELEASE}")
    (folder := tmp_path / "released").mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    main = "from keelhook.app.cli import main; main()"
    return ["env", f"PYTHONPATH={folder / '.mypy'}", sys.executable, "-P", "-c", main]


def test_no_write_fails_in_a_rolling_upgrade_from_plain_paths(
    api, control_plane, replicas, released, namespace, tmp_path
):
    old, last_old = replicas.start(program=released), replicas.start(program=released)
    replicas.install("--conversion", program=released)
    site = Site(api, namespace, "field", "v1beta1")
    powerless = control_plane.write_kubeconfig(tmp_path / "reader", Account(api, "reader").token)

    with every_write_is_placed(site):
        # As under the release's rights with cert-manager, when only the image has changed.
        stuck = replicas.launch("--cert-host=keelhook.default.svc", kubeconfig=powerless)
        eventually(lambda: stuck.log.read_text().count("cannot renew the paths") == 2, 90)
        with https_client(stuck) as http:
            assert "waiting for a suffix" in http.get("/readyz").text
        stuck.kill()
        assert registered(api) == ["", ""]

        new = replicas.start()
        assert "" not in registered(api)
        replicas.stop(old)
        replicas.install()
        replicas.stop(last_old)

    with https_client(new, source=ELSEWHERE) as stranger:
        assert REMEDY in stranger.post("/mutate", json=forged(site)).text
