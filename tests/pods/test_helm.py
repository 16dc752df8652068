"""The chart's life, from its first install to its removal."""

from keelhook.app.registrations.filling import VERSION
from tests.apiserver.installs import JSON_PATCH, MUTATING, VALIDATING
from tests.pods.keyrings import rotate_ca
from tests.pods.states import (
    MISSING_IMAGE,
    await_healthy,
    await_problem,
    crds,
    is_converting,
    remains,
    validator,
)
from tests.support.api import eventually

AKS = {"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]}
QUICK = {"extraArgs": ["--cert-check-interval=0.5"]}


def add_to_each_selector(api):
    """What AKS does."""
    for path in (VALIDATING, MUTATING):
        webhooks = api.request("GET", path)["webhooks"]
        patch = [
            {
                "op": "add",
                "path": f"/webhooks/{i}/namespaceSelector/matchExpressions",
                "value": [AKS],
            }
            for i in range(len(webhooks))
        ]
        api.request(
            "PATCH", path, patch, content_type=JSON_PATCH, fieldManager="admissionsenforcer"
        )


def test_a_release_whose_image_is_missing_fails_no_write_and_can_be_removed(cluster):
    before = crds(cluster)

    with cluster.no_write_fails():
        done = cluster.helm_deploy(
            "--timeout=2s", image=MISSING_IMAGE, conversion=True, check=False
        )
        assert "keelhook-take-over" in done.stderr
        await_problem(cluster, f'the image "{MISSING_IMAGE}" cannot be pulled')
        cluster.helm("uninstall", "keelhook")

    assert crds(cluster) == before
    assert remains(cluster) == []


def test_install_upgrade_and_rollbacks_across_a_ca_rotation_fail_no_write(cluster):
    before = crds(cluster)
    with cluster.no_write_fails():
        cluster.helm_deploy(**QUICK)
        cluster.await_enforcing()
        assert f"ok       Keelhook {VERSION} runs" in await_healthy(cluster)

    with cluster.no_write_fails(also_bad=True):
        add_to_each_selector(cluster.api)
        cluster.helm_deploy(conversion=True, **QUICK)
        rotate_ca(cluster)
        cluster.helm("rollback", "keelhook", "1")
        assert crds(cluster) == before
        cluster.helm("rollback", "keelhook", "2")
        assert is_converting(cluster)
        await_healthy(cluster)
        assert validator(cluster)["namespaceSelector"] == {"matchExpressions": [AKS]}

        cluster.helm_deploy("--timeout=2s", image=MISSING_IMAGE, conversion=True, check=False)
        await_problem(cluster, f'the rollout is stuck: the image "{MISSING_IMAGE}" cannot be')

    with cluster.no_write_fails():
        cluster.helm("uninstall", "keelhook")
    assert crds(cluster) == before
    assert remains(cluster) == []


def test_the_mode_outlasts_an_outage_and_no_crd_is_left_calling_nobody(cluster):
    before, selector = crds(cluster), {"matchLabels": {"team": "edge"}}
    values = {"observe": True, "namespaceSelector": selector, "replicaCount": 1}
    cluster.helm_deploy(conversion=True, **values)
    assert "set them in its values" in cluster.keelhook("install", "--enforce", check=False).stderr

    for path in (VALIDATING, MUTATING):
        cluster.api.request("DELETE", path)
    cluster.keelhook("install")

    assert validator(cluster)["failurePolicy"] == "Ignore"
    assert validator(cluster)["namespaceSelector"] == selector
    cluster.helm_deploy(**values)
    assert crds(cluster) == before
    cluster.helm("rollback", "keelhook")
    cluster.kubectl("scale", "deployment/keelhook", "--replicas=0")
    eventually(lambda: not cluster.pods(), 60)

    assert cluster.helm("uninstall", "keelhook", "--timeout=3s", check=False).returncode == 1
    assert is_converting(cluster)
    assert "deployment.apps/keelhook" in remains(cluster)

    cluster.keelhook("uninstall", "--conversion", "--yes")
    cluster.helm("uninstall", "keelhook")
    assert crds(cluster) == before
    assert remains(cluster) == []
