"""A mistake in the configuration must not wait for the next restart."""

import json

from tests.pods.cluster import PATIENCE
from tests.support.api import eventually

RULE, MISSPELT = "metal3-data-template-namespace", "metal3-data-templte-namespace"
FALLING_BACK = "the configuration is invalid; starting on the last good one: "


def test_a_misspelt_rule_id_is_refused_or_else_outlasted(cluster):
    def stored(name):
        path = f"/api/v1/namespaces/{cluster.home}/configmaps/{name}"
        return cluster.api.request("GET", path).get("data", {}).get("config.yaml")

    # The exception shows which configuration the replicas judge by: the defaults deny there too.
    lenient = {"namespaces": [{"names": ["default"], "rules": {RULE: "warn"}}]}
    cluster.helm_deploy(configuration=lenient)
    cluster.await_enforcing()
    good = stored("keelhook")
    eventually(lambda: stored("keelhook-last-good") == good, PATIENCE)

    upgrade = cluster.helm_deploy(configuration={"rules": {MISSPELT: "warn"}}, check=False)
    assert (upgrade.returncode, stored("keelhook")) == (1, good)
    assert f'"{MISSPELT}"' in upgrade.stderr

    by_hand = {"data": {"config.yaml": good.replace(RULE, MISSPELT)}}
    with cluster.no_write_fails(also_bad=True):
        cluster.kubectl("patch", "configmap/keelhook", f"--patch={json.dumps(by_hand)}")
        cluster.kubectl("rollout", "restart", "deployment/keelhook")
        pods = cluster.await_rollout()

    assert not cluster.denies("default")
    for pod in pods:
        logged = cluster.logged(pod)
        [complaint] = [line["message"] for line in logged if FALLING_BACK in line["message"]]
        assert f'did you mean "{RULE}"?' in complaint
    status = cluster.keelhook("status", check=False)
    assert (status.returncode, MISSPELT in status.stdout) == (1, True)
