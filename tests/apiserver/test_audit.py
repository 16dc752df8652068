"""`audit` of a cluster that was filled with no webhook in the way."""

import json
import socket
from xml.etree import ElementTree

import pytest

from keelhook.objects.documents.reader import read_documents
from tests.support.api import eventually
from tests.support.commands import keelhook
from tests.support.stage import CRDS, main_crds
from tests.tools.check.checking import BORROWING, OLD_TEMPLATE, TEMPLATE, messages, report_on

GROUP = "infrastructure.cluster.x-k8s.io"
TEMPLATES = f"metal3machinetemplates.{GROUP}"
RULE = "metal3-data-template-namespace"
MORE_THAN_A_PAGE = 260
RBAC = "rbac.authorization.k8s.io"


def named(text, namespace, name):
    obj = read_documents(text.encode())[0].value
    return obj | {"metadata": {"namespace": namespace, "name": name}}


@pytest.fixture(scope="module", autouse=True)
def filled(stage, api):
    stage.install_crds(main_crds())
    for name in ("audit-a", "audit-b"):
        api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    for number in range(MORE_THAN_A_PAGE):
        api.create(named(TEMPLATE, "audit-a", f"good-{number}"))
    api.create(named(BORROWING, "audit-a", "on-the-last-page"))
    for name in ("one", "two"):
        api.create(named(BORROWING, "audit-b", name))
    api.apply(named(OLD_TEMPLATE, "audit-b", "old"), "old-gitops")


@pytest.fixture(scope="module")
def tenant_kubeconfig(api, stage, filled, tmp_path_factory):
    """Someone who may only list the machine templates of audit-b."""
    metadata = {"name": "tenant", "namespace": "audit-b"}
    rule = {"apiGroups": [GROUP], "resources": ["metal3machinetemplates"], "verbs": ["list"]}
    api.create({"apiVersion": f"{RBAC}/v1", "kind": "Role", "metadata": metadata, "rules": [rule]})
    binding = {
        "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": "tenant"},
        "subjects": [{"kind": "ServiceAccount", **metadata}],
    }
    api.create({"apiVersion": f"{RBAC}/v1", "kind": "RoleBinding", "metadata": metadata, **binding})
    may_list = ("get", TEMPLATES, "--as=system:serviceaccount:audit-b:tenant", "-naudit-b")
    eventually(lambda: api.kubectl(*may_list).returncode == 0)
    account = api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
    config = read_documents(stage.kubeconfig.read_bytes())[0].value
    token = api.request("POST", api.path(account, subresource="token"), {"spec": {}})
    config["users"][0]["user"] = {"token": token["status"]["token"]}
    path = tmp_path_factory.mktemp("tenant") / "kubeconfig"
    path.write_text(json.dumps(config))
    return path


def test_audit_reads_every_page_and_changes_nothing(api, stage):
    kind = {"apiVersion": f"{GROUP}/v1beta2", "kind": "Metal3MachineTemplate"}
    before = api.list(kind)

    finished = keelhook("audit", f"--kubeconfig={stage.kubeconfig}", "-ojson")

    report = json.loads(finished.stdout)
    assert (finished.returncode, report["problems"]) == (1, [])
    assert finished.stderr.splitlines() == [
        "Metal3MachineTemplate: read 250 of 264",
        "Metal3MachineTemplate: read 264 of 264",
    ]
    assert report["byRuleAndNamespace"] == [
        {"rule": "deprecated-version", "namespace": "audit-b", "severity": "audit", "objects": 1},
        {"rule": RULE, "namespace": "audit-a", "severity": "deny", "objects": 1},
        {"rule": RULE, "namespace": "audit-b", "severity": "deny", "objects": 2},
    ]
    (old,) = (obj for obj in before if obj["metadata"]["name"] == "old")
    written = old["metadata"]["managedFields"][0]["time"]
    assert report["v1beta1Writers"] == [
        {"manager": "old-gitops", "kind": kind["kind"], "objects": 1, "lastWrite": written}
    ]
    assert {"crd": TEMPLATES, "storage": "v1beta2", "stored": ["v1beta2"]} in report[
        "storedVersions"
    ]
    assert api.list(kind) == before


