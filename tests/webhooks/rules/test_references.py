"""References to other namespaces, in files and in updates."""

import pytest

from keelhook.webhooks.model.cluster import ObjectSet, ReadFailed
from tests.support.judging import findings, validate
from tests.webhooks.rules.objects import manifest

FOREIGN = '"core" is another namespace; use "edge" or leave it out'
SECRET = "spec.clientSecret.namespace"


def azure_identity(secret_namespace, secret="keys", **details):
    spec = {"clientSecret": {"name": secret, "namespace": secret_namespace}}
    return manifest("AzureClusterIdentity", spec, version="v1beta1", **details)


class Unreachable(ObjectSet):
    def may_read(self, user, key):
        raise ReadFailed("the API server did not answer")


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        pytest.param(azure_identity("edge"), [], id="own namespace"),
        pytest.param(azure_identity(""), [], id="left out"),
        pytest.param(azure_identity("core", ""), [], id="no Secret"),
        pytest.param(azure_identity("${NS}", namespace="${NS}"), [], id="the same variable"),
        pytest.param(azure_identity("${NS}"), ["not-checked"], id="a variable"),
        pytest.param(azure_identity("core", namespace=None), ["not-checked"], id="no home"),
        pytest.param(azure_identity("core"), ["warn"], id="elsewhere"),
        pytest.param(azure_identity("core", "${NAME}"), ["warn"], id="a variable elsewhere"),
    ],
)
def test_an_identitys_secret_in_a_file(obj, expected):
    found = findings(obj, "identity-secret", from_file=True)

    assert [line.partition(f" {SECRET}: ")[0] for line in found] == expected


def test_a_writer_with_no_cluster_to_ask_is_not_checked():
    assert findings(azure_identity("core"), "identity-secret", user="tenant") == [
        "not-checked spec.clientSecret: not checked: "
        "there is no API server to ask for the writer's rights"
    ]


def test_a_review_that_fails_refuses_the_identity():
    verdict = validate(azure_identity("core"), cluster=Unreachable([]), user="tenant")

    assert not verdict.allowed
    assert "did not answer" in verdict.findings[0].message


def test_an_update_that_keeps_the_secret_needs_no_review():
    obj = azure_identity("core")

    assert findings(obj, old=obj, cluster=Unreachable([]), user="controller") == []


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("Metal3Machine", [f"deny spec.consumerRef.namespace: {FOREIGN}"]), ("HostClaim", [])],
)
def test_only_a_metal3machine_must_be_beside_its_host(kind, expected):
    spec = {"consumerRef": {"kind": kind, "name": "worker", "namespace": "core"}}
    host = manifest("BareMetalHost", spec, group="metal3.io", version="v1alpha1")

    assert findings(host) == expected


def test_a_namespace_that_was_left_in_a_v1beta2_file_is_denied():
    reference = {"name": "nodes", "namespace": "core"}
    spec = {"machineTemplate": {"spec": {"infrastructureRef": reference}}}
    obj = manifest("KubeadmControlPlane", spec, group="controlplane.cluster.x-k8s.io")

    assert findings(obj, from_file=True) == [
        f"deny spec.machineTemplate.spec.infrastructureRef.namespace: {FOREIGN}"
    ]


@pytest.mark.parametrize(("name", "severity"), [("first", "warn"), ("second", "deny")])
def test_an_old_crossing_excuses_no_other_secret(name, severity):
    old, new = (
        manifest(
            "NutanixMachine", {"bootstrapRef": {"name": it, "namespace": "core"}}, version="v1beta1"
        )
        for it in ("first", name)
    )

    [found] = findings(new, "nutanix-bootstrap-namespace", old=old)

    assert found.startswith(f"{severity} spec.bootstrapRef.namespace: {FOREIGN}")
