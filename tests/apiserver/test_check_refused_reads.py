"""A check that needs what the user may not read fails the run, unless the user accepts that."""

import json
from functools import cache

import pytest

from tests.support.api import eventually
from tests.support.stage import upstream_crds
from tests.tools.check.checking import command
from tests.tools.check.gadgets import CRD, gadget, parsed

RBAC = "rbac.authorization.k8s.io"
ADMISSION = "admissionregistration.k8s.io"
POLICIES = f"""\
apiVersion: {ADMISSION}/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: capped}}
spec:
  paramKind: {{apiVersion: v1, kind: ConfigMap}}
  matchConstraints:
    resourceRules:
    - {{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [gadgets]}}
  validations: [expression: "namespaceObject.status.phase == params.data.phase"]
---
apiVersion: {ADMISSION}/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: capped}}
spec:
  policyName: capped
  validationActions: [Deny]
  paramRef: {{name: cap, parameterNotFoundAction: Deny}}
"""
NEEDED = (
    "awsclusterroleidentities",
    "awsclusters",
    "configmaps",
    "customresourcedefinitions",
    "gadgets",
    "namespaces",
    "validatingadmissionpolicies",
    "validatingadmissionpolicybindings",
)


@pytest.fixture(scope="module")
def kubeconfig_without(api, stage, control_plane, tmp_path_factory):
    """Makes a user who may read all that the runs need, but for one resource."""
    crds = upstream_crds("aws")
    stage.install_crds([parsed(CRD), *crds])
    resources = {*NEEDED, *(crd["spec"]["names"]["plural"] for crd in crds)}
    home = {"name": "cap", "namespace": "default"}
    api.create(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": home, "data": {"phase": "Active"}}
    )

    @cache
    def make(refused):
        name = f"without-{refused}"
        named = {"name": name, "namespace": "default"}
        account = api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": named})
        head = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": name}}
        rule = {"apiGroups": ["*"], "resources": [*resources - {refused}], "verbs": ["get", "list"]}
        api.create(head | {"kind": "ClusterRole", "rules": [rule]})
        binding = {
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "ServiceAccount", **named}],
        }
        api.create(head | {"kind": "ClusterRoleBinding", **binding})
        may_list = ("get", "awsclusters", f"--as=system:serviceaccount:default:{name}")
        eventually(lambda: api.kubectl(*may_list).returncode == 0)
        token = api.request("POST", api.path(account, subresource="token"), {"spec": {}})
        path = tmp_path_factory.mktemp(name) / "config"
        return control_plane.write_kubeconfig(path, token["status"]["token"])

    return make


@pytest.mark.parametrize(
    ("refused", "check_fails", "audit_fails"),
    [
        ("nothing", False, False),
        ("validatingadmissionpolicies", True, True),
        ("validatingadmissionpolicybindings", True, True),
        ("customresourcedefinitions", True, True),
        ("gadgets", True, True),
        ("configmaps", True, False),
        ("namespaces", True, False),
        ("awsclusterroleidentities", True, None),
    ],
)
def test_a_refused_read(kubeconfig_without, tmp_path, capsys, refused, check_fails, audit_fails):
    """The cluster stores no gadget, so its audit runs the policy on nothing."""
    (tmp_path / "policies").write_text(POLICIES)
    (tmp_path / "gadget.yaml").write_text(gadget("spec: {most: 1}"))
    identity = {"identityRef": {"kind": "AWSClusterRoleIdentity", "name": "absent"}}
    cluster = {
        "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2",
        "kind": "AWSCluster",
        "metadata": {"name": "one"},
        "spec": identity,
    }
    (tmp_path / "cluster.json").write_text(json.dumps(cluster))
    (tmp_path / "config").write_text("apiVersion: keelhook.io/v1")
    flags = [f"--kubeconfig={kubeconfig_without(refused)}", f"--policies={tmp_path}/policies"]
    flags.append(f"--config={tmp_path}/config")
    runs = [(["check", tmp_path, "--update", "-ndefault", *flags], check_fails)]
    if audit_fails is not None:
        runs.append((["audit", *flags], audit_fails))

    for arguments, fails in runs:
        status, output = command(capsys, *arguments)

        assert (status, "is forbidden" in output) == (2 * fails, fails), output
        assert command(capsys, *arguments, "--allow-unchecked")[0] == 0


def test_no_crd_is_asked_for_a_kind_of_kubernetes_itself(kubeconfig_without, tmp_path, capsys):
    role = {"apiVersion": f"{RBAC}/v1", "kind": "Role", "metadata": {"name": "one"}}
    (tmp_path / "role.json").write_text(json.dumps(role))
    kubeconfig = kubeconfig_without("customresourcedefinitions")

    status, output = command(capsys, "check", tmp_path, f"--kubeconfig={kubeconfig}")

    assert (status, "forbidden" in output) == (0, False)


def test_an_audit_by_the_defaults_is_no_pass(kubeconfig_without, capsys):
    audit = ("audit", f"--kubeconfig={kubeconfig_without('configmaps')}")

    status, output = command(capsys, *audit)

    assert (status, "the installed configuration cannot be read" in output) == (2, True), output
    assert command(capsys, *audit, "--allow-unchecked")[0] == 0
