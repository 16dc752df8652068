"""`check --update`, held against what a real API server says to the same `kubectl apply`."""

import pytest

from tests.support.api import Refused, eventually
from tests.support.commands import keelhook
from tests.support.stage import main_crds
from tests.tools.check.checking import DATA_TEMPLATE, brief, messages, report_on
from tests.tools.check.gadgets import CRD, gadget, parsed

ALLOWED = " (allowed, as it was already so)"
TOO_LONG = "must have at most 9 characters, not 10"
#: The stored spec, which an earlier and looser CRD let in, the file's spec, and the findings.
EDITS = [
    ("zones: [a, b]", "zones: [b, a]", []),
    ("zones: [a, b]", "zones: [a, c]", ["spec.zones: is immutable"]),
    ("most: 1", "zones: [a]", []),
    ("mode: legacy", "mode: legacy, most: 1", []),
    ("mode: new", "mode: legacy", ["spec.mode: is only for old gadgets"]),
    (
        "disks: [{name: a, size: 2}, {name: b, size: 5}]",
        "disks: [{name: b, size: 4}, {name: a, size: 3}]",
        ["spec.disks[0]: cannot shrink"],
    ),
    ("port: 0", "port: 0, most: 1", [f"spec.port: no port{ALLOWED}"]),
    ("port: 0", "port: -1", ["spec.port: no port"]),
    ("least: 9", "least: 9", [f"spec.least: must be at most 5{ALLOWED}"]),
    ("least: 9", "least: 9, port: 1", ["spec.least: must be at most 5"]),
    ("mode: abcdefghij", "mode: abcdefghij, most: 1", [f"spec.mode: {TOO_LONG}{ALLOWED}"]),
    ("mode: abcdefghij", "mode: abcdefghik", [f"spec.mode: {TOO_LONG}"]),
    ("least: 7, most: 8", "least: 7", ["spec.least: must be at most 5"]),
    (
        "disks: [{name: a, size: 1}, {name: a, size: 1}]",
        "disks: [{name: b, size: 1}, {name: b, size: 1}]",
        [
            "spec.disks[1]: has the same name as item 0; keep one of them "
            "(allowed, as the stored object repeats an item too)"
        ],
    ),
]
NETWORK = (
    DATA_TEMPLATE.partition("spec:")[0].replace(", namespace: edge", "")
    + """\
spec:
  clusterName: edge
  networkData:
    links:
      ethernets: [{id: eth0, type: phy, macAddress: {fromHostInterface: eth0}}]
      vlans: [{id: vlan, vlanID: 100, vlanLink: eth0, macAddress: {fromHostInterface: eth0}}]
"""
)


def edited(index, spec):
    return gadget(f"  namespace: default\nspec: {{{spec}}}", name=f"edit-{index}")


@pytest.fixture(scope="module", autouse=True)
def stored(stage, api):
    loose = parsed(CRD)
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    loose["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = anything
    stage.install_crds([loose, *main_crds()])
    texts = [edited(index, old) for index, (old, _, _) in enumerate(EDITS)]
    assert api.kubectl("apply", "-f-", stdin="---\n".join(texts)).returncode == 0
    stage.install_crds([parsed(CRD)])

    def is_strict():
        try:
            return not api.create(parsed(gadget("spec: {port: 0}")), dryRun="All")
        except Refused:
            return True

    eventually(is_strict)


@pytest.fixture
def check(stage, tmp_path):
    return lambda text, **options: report_on(
        tmp_path, text, kubeconfig=stage.kubeconfig, update=True, **options
    )


@pytest.mark.parametrize("index", range(len(EDITS)), ids=[f"{a} to {b}" for a, b, _ in EDITS])
def test_ratcheting_and_transition_rules(api, check, index):
    _, new, expected = EDITS[index]
    text = edited(index, new)

    report = check(text)

    assert messages(report) == expected
    applied = api.kubectl("apply", "--dry-run=server", "-f-", stdin=text)
    assert report.exit_status == applied.returncode, applied.stderr


@pytest.mark.parametrize("how", [[], ["--server-side"]], ids=["client-side", "server-side"])
def test_what_a_controller_filled_in_stays(api, check, namespace, how):
    text = gadget(f"  namespace: {namespace}\nspec: {{least: 2, port: 1}}")
    assert api.kubectl("apply", *how, "-f-", stdin=text).returncode == 0
    api.patch(parsed(text), {"spec": {"most": 9}}, fieldManager="controller")

    for least, expected in ((9, []), (10, ["spec.least: must be at most 9"])):
        edit = text.replace("least: 2", f"least: {least}")
        assert messages(check(edit)) == expected
        applied = api.kubectl("apply", *how, "--dry-run=server", "-f-", stdin=edit)
        assert applied.returncode == len(expected)


def test_a_patch_removes_only_with_a_null(api, check, namespace):
    api.create(parsed(gadget(f"  namespace: {namespace}\nspec: {{most: 9}}")))
    patch = gadget("spec: {least: 9}")

    assert messages(check(patch, namespace=namespace, partial=True)) == []
    assert messages(check(patch, namespace=namespace)) == ["spec.least: must be at most 5"]
    removal = gadget("spec: {least: 9, most: null}")
    assert brief(check(removal, namespace=namespace, partial=True)) != []


def test_a_changed_vlan_fails_in_the_pull_request(api, stage, namespace):
    assert api.kubectl("apply", "-n", namespace, "-f-", stdin=NETWORK).returncode == 0
    changed = NETWORK.replace("vlanID: 100", "vlanID: 200")
    command = ["check", "-", "-n", namespace, "--kubeconfig", stage.kubeconfig]

    assert keelhook(*command, "--update", stdin=NETWORK).returncode == 0
    assert keelhook(*command, stdin=changed).returncode == 0
    done = keelhook(*command, "--update", stdin=changed)
    assert done.returncode == 1
    assert "[metal3-data-immutable]" in done.stdout


def test_an_object_that_is_not_stored_is_new(check, namespace):
    report = check(gadget("spec: {mode: legacy}"), namespace=namespace)

    assert messages(report) == ["spec.mode: is only for old gadgets"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "the object's own namespace is not known; give it with -n"),
        ({"namespace": "${A}"}, "its name or namespace holds a ${VARIABLE}"),
    ],
)
def test_an_object_that_cannot_be_looked_up_is_not_checked(check, options, reason):
    assert messages(check(gadget(""), **options)) == [
        f"not checked: the edit, so the object is judged as a new one: {reason}"
    ]


def test_an_object_that_may_not_be_read_is_not_checked(api, control_plane, namespace, tmp_path):
    metadata = {"name": "nobody", "namespace": namespace}
    account = api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
    token = api.request("POST", api.path(account, subresource="token"), {"spec": {}})
    kubeconfig = control_plane.write_kubeconfig(tmp_path / "config", token["status"]["token"])

    report = report_on(
        tmp_path, gadget(""), kubeconfig=kubeconfig, update=True, namespace=namespace
    )

    crd, edit, _policies = messages(report)
    assert crd.startswith("not checked: its CRD cannot be read: ")
    assert edit.startswith("not checked: the edit, so the object is judged as a new one: ")
    assert "is forbidden" in edit
    assert all(entry.fails(strict=False) for entry in report.results[0].entries)
    assert report.without_schema == 1
