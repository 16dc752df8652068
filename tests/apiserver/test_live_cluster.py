"""The live reader and the Event writer, against the API server."""

import asyncio
import json
import logging
import socket
import threading
import time
from contextlib import closing, suppress
from functools import partial
from urllib.parse import urlsplit

import pytest

from keelhook.app.cluster.async_client import AsyncClient
from keelhook.app.cluster.async_reads import AsyncReader
from keelhook.app.cluster.client import Client, path_of
from keelhook.app.cluster.events import AsyncEventWriter
from keelhook.app.cluster.facts import Get, KnownFacts, LabelValues, List, Objects
from keelhook.app.cluster.live import LiveCluster
from keelhook.app.cluster.reads import open_list
from keelhook.app.cluster.watch import Watch
from keelhook.app.cluster.watches import Watches
from keelhook.conversion import METAL3
from keelhook.objects.fields import LABELS
from keelhook.webhooks.model.cluster import ReadFailed, Reads, WouldBlock
from keelhook.webhooks.model.kinds import BARE_METAL_HOST as HOSTS
from keelhook.webhooks.model.kinds import METAL3_MACHINE
from keelhook.webhooks.model.kinds import METAL3_MACHINE_TEMPLATE as TEMPLATES
from keelhook.webhooks.model.kinds import NAMESPACE_KIND as NAMESPACES
from keelhook.webhooks.model.rule import Event
from tests.apiserver.placement_site import Site, crds
from tests.support.api import eventually
from tests.support.commands import https_client
from tests.webhooks.placement.objects import IMAGE, LABEL, data_template, host, machine, template

WATCHED = [
    Reads(NAMESPACES, watch=True, metadata_only=True),
    Reads(HOSTS, watch=True, metadata_only=True, fields=(LABELS / LABEL,)),
    Reads(TEMPLATES, watch=True),
]
HEALTHY = {reads.kind.name: True for reads in WATCHED}


@pytest.fixture
def client(control_plane):
    return Client(control_plane.kubeconfig)


@pytest.fixture
def cluster(client):
    return LiveCluster(client)


@pytest.fixture
def watches(client):
    watches = Watches(client, WATCHED, METAL3)
    yield watches
    watches.stop()


@pytest.fixture
def installed(stage):
    stage.install_crds(crds("old"))


def started(watches):
    """The cluster as far as the watches know it."""
    watches.start()
    eventually(lambda: watches.health() == HEALTHY)
    return KnownFacts(watches.look_up, METAL3)


def has_domains(watches, namespace, expected):
    eventually(lambda: watches.look_up(LabelValues(HOSTS, namespace, LABEL), False) == expected)


def fetched(client, watches, read):
    async def fetch():
        calls = AsyncClient(client)
        try:
            return await AsyncReader(calls, watches).fetch(read, time.monotonic() + 60)
        finally:
            await calls.close()

    return asyncio.run(fetch())


def test_an_absent_kind_is_quiet_and_is_watched_once_it_appears(
    stage, api, client, cluster, watches, namespace, caplog
):
    stage.reset()
    groups = {HOSTS.group, TEMPLATES.group}
    eventually(lambda: not groups & {it["name"] for it in api.request("GET", "/apis")["groups"]})
    watches.start()
    eventually(lambda: watches.health() == {"Namespace": True})
    assert cluster.get(HOSTS, "h", namespace) is None
    assert cluster.list(TEMPLATES) == []
    assert client.get(path_of(HOSTS, "h", namespace)) is None
    assert fetched(client, watches, Get(HOSTS, "h", namespace)) == Objects()

    stage.install_crds(crds("old"))
    api.create(host("h", "rack-1", namespace))

    assert fetched(client, watches, LabelValues(HOSTS, namespace, LABEL)) == {"rack-1"}
    has_domains(watches, namespace, {"rack-1"})
    assert [r.message for r in caplog.records if r.levelno >= logging.WARNING] == []


def test_serve_is_ready_while_a_watched_kind_waits_for_its_converter(stage, api, namespace):
    stage.reset()
    stage.install_crds(crds("old"))
    stored = api.create(data_template("net", namespace=namespace, version="v1beta1"))
    crd = next(crd for crd in crds("field") if crd["spec"]["names"]["kind"] == stored["kind"])

    # Like a Service with no ready pod, a port that is bound but not listening refuses all.
    with socket.socket() as converter:
        converter.bind(("127.0.0.1", 0))
        address = {"url": f"https://127.0.0.1:{converter.getsockname()[1]}/convert"}
        webhook = {"conversionReviewVersions": ["v1"], "clientConfig": address}
        conversion = {"strategy": "Webhook", "webhook": webhook}
        stage.install_crds([crd | {"spec": crd["spec"] | {"conversion": conversion}}])
        try:
            with https_client(stage.serve()) as http:
                assert http.get("/readyz").status_code == 200
                unsynced = 'keelhook_watch_healthy{kind="Metal3DataTemplate"} 0.0'
                eventually(lambda: unsynced in http.get("/metrics").text)
        finally:
            stage.install_crds([crd | {"spec": crd["spec"] | {"conversion": {"strategy": "None"}}}])
            stage.reset()


