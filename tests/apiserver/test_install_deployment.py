"""`keelhook install` with no URL: what it deploys, and what that may do."""

import itertools
from datetime import UTC, datetime

import pytest

from keelhook.app.cluster.client import Client
from keelhook.certs.keyring import Keyring
from keelhook.certs.renewal import renew
from tests.apiserver.installs import (
    MACHINES,
    MERGE,
    VALIDATING,
    Cli,
    exists,
    interrupt_at,
    leftovers,
)
from tests.certs.serving import someone_elses
from tests.support.api import eventually
from tests.support.commands import keelhook


@pytest.fixture
def cli(stage, capsys):
    cli = Cli(stage.kubeconfig, capsys)
    yield cli
    cli.succeed("uninstall", "--yes")
    stage.reset()


def deploy_only(cli, namespace, *arguments):
    done = cli("install", f"--namespace={namespace}", "--timeout=0", *arguments)
    assert f"no answer from Service {namespace}/keelhook" in done.stderr
    return done


def store(api, namespace, files):
    data = {name: content.decode() for name, content in files.items()}
    path = f"/api/v1/namespaces/{namespace}/secrets/keelhook-tls"
    api.request("PATCH", path, {"stringData": data}, content_type=MERGE)


def deployment_in(api, namespace):
    return api.request("GET", f"/apis/apps/v1/namespaces/{namespace}/deployments/keelhook")


def test_a_dry_run_creates_nothing(api, cli):
    printed = cli.succeed("install", "--dry-run", "--conversion")

    assert printed[0] == "Namespace keelhook-system created (dry run)"
    assert "Deployment keelhook-system/keelhook created (dry run)" in printed
    assert not exists(api, "/api/v1/namespaces/keelhook-system")
    assert not exists(api, VALIDATING)
    assert leftovers(api) == []


def test_the_pod_meets_the_restricted_profile(api, cli, namespace):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    path = f"/api/v1/namespaces/{namespace}"
    api.request("PATCH", path, {"metadata": {"labels": labels}}, content_type=MERGE)
    deploy_only(cli, namespace)
    spec = deployment_in(api, namespace)["spec"]["template"]["spec"]

    pod = {"metadata": {"name": "keelhook"}, "spec": spec}
    assert api.request("POST", f"{path}/pods", pod, dryRun="All")["kind"] == "Pod"


def test_the_service_account_has_least_privilege(control_plane, api, cli, namespace, tmp_path):
    deploy_only(cli, namespace)
    tokens = f"/api/v1/namespaces/{namespace}/serviceaccounts/keelhook/token"
    token = api.request("POST", tokens, {"spec": {}})["status"]["token"]
    account = Client(control_plane.write_kubeconfig(tmp_path / "kubeconfig", token))
    machines = MACHINES.rpartition("/")[2]

    def may(verb, resource, name="", where=namespace):
        plural, _, group = resource.partition(".")
        asked = {"verb": verb, "group": group, "resource": plural, "name": name, "namespace": where}
        path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
        review = account.request("POST", path, {"spec": {"resourceAttributes": asked}})
        return review["status"]["allowed"]

    crds = "customresourcedefinitions.apiextensions.k8s.io"
    webhooks = "mutatingwebhookconfigurations.admissionregistration.k8s.io"
    eventually(lambda: may("update", "secrets", "keelhook-tls"))
    assert may("patch", webhooks, "keelhook")
    assert not may("get", "secrets", "other")
    assert not may("get", "secrets", "keelhook-tls", "default")
    assert not may("list", "secrets")
    assert not may("create", "secrets")
    assert not may("patch", webhooks, "other")
    assert not may("create", webhooks, "keelhook")
    assert not may("patch", machines)
    assert not may("patch", crds, machines)

    deploy_only(cli, namespace, "--conversion")
    eventually(lambda: may("patch", crds, machines))
    assert not may("patch", crds, "clusters.cluster.x-k8s.io")


