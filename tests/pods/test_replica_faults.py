"""A replica that is stopped while it starts, cut off from the API server, frozen or drained."""

import json
import time

import pytest

from tests.pods.cluster import OURS, PATIENCE, is_ready
from tests.support.api import eventually

API_NAME = "kubernetes.default.svc"
#: From inside the pod, so that it works on any cluster. Only the replica was started as `serve`.
SIGNAL_THE_REPLICA = """
import os, pathlib, signal, sys
for path in pathlib.Path("/proc").glob("[0-9]*/cmdline"):
    if b"\\0serve\\0" in path.read_bytes():
        os.kill(int(path.parent.name), signal.Signals[sys.argv[1]])
"""


def container_of(pod):
    return pod["status"].get("containerStatuses", [{"state": {}}])[0]


def lone_replica(cluster, name, **spec):
    """A pod like the Deployment's, but outside the Service. It stays to be read once it ends."""
    deployment = json.loads(cluster.kubectl("get", "deployment/keelhook", "-ojson").stdout)
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": cluster.home, "finalizers": ["keelhook.io/test"]},
        "spec": deployment["spec"]["template"]["spec"] | spec,
    }


def closed_way_to_the_api_server(cluster):
    """A Service with no endpoint, which refuses connections. Returns it, and what opens it."""
    named = {"name": "api", "namespace": cluster.home}
    ports = [{"name": "https", "port": 443}]
    service = {"apiVersion": "v1", "kind": "Service", "metadata": named, "spec": {"ports": ports}}
    path = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes"
    labels = {"kubernetes.io/service-name": "api"}
    endpoints = cluster.api.request("GET", path) | {"metadata": named | {"labels": labels}}
    return cluster.api.create(service)["spec"]["clusterIP"], endpoints


def test_a_starting_replica_waits_for_the_api_server_and_ends_on_sigterm(cluster):
    api = cluster.api
    cluster.helm_deploy(replicaCount=1)
    address, opening = closed_way_to_the_api_server(cluster)

    def start(name):
        pod = lone_replica(cluster, name, hostAliases=[{"ip": address, "hostnames": [API_NAME]}])
        pod["spec"]["containers"][0]["env"] += [
            {"name": "KUBERNETES_SERVICE_HOST", "value": API_NAME}
        ]
        return api.create(pod)

    def is_waiting(pod):
        return any("waiting for the API server" in each["message"] for each in cluster.logged(pod))

    def exit_code_once_deleted(pod):
        api.delete(pod)
        ended = eventually(lambda: container_of(api.get(pod))["state"].get("terminated"), PATIENCE)
        return ended["exitCode"]

    pods = importing, waiting, patient = [start(name) for name in ("early", "late", "patient")]
    try:
        eventually(lambda: "running" in container_of(api.get(importing))["state"], PATIENCE)
        # The kubelet's SIGKILL, after 30 s, would give 137.
        assert exit_code_once_deleted(importing) in (0, 143)
        eventually(lambda: is_waiting(waiting) and is_waiting(patient), PATIENCE)
        assert exit_code_once_deleted(waiting) == 0

        assert not is_ready(api.get(patient))
        api.create(opening)
        eventually(lambda: is_ready(api.get(patient)), PATIENCE)
        assert container_of(api.get(patient))["restartCount"] == 0
    finally:
        for pod in pods:
            api.patch(pod, {"metadata": {"finalizers": None}})


def test_a_frozen_replica_leaves_the_service_and_comes_back(cluster):
    def addresses_in_service():
        path = f"/apis/discovery.k8s.io/v1/namespaces/{cluster.home}/endpointslices"
        endpoints = [
            each for part in cluster.api.request("GET", path)["items"] for each in part["endpoints"]
        ]
        return {each["addresses"][0] for each in endpoints if each["conditions"]["ready"]}

    def send(signal):
        name = frozen["metadata"]["name"]
        cluster.kubectl("exec", name, "--", "python", "-c", SIGNAL_THE_REPLICA, signal)

    cluster.helm_deploy()
    # Nothing in a container can stop its first process, so the pod's own takes that place.
    shared = {"spec": {"template": {"spec": {"shareProcessNamespace": True}}}}
    cluster.kubectl("patch", "deployment/keelhook", f"--patch={json.dumps(shared)}")
    frozen, other = cluster.await_enforcing()

    with cluster.writer(also_bad=True) as writer:
        send("SIGSTOP")
        stopped = time.monotonic()
        eventually(lambda: addresses_in_service() == {other["status"]["podIP"]}, PATIENCE)
        print(f"it left the Service after {time.monotonic() - stopped:.1f} s")
        # Not for lack of a process: the kubelet has yet to give up on it.
        assert container_of(cluster.api.get(frozen))["restartCount"] == 0
        # Each connection that the API server still holds to it stalls one more write.
        writer.await_successes(10)
        send("SIGCONT")
        eventually(lambda: len(addresses_in_service()) == 2, PATIENCE)

    assert writer.admitted_bad == []


def test_the_only_node_is_drained_as_the_runbook_says(cluster):
    node, *others = cluster.api.request("GET", "/api/v1/nodes")["items"]
    if others:
        pytest.skip("needs a cluster of one node")
    drain = ["drain", node["metadata"]["name"], f"--pod-selector={OURS}", "--delete-emptydir-data"]
    cluster.install()
    cluster.await_enforcing()

    with cluster.writer(also_bad=True) as writer:
        try:
            blocked = cluster.kubectl(*drain, "--timeout=6s", check=False)
            assert blocked.returncode == 1
            assert "violate the pod's disruption budget" in blocked.stderr

            cluster.kubectl(*drain, "--disable-eviction")
            eventually(lambda: writer.failures, PATIENCE)
        finally:
            cluster.kubectl("uncordon", node["metadata"]["name"])
        cluster.await_enforcing()
        writer.await_successes(10)

    assert writer.admitted_bad == []