@pytest.mark.usefixtures("installed")
class TestWithOldCrds:
    def test_objects_come_back_as_v1beta2_by_get_list_and_watch(
        self, api, cluster, watches, namespace
    ):
        old = template([], namespace=namespace, version="v1beta1")
        old["spec"]["template"]["spec"]["image"] = IMAGE | {"format": "raw"}
        api.create(old)

        found = [cluster.get(TEMPLATES, "workers", namespace), *cluster.list(TEMPLATES, namespace)]
        cached = started(watches)
        found += [cached.get(TEMPLATES, "workers", namespace)]
        found += cached.list(TEMPLATES, namespace)

        images = [obj["spec"]["template"]["spec"]["image"] for obj in found]
        assert images == [IMAGE | {"diskFormat": "raw"}] * 4
        assert not any("managedFields" in obj["metadata"] for obj in found)

    @pytest.mark.parametrize(
        "name", ["", ".", "..", "h/status", "../h", "h?watch=true", "h\n", "É"]
    )
    def test_what_is_no_name_is_not_found(self, api, cluster, namespace, name):
        api.create(host("h", "rack-1", namespace))

        assert cluster.get(HOSTS, name, namespace) is None
        assert cluster.get(HOSTS, "h", name) is None
        assert cluster.list(HOSTS, name) == []

    def test_a_miss_and_a_fresh_read_go_to_the_server(self, cluster, watches):
        cached = started(watches)

        assert cached.get(NAMESPACES, "default")["metadata"]["name"] == "default"
        with pytest.raises(WouldBlock):
            cached.get(NAMESPACES, "default", fresh=True)
        with pytest.raises(WouldBlock):
            cached.get(NAMESPACES, "absent")
        assert cluster.get(NAMESPACES, "absent") is None

    def test_label_values_follow_every_change(self, api, watches, namespace):
        site = Site(api, namespace, "old", "v1beta1")
        first, second = site.host("a", "rack-1"), site.host("b", "rack-1")
        started(watches)
        has_domains(watches, namespace, {"rack-1"})

        site.relabel(first, "rack-2")
        has_domains(watches, namespace, {"rack-1", "rack-2"})
        site.relabel(second, None)
        has_domains(watches, namespace, {"rack-2"})
        api.delete(first)
        has_domains(watches, namespace, set())

    def test_large_objects_are_listed_in_small_pages_and_never_kept_whole(
        self, api, client, watches, namespace, request
    ):
        bulk = {"annotations": {"bulk": "x" * 250_000}}
        for number in range(12):
            for obj in (
                host(f"h{number}", "rack-1", namespace),
                template([], namespace=namespace, version="v1beta1"),
            ):
                obj["metadata"] |= bulk | {"name": f"large-{number}"}
                request.addfinalizer(partial(api.delete, api.create(obj)))

        pages = [*open_list(client, HOSTS, namespace)[1]]
        cached = started(watches)

        assert sum(len(page["items"]) for page in pages) == 12
        assert max(len(json.dumps(page)) for page in pages) < 2.1 * 2**20
        assert cached.get(HOSTS, "large-0", namespace)["metadata"] == {
            "name": "large-0",
            "namespace": namespace,
            "labels": {LABEL: "rack-1"},
        }
        # Templates are wanted whole, so these are left to be read when they are needed.
        assert watches.look_up(Get(TEMPLATES, "large-0", namespace), False) is None
        assert watches.look_up(List(TEMPLATES, namespace), False) is None
        assert len(fetched(client, watches, List(TEMPLATES, namespace)).texts) == 12
        assert cached.list(TEMPLATES, "default") == []

    def test_an_outage_is_a_failed_read_and_the_watch_recovers(
        self, api, control_plane, cluster, watches, namespace
    ):
        api.create(host("a", "rack-1", namespace))
        started(watches)

        control_plane.stop_api_server()
        try:
            eventually(lambda: watches.health() == dict.fromkeys(HEALTHY, False))
            with pytest.raises(ReadFailed, match='cannot read Namespace "default": cannot reach'):
                cluster.get(NAMESPACES, "default")
        finally:
            control_plane.start_api_server()

        eventually(lambda: api.create(host("b", "rack-2", namespace)))
        has_domains(watches, namespace, {"rack-1", "rack-2"})

    def test_the_watch_lists_again_after_a_410_but_resumes_after_a_timeout(
        self, api, control_plane, namespace
    ):
        asked = []

        class Forgetful(Client):
            """Starts its first watch from a version that the server no longer has."""

            def open(self, method, path, body=None, *, query=None, **options):
                if query is not None:
                    asked.append("watch" if "watch" in query else "list")
                    if asked == ["list", "watch"]:
                        query = {**query, "resourceVersion": "1"}
                return super().open(method, path, body, query=query, **options)

        client = Forgetful(control_plane.kubeconfig)
        watch = Watch(client, WATCHED[1], METAL3, stream_seconds=1)
        watch.start()
        try:
            eventually(lambda: asked[:5] == ["list", "watch", "list", "watch", "watch"])
            api.create(host("h", None, namespace))
            eventually(lambda: watch.current() and watch.current().get(namespace, "h"))
        finally:
            watch.stop()
        eventually(lambda: not watch.running, 5)

    def test_a_connection_that_falls_silent_is_not_trusted(self, control_plane, tmp_path):
        with closing(Relay(urlsplit(control_plane.url).port)) as relay:
            kubeconfig = relay.kubeconfig(control_plane, tmp_path)
            watch = Watch(Client(kubeconfig), WATCHED[1], METAL3, stream_seconds=1)
            watch.start()
            try:
                eventually(watch.current)
                relay.flowing.clear()
                eventually(lambda: watch.current() is None)
                relay.flowing.set()
                eventually(watch.current)
            finally:
                watch.stop()

    def test_one_timeout_drops_every_pooled_connection(self, control_plane, tmp_path):
        async def outlive_a_silence(relay):
            calls = AsyncClient(Client(relay.kubeconfig(control_plane, tmp_path)))

            async def version(seconds=30):
                async with asyncio.timeout(seconds):
                    deadline = time.monotonic() + seconds
                    return await calls.request("GET", "/version", deadline=deadline)

            await asyncio.gather(*(version() for _ in range(5)))
            relay.silence_open_connections()
            with pytest.raises(TimeoutError):
                await version(0.5)
            assert b"gitVersion" in await version()
            await calls.close()

        with closing(Relay(urlsplit(control_plane.url).port)) as relay:
            asyncio.run(outlive_a_silence(relay))

    def test_an_event_waits_for_its_object_and_is_written_once(self, api, client, namespace):
        obj = machine(namespace=namespace, version="v1beta1")
        refused = machine("refused", namespace=namespace, version="v1beta1")

        def messages():
            events = api.request("GET", f"/api/v1/namespaces/{namespace}/events")["items"]
            return sorted(event["message"] for event in events)

        async def write():
            calls = AsyncClient(client)
            writer = AsyncEventWriter(calls, [METAL3_MACHINE])
            for each in (refused, {"kind": []}, obj, obj):
                writer.submit(each, Event("Placed", "first"))
            writer.submit(obj, Event("Placed", "second"))
            await asyncio.to_thread(api.create, obj)
            await asyncio.to_thread(eventually, lambda: len(messages()) >= 2)
            await writer.stop()
            await calls.close()

        asyncio.run(write())

        assert messages() == ["first", "second"]
        assert "second" in api.kubectl("describe", "metal3machine", "m", "-n", namespace).stdout


class Relay:
    """Forwards a loopback port, and holds all bytes back while `flowing` is clear."""

    def __init__(self, port):
        self.flowing = threading.Event()
        self.flowing.set()
        self._sockets, self._silenced = [], set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"https://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def kubeconfig(self, control_plane, folder):
        direct = control_plane.kubeconfig.read_text()
        (folder / "kubeconfig").write_text(direct.replace(control_plane.url, self.url))
        return folder / "kubeconfig"

    def silence_open_connections(self):
        """For good, as a failover does. New connections work."""
        self._silenced = {*self._sockets}

    def close(self):
        self.flowing.set()
        self._listener.close()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                ends = [self._listener.accept()[0], socket.create_connection(("127.0.0.1", port))]
                self._sockets += ends
                for way in (ends, ends[::-1]):
                    threading.Thread(target=self._pump, args=way, daemon=True).start()

    def _pump(self, source, sink):
        with suppress(OSError), closing(source):
            while data := source.recv(65536):
                self.flowing.wait()
                if sink not in self._silenced:
                    sink.sendall(data)
