"""What `keelhook manifests` prints, and the files shipped beside it."""

import re
import shutil
import subprocess
import tomllib
from datetime import UTC, datetime

import pytest
import yaml

from keelhook.app.metrics import Metrics
from keelhook.certs.keyring import Keyring
from keelhook.certs.renewal import renew
from keelhook.conversion import Api, Registry, Table, built_in_registry
from keelhook.manifests.kinds import convertible_kinds
from keelhook.manifests.rbac import cluster_rules
from keelhook.manifests.records import InstallRecord
from keelhook.manifests.registrations import (
    MUTATING,
    VALIDATING,
    Enforcement,
    guarded_kinds,
    guarding_webhooks,
)
from keelhook.manifests.served_apis import ServedApis
from keelhook.objects.kinds import Kind
from keelhook.tools.install.selectors import parse_selector, spell_selector
from keelhook.webhooks import catalog
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.cluster import Reads
from keelhook.webhooks.model.kinds import METAL3_KINDS
from keelhook.webhooks.model.rule import Rule, Target
from keelhook.webhooks.model.settings import Settings
from keelhook.webhooks.model.views import View
from tests.manifests.programs import program
from tests.support.shared import ROOT


def by_kind(printed):
    return {obj["kind"]: obj for obj in yaml.safe_load_all(printed)}


def derived(kind, rules=catalog.BUILT_IN):
    return guarding_webhooks(kind, rules, Settings(), Enforcement(), ServedApis())


def calls(registration, kind, subresource, operation, version):
    """The failure policies of the webhooks that such a write by a `version` client matches."""
    other_clients = "new-clients" if version == "v1beta1" else "old-clients"
    return [
        webhook["failurePolicy"]
        for webhook in registration
        for rule in webhook["rules"]
        if kind.group in rule["apiGroups"]
        and f"{kind.plural}/{subresource}".rstrip("/") in rule["resources"]
        and operation in rule["operations"]
        and other_clients not in [condition["name"] for condition in webhook["matchConditions"]]
    ]


def test_the_kustomize_base_is_the_output(manifests):
    base = ROOT / "manifests" / "base"

    assert (base / "keelhook.yaml").read_text() == manifests(), "run: make generated"
    assert yaml.safe_load((base / "kustomization.yaml").read_text())["resources"] == [
        "keelhook.yaml"
    ]


def test_every_rule_is_registered_once():
    registration = derived(VALIDATING)

    for rule in catalog.RULES:
        for target in rule.targets:
            for operation in rule.operations:
                policies = calls(registration, target.kind, "", operation, "v1beta2")
                assert policies == ["Fail"] or not target.registered


def test_every_mutator_is_called_once_and_fails_closed_unless_it_says():
    registration = derived(MUTATING)
    writes = [
        (mutator, kind, subresource, operation)
        for mutator in catalog.MUTATORS
        for kind in mutator.kinds
        for subresource in mutator.subresources
        for operation in (["UPDATE"] if subresource else mutator.operations)
    ]

    for mutator, *write in writes:
        for version in ["v1beta1"] if mutator.old_clients_only else ["v1beta1", "v1beta2"]:
            (policy,) = calls(registration, *write, version)
            assert policy == "Fail" or mutator.fails_open


def test_namespace_and_image_reach_every_object(manifests):
    printed = manifests("--namespace=hooks", "--image=images.example/keelhook:2")
    objects = by_kind(printed)

    assert "keelhook-system" not in printed
    assert objects["Service"]["spec"]["ports"][0]["port"] == 443
    (container,) = objects["Deployment"]["spec"]["template"]["spec"]["containers"]
    assert container["image"] == "images.example/keelhook:2"


def test_a_kustomization_moves_everything_to_its_namespace(tmp_path):
    shutil.copytree(ROOT / "manifests" / "base", tmp_path / "base")
    (tmp_path / "kustomization.yaml").write_text("namespace: hooks\nresources: [base]\n")

    built = subprocess.check_output([program("kubectl"), "kustomize", tmp_path], text=True)

    assert "keelhook-system" not in built
    assert "--cert-host=keelhook.$(POD_NAMESPACE).svc" in built


def test_the_pod_suits_openshift_and_has_a_writable_temporary_folder(manifests):
    printed = manifests()
    pod = by_kind(printed)["Deployment"]["spec"]["template"]["spec"]

    assert re.findall("runAsUser|runAsGroup|fsGroup", printed) == []
    assert {"name": "tmp", "mountPath": "/tmp"} in pod["containers"][0]["volumeMounts"]
    assert re.search(r"^USER \d+", (ROOT / "Dockerfile").read_text(), re.MULTILINE)


def test_the_configurations_are_empty_and_say_what_was_asked_for(manifests):
    objects = by_kind(manifests("--observe", "--namespace-selector=team=edge"))

    for kind in (VALIDATING, MUTATING):
        assert "webhooks" not in objects[kind]
        assert objects[kind]["metadata"]["annotations"][InstallRecord.annotation] == (
            '{"version":2,"mode":"observe","conversion":false,"extraKinds":[],'
            '"namespaceSelector":{"matchLabels":{"team":"edge"}}}'
        )


