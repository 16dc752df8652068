"""The API server, a port-forward and a stranger, as a real pod sees them arrive."""

import contextlib
import json

import httpx

from keelhook.tools.sandbox.binaries import find_programs
from keelhook.tools.sandbox.processes import Child, free_ports
from tests.apiserver.placement_site import Site, crds
from tests.support.placed_writes import every_write_is_placed


@contextlib.contextmanager
def port_forward(cluster):
    (port,) = free_ports(1)
    kubectl = find_programs(["kubectl"], ["kubernetes-client"], "kubectl")["kubectl"]
    where = [f"--kubeconfig={cluster.api.kubeconfig}", f"--namespace={cluster.home}"]
    command = [kubectl, *where, "port-forward", "service/keelhook", f"{port}:443"]
    child = Child(command, cluster.folder / "port-forward.log")
    try:
        child.wait_until(lambda: "Forwarding from" in child.log.read_text())
        yield f"https://127.0.0.1:{port}"
    finally:
        child.kill()


def test_an_upgrade_shuts_strangers_out_and_nobody_else(cluster, released):
    cluster.install_crds(crds("field"))
    cluster.helm_deploy(build=released)
    cluster.await_enforcing()
    site = Site(cluster.api, cluster.tenant, "field", "v1beta2")
    machine = json.dumps(site.new_machine(failureDomain="rack-1"))

    def told_to_a_stranger():
        # Through the API server's proxy, so even from the API server's own address.
        path = f"/api/v1/namespaces/{cluster.home}/services/https:keelhook:443/proxy/mutate"
        return cluster.api.http.post(path, content=machine).text

    assert "net-rack-1" in told_to_a_stranger()

    with every_write_is_placed(site):
        cluster.helm_deploy()
        cluster.await_rollout()

    assert "only for callers that it knows" in told_to_a_stranger()
    with port_forward(cluster) as url:
        by_hand = httpx.post(f"{url}/mutate", content=machine, verify=False, trust_env=False)
    assert "net-rack-1" in by_hand.text
