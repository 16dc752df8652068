"""A replica that may not ask for a writer's rights refuses what depends on them."""

import pytest
import yaml

from tests.support.api import Refused, eventually
from tests.support.stage import upstream_crds
from tests.webhooks.rules.examples import EXAMPLES

RBAC = "rbac.authorization.k8s.io"
READS = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}
ASKS = {
    "apiGroups": ["authorization.k8s.io"],
    "resources": ["subjectaccessreviews"],
    "verbs": ["create"],
}


@pytest.fixture
def role(api, stage, namespace, tmp_path):
    """The ClusterRole of a running Keelhook, with which it can only read."""
    named = {"metadata": {"name": "only-reads", "namespace": namespace}}
    account = api.create({"apiVersion": "v1", "kind": "ServiceAccount", **named})
    head = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": "only-reads"}}
    role = api.create(head | {"kind": "ClusterRole", "rules": [READS]})
    binding = {
        "kind": "ClusterRoleBinding",
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "only-reads"},
        "subjects": [{"kind": "ServiceAccount", **named["metadata"]}],
    }
    binding = api.create(head | binding)
    token = api.request("POST", api.path(account, subresource="token"), {"spec": {}})
    config = yaml.safe_load(stage.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": token["status"]["token"]}
    (kubeconfig := tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    stage.install_crds(upstream_crds("azure"))
    stage.start_keelhook(conversion=False, kubeconfig=kubeconfig)
    yield role
    api.delete(binding)
    api.delete(role)


def test_a_foreign_secret_is_refused_until_keelhook_may_ask(api, role, namespace):
    def identity(secrets_namespace):
        example = EXAMPLES["identity-secret"]["passing"]
        spec = example["spec"] | {"clientSecret": {"name": "keys", "namespace": secrets_namespace}}
        return example | {"metadata": {"name": "lends", "namespace": namespace}, "spec": spec}

    with pytest.raises(Refused, match=r"may not ask.*SubjectAccessReviews.*identity-secret"):
        api.create(identity("core"), dryRun="All")
    api.create(identity(namespace), dryRun="All")

    api.patch(role, {"rules": [READS, ASKS]})
    eventually(lambda: api.create(identity("core"), dryRun="All"))
    assert api.warnings == []
