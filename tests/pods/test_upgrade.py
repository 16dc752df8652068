"""The upgrade from the last release fails no write, and admits no bad object."""

import pytest

from keelhook.app.registrations.filling import VERSION
from tests.apiserver.installs import MUTATING, VALIDATING
from tests.pods.keyrings import stored_keyring
from tests.pods.states import await_healthy, await_problem, crds, remains, validator
from tests.support.api import eventually

NAME = "kubernetes.io/metadata.name"


def upgrade_by_helm(cluster, released, *flags):
    """To another selector as well, which must replace the old one. Returns the new values."""
    old, new = ({"matchLabels": {NAME: cluster.tenant, key: "a"}} for key in ("old", "new"))
    cluster.kubectl("label", "namespace", cluster.tenant, "old=a", "new=a")
    values = {"conversion": True, "replicaCount": 1, "namespaceSelector": new}
    cluster.helm_deploy(*flags, build=released, **values | {"namespaceSelector": old})
    cluster.await_enforcing()

    with cluster.no_write_fails(also_bad=True):
        cluster.helm_deploy(*flags, **values)
        cluster.await_rollout()
        assert f"Keelhook {VERSION} runs" in await_healthy(cluster)
        assert validator(cluster)["namespaceSelector"] == new
    with cluster.no_write_fails(also_bad=True):
        cluster.helm_deploy(*flags, **values)
    return values


def holds_webhooks(cluster):
    return "\nwebhooks:" in cluster.helm("get", "manifest", "keelhook").stdout


def test_by_helm_and_back(cluster, released):
    before = crds(cluster)
    values = upgrade_by_helm(cluster, released)
    assert not holds_webhooks(cluster)

    with cluster.no_write_fails(also_bad=True):
        cluster.helm("rollback", "keelhook", "1")
        cluster.await_rollout()
        # The outgoing replica left a suffix on each path, which the release's `status` dislikes.
        cluster.helm_deploy(build=released, **values)
        cluster.keelhook("status", build=released)

    cluster.helm("uninstall", "keelhook")
    assert crds(cluster) == before
    assert remains(cluster) == []


def test_by_a_client_side_helm_and_its_second_step(cluster, released):
    """That is how Helm 3 works."""
    values = upgrade_by_helm(cluster, released, "--server-side=false")
    assert holds_webhooks(cluster)

    with cluster.no_write_fails():
        for path in (VALIDATING, MUTATING):
            cluster.api.request("DELETE", path)
        cluster.helm_deploy("--server-side=false", **values)
        cluster.await_enforcing()

    assert not holds_webhooks(cluster)


def test_by_install(cluster, released):
    before = crds(cluster)
    selector = f"--namespace-selector={NAME}={cluster.tenant}"
    cluster.install("--conversion", selector, build=released)
    cluster.await_enforcing()
    bundle = stored_keyring(cluster).bundle
    await_problem(cluster, f"installed by version 0.1.0, but this command is {VERSION}")

    with cluster.no_write_fails(also_bad=True):
        cluster.install()
        cluster.await_rollout()

    status = await_healthy(cluster)
    assert f"Keelhook {VERSION} runs" in status
    assert f"enforcing in the namespaces with {NAME}={cluster.tenant}\n" in status
    assert "ok       Metal3Machine is converted by Keelhook" in status
    assert stored_keyring(cluster).bundle == bundle
    with cluster.no_write_fails():
        cluster.keelhook("uninstall", "--yes")
    assert crds(cluster) == before
    eventually(lambda: remains(cluster) == [])


@pytest.mark.parametrize("server_side", [False, True], ids=["client-side", "server-side"])
def test_by_kubectl_after_the_step_that_keeps_the_webhooks(cluster, released, server_side):
    """Either kind of apply would otherwise remove them, since the new manifests have none."""
    both = ["validatingwebhookconfiguration/keelhook", "mutatingwebhookconfiguration/keelhook"]
    flags = ["--server-side", "--force-conflicts"] if server_side else []

    def apply(build):
        place = [f"--namespace={cluster.home}", f"--image={build.image}"]
        manifests = cluster.keelhook("manifests", *place, build=build).stdout
        cluster.kubectl("apply", *flags, "--filename=-", stdin=manifests)

    apply(released)
    cluster.await_enforcing()

    with cluster.no_write_fails(also_bad=True):
        if server_side:
            live = cluster.kubectl("get", *both, "--output=yaml").stdout
            share = ["--server-side", "--field-manager=keelhook", "--filename=-"]
            cluster.kubectl("apply", *share, stdin=live)
        else:
            cluster.kubectl("annotate", *both, "kubectl.kubernetes.io/last-applied-configuration-")
        apply(cluster.build)
        cluster.await_rollout()
        assert f"Keelhook {VERSION} runs" in await_healthy(cluster)
        apply(cluster.build)

    if not server_side:
        cluster.kubectl("rollout", "undo", "deployment/keelhook")
        await_problem(cluster, "wrote the webhooks, but a replica of another version answers")