def test_status_names_what_is_missing_and_what_it_may_not_read(
    control_plane, api, cli, namespace, tmp_path, capsys
):
    manifests = keelhook("manifests", f"--namespace={namespace}").stdout
    assert api.kubectl("apply", "-f-", stdin=manifests).returncode == 0
    kinds = "crds,deployments,clusterrolebindings"
    for command in (
        f"create serviceaccount reader --namespace={namespace}",
        f"create clusterrole {namespace} --verb=get --resource={kinds},"
        "validatingwebhookconfigurations,mutatingwebhookconfigurations",
        f"create clusterrolebinding {namespace} --clusterrole={namespace}"
        f" --serviceaccount={namespace}:reader",
        f"delete configmap keelhook --namespace={namespace}",
        "delete clusterrole keelhook",
    ):
        assert api.kubectl(*command.split()).returncode == 0
    token = api.kubectl("create", "token", "reader", f"--namespace={namespace}").stdout.strip()
    reader = Cli(control_plane.write_kubeconfig(tmp_path / "kubeconfig", token), capsys)

    config_map, role, *_ = (message for message, _ in cli.problems())
    assert config_map == f"ConfigMap {namespace}/keelhook is missing, so no new replica can start"
    assert role.startswith("ClusterRole keelhook lacks rights that the replicas need: ")
    eventually(lambda: "warning  the configuration was not checked: " in reader("status").stdout)
    assert "warning  ClusterRole keelhook was not checked: " in reader("status").stdout


def test_an_interrupted_uninstall_finishes(api, cli, namespace, monkeypatch):
    deploy_only(cli, namespace, "--conversion")
    assert len(leftovers(api)) == 14

    for runs in itertools.count(1):
        with monkeypatch.context() as patch:
            interrupt_at(patch, 1)
            if cli("uninstall").returncode == 0:
                break
        assert runs < 20

    assert runs >= 13
    assert leftovers(api) == []
    assert exists(api, f"/api/v1/namespaces/{namespace}")


def test_the_secret_goes_after_the_right_to_put_it_back(cli, namespace):
    deploy_only(cli, namespace)

    kinds = [line.split()[0] for line in cli.succeed("uninstall")]

    assert kinds.index("Secret") > max(map(kinds.index, ("ServiceAccount", "Role", "RoleBinding")))


def test_uninstall_leaves_a_certificate_that_keelhook_did_not_issue(api, cli, namespace):
    deploy_only(cli, namespace)
    store(api, namespace, someone_elses())
    path = f"/api/v1/namespaces/{namespace}/secrets/keelhook-tls"
    theirs = api.request("GET", path)

    cli.succeed("uninstall")

    assert leftovers(api) == ["secret/keelhook-tls"]
    assert api.request("GET", path) == theirs
    api.request("DELETE", path)


def test_warn_only_does_not_replace_a_configuration(api, cli, namespace, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text('apiVersion: keelhook.io/v1\nrules: {"*": audit}\n')
    deploy_only(cli, namespace, f"--config={config}")
    path = f"/api/v1/namespaces/{namespace}/configmaps/keelhook"
    before = api.request("GET", path)

    refused = cli("install", "--warn-only", "--timeout=0")

    assert refused.stderr.startswith("keelhook: --warn-only would replace your configuration; ")
    assert api.request("GET", path) == before


def test_what_cannot_be_done_in_place_is_refused(api, cli, namespace):
    assert cli("install", f"--namespace={namespace}", "--cert-manager").stderr == (
        "keelhook: cert-manager is not installed; install it, or leave out --cert-manager\n"
    )
    deploy_only(cli, namespace)
    store(api, namespace, renew(Keyring(), {"a"}, datetime.now(UTC), bundle_trusted=False).files())

    assert not exists(api, VALIDATING)
    assert "uninstall it first" in cli("install", "--cert-manager").stderr
    assert cli("install", "--namespace=elsewhere").stderr == (
        f'keelhook: Keelhook is deployed in "{namespace}"; to move it, uninstall it first\n'
    )