def test_one_namespace_under_the_configured_modes(stage, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(f"apiVersion: keelhook.io/v1\nrules: {{{RULE}: warn}}")
    arguments = ("audit", f"--kubeconfig={stage.kubeconfig}", "-naudit-b", f"--config={config}")

    text, strict = keelhook(*arguments), keelhook(*arguments, "--strict", "-ojunit")

    assert (text.returncode, strict.returncode) == (0, 1)
    assert f"  {RULE}  audit-b    warn      2" in text.stdout.splitlines()
    assert text.stdout.endswith("Checked 3 objects: 0 denied, 2 warnings, 1 audit finding.\n")
    assert ElementTree.fromstring(strict.stdout).get("failures") == "2"


def test_audit_says_what_it_may_not_read_and_judges_the_rest(tenant_kubeconfig):
    finished = keelhook("audit", f"--kubeconfig={tenant_kubeconfig}", "-naudit-b", "-ojson")

    report = json.loads(finished.stdout)
    problems = [
        problem["message"].removeprefix("not checked: ").partition(":")[0]
        for problem in report["problems"]
    ]
    assert (finished.returncode, report["summary"]["findings"]["deny"]) == (2, 2)
    assert f"no permission to list metal3machines.{GROUP}" in problems
    assert f"no permission to list {TEMPLATES}" not in problems
    assert problems[-1] == "no permission to read CRDs, so stored versions are missing"
    unseen = [each["name"] for each in report["blockers"] if each["type"] == "not-looked-at"]
    assert {"CRDs", f"metal3machines.{GROUP}"} <= {*unseen}


def test_check_says_that_it_may_not_read_a_crd(tenant_kubeconfig, tmp_path):
    of_fact, of_crd, of_policies = messages(
        report_on(tmp_path, TEMPLATE, kubeconfig=tenant_kubeconfig)
    )

    assert of_fact.startswith('not checked: cannot read Metal3DataTemplate "network"')
    assert of_crd.startswith("not checked: its CRD cannot be read: customresourcedefinitions")
    assert of_policies.startswith("not checked: the cluster's policies cannot be listed: ")


def test_a_provider_that_stores_v1beta1_is_read_in_that_version(api, stage):
    path = f"{CRDS}/{TEMPLATES}"
    versions = api.request("GET", path)["spec"]["versions"]
    only_old = [
        each | dict.fromkeys(("served", "storage"), each["name"] == "v1beta1") for each in versions
    ]
    merge = "application/merge-patch+json"
    api.request("PATCH", path, {"spec": {"versions": only_old}}, content_type=merge)
    try:
        finished = keelhook("audit", f"--kubeconfig={stage.kubeconfig}", "-naudit-b", "-ojson")
    finally:
        api.request("PATCH", path, {"spec": {"versions": versions}}, content_type=merge)

    report = json.loads(finished.stdout)
    assert {result["apiVersion"] for result in report["results"]} == {f"{GROUP}/v1beta1"}
    assert report["summary"]["findings"]["deny"] == 2
    stored = {"crd": TEMPLATES, "storage": "v1beta1", "stored": ["v1beta2", "v1beta1"]}
    assert stored in report["storedVersions"]


@pytest.mark.parametrize("command", [("audit",), ("check", "-")])
def test_a_cluster_that_does_not_answer(stage, tmp_path, command):
    config = read_documents(stage.kubeconfig.read_bytes())[0].value
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"https://127.0.0.1:{closed.getsockname()[1]}"
        config["clusters"][0]["cluster"]["server"] = server
        (tmp_path / "kubeconfig").write_text(json.dumps(config))

        finished = keelhook(*command, f"--kubeconfig={tmp_path / 'kubeconfig'}", stdin=TEMPLATE)

    assert (finished.returncode, finished.stdout) == (2, "")
    assert finished.stderr.startswith(f"keelhook: cannot reach the API server at {server}: ")


def test_a_misspelt_namespace_does_not_pass(stage):
    finished = keelhook("audit", f"--kubeconfig={stage.kubeconfig}", "-naudit-z")

    assert finished.returncode == 2
    assert finished.stderr == 'keelhook: the cluster has no namespace "audit-z"\n'