@pytest.mark.parametrize(
    ("typed", "spelt"),
    [
        ("", ""),
        ("team=edge", "team=edge"),
        (" team == edge , !trial ", "team=edge,!trial"),
        ("team=", "team="),
        ("a=b,a=c", "a=b,a in (c)"),
        ("example.com/team!=core,trial", "example.com/team notin (core),trial"),
        ("team in (a, b),site notin(c)", "team in (a,b),site notin (c)"),
    ],
)
def test_selectors_are_read_as_kubectl_spells_them(typed, spelt):
    assert spell_selector(parse_selector(typed)) == spelt


def test_a_plug_ins_kinds_are_registered_and_readable_and_unregistered_targets_are_not():
    bin_kind, crate, rack = (
        Kind("acme.test", name, f"{name.lower()}s", ("v1",)) for name in ("Bin", "Crate", "Rack")
    )
    targets = (Target(bin_kind), Target(crate, registered=False))
    rule = Rule("acme", View, lambda *_: (), targets, reads=(Reads(rack),), reviews_access=True)
    only = Catalog([rule])

    (validator,) = derived(VALIDATING, only)

    assert [rule["resources"] for rule in validator["rules"]] == [["bins"]]
    assert guarded_kinds(only, Settings()) == {bin_kind}
    granted = {name for rule in cluster_rules(only, Settings()) for name in rule["resources"]}
    assert {"racks", "subjectaccessreviews"} <= granted
    assert "subjectaccessreviews" not in str(cluster_rules(Catalog([]), Settings()))


def test_only_installable_tables_give_convertible_kinds():
    files_only = Table(Api("Cluster API", "cluster.x-k8s.io", "v1beta1", "v1beta2"), "Cluster")

    assert convertible_kinds(Registry([files_only])) == {}
    assert set(convertible_kinds(built_in_registry())) == set(METAL3_KINDS)


def test_a_key_beside_the_client_ca_is_not_printed(manifests, tmp_path):
    files = renew(Keyring(), {"caller"}, datetime.now(UTC), bundle_trusted=False).files()
    (tmp_path / "ca.pem").write_bytes(files["ca.key"] + files["ca.crt"])

    printed = manifests(f"--client-ca={tmp_path / 'ca.pem'}")

    assert "PRIVATE KEY" not in printed
    assert by_kind(printed)["ConfigMap"]["data"]["client-ca.crt"] == files["ca.crt"].decode()
    assert "--client-ca=/etc/keelhook/config/client-ca.crt" in printed


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--namespace=A_b"], '"A_b" cannot name a namespace; use up to 63 of a-z, 0-9 and "-"'),
        (
            ["--namespace-selector=a=b,"],
            '--namespace-selector cannot read ""; write terms such as team=edge, team!=edge,'
            " team in (a,b), team or !team, with commas between them",
        ),
        (
            ["--namespace-selector=a=b/c"],
            '--namespace-selector: "b/c" is not a label value; use up to 63 letters, digits and'
            " -_. with a letter or digit at both ends",
        ),
        (["--image="], '--image takes a reference such as REGISTRY/keelhook:TAG, not ""'),
        (["--client-ca=absent.pem"], "cannot read absent.pem: No such file or directory"),
        (
            ["--warn-only", "--config=c.yaml"],
            '--warn-only is a configuration of its own; put rules: {"*": warn} in c.yaml',
        ),
    ],
)
def test_bad_options_are_named(manifests, arguments, expected):
    assert manifests(*arguments) == f"keelhook: {expected}\n"


def test_alerts_use_real_metrics_and_each_has_a_runbook_entry():
    (group,) = yaml.safe_load((ROOT / "manifests" / "alerts.yaml").read_text())["groups"]
    exported = re.findall(r"# TYPE (\w+)", Metrics().exposition().decode())
    runbook = (ROOT / "docs" / "runbook.md").read_text()

    for rule in group["rules"]:
        used = re.findall(r"\bkeelhook_\w+", rule["expr"])
        assert {name.removesuffix("_bucket") for name in used} <= set(exported)
        assert f"`{rule['alert']}`" in runbook


def test_the_lock_file_pins_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = {re.match(r"[\w.-]+", each)[0].replace(".", "-") for each in project["dependencies"]}
    lock = (ROOT / "requirements.lock").read_text()

    assert wanted <= set(re.findall(r"^([\w-]+)==", lock, re.MULTILINE))
    assert "://" not in lock


def test_an_extra_kind_may_be_read(manifests, tmp_path):
    config = tmp_path / "config.yaml"
    extra = {"group": "acme.test", "kind": "AcmeCluster", "plural": "acmes", "versions": ["v1"]}
    config.write_text(yaml.safe_dump({"apiVersion": "keelhook.io/v1", "extraKinds": [extra]}))

    rules = by_kind(manifests(f"--config={config}"))["ClusterRole"]["rules"]

    assert {"apiGroups": ["acme.test"], "resources": ["acmes"], "verbs": ["get", "list"]} in rules
