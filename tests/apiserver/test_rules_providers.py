"""Every provider's rules, behind an API server that has upstream's CRDs."""

import contextlib
import copy
import json
import re

import pytest

from tests.support.api import Refused, eventually
from tests.support.commands import keelhook
from tests.support.stage import upstream_crds
from tests.webhooks.rules.examples import AT_ADMISSION, EXAMPLES, MODES
from tests.webhooks.rules.objects import (
    IMAGE,
    INFRASTRUCTURE,
    capa,
    karpenter_class,
    manifest,
    namespace_object,
    node_class,
)
from tests.webhooks.rules.public import public_documents
from tests.webhooks.rules.tenants import (
    LABELS,
    TEAM,
    TRUTH_TABLE,
    cluster,
    identity,
    reference,
    role,
    role_reference,
)

PROVIDERS = (
    *("metal3", "baremetal-operator", "karpenter", "cluster-api"),
    *("aws", "azure", "vsphere", "openstack", "nutanix"),
)
ACME = [
    {"group": INFRASTRUCTURE, "versions": ["v1beta1"], **names}
    for names in (
        {"kind": "AcmeCluster", "plural": "acmeclusters", "namespaced": True},
        {
            "kind": "AcmeClusterStaticIdentity",
            "plural": "acmeclusterstaticidentities",
            "namespaced": False,
        },
    )
]
#: The schema refuses these examples before a validating webhook is called.
SCHEMA_IS_FIRST = {
    "imds-empty-block",
    "imds-hop-limit",
    "imds-keys",
    "imds-values",
    "metal3-machine-values",
    "metal3-remediation",
    "metal3-unique-keys",
    "nutanix-boot",
    "nutanix-failure-domains",
    "nutanix-identifier",
    "nutanix-subnets",
}
#: v1beta2 refuses any usual bond, since it demands parameters and takes only mappings for them.
STILL_WARNS = {"metal3-bond-parameter": {"metal3-v1beta2-limits"}}


def node_class_crd():
    """With both versions, which no release of HyperShift has at once."""
    [crd], [older] = upstream_crds("hypershift"), upstream_crds("hypershift-pr7958")
    crd["spec"]["versions"].append({**older["spec"]["versions"][0], "storage": False})
    return crd


def schemaless_crd(extra):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{extra['plural']}.{extra['group']}"},
        "spec": {
            "group": extra["group"],
            "names": {"kind": extra["kind"], "plural": extra["plural"]},
            "scope": "Namespaced" if extra["namespaced"] else "Cluster",
            "versions": [{"name": "v1beta1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module", autouse=True)
def webhook(stage, api):
    crds = upstream_crds(*PROVIDERS, "metal3-ipam")
    stage.install_crds([*crds, node_class_crd(), *map(schemaless_crd, ACME)])
    # Before Keelhook, which would refuse those with an invalid selector.
    for number, (provider, gate, _) in enumerate(TRUTH_TABLE.values()):
        api.create(identity(provider, gate, f"id-{number}"))
    for name, labels in {**LABELS, "edge": {}}.items():
        api.apply(namespace_object(name, **labels))
    return stage.start_keelhook(configuration={"extraKinds": ACME})


@pytest.fixture
def configure(webhook, api):
    """Adds settings for one test. A probe that only they change shows when they are in force."""
    original = webhook.config.read_text()
    probe = node_class({"httpPutResponseHopLimit": 1, "access": "None"})

    def load(settings, *, probe_warns):
        webhook.config.write_text(json.dumps({**json.loads(original), **settings}))
        eventually(lambda: api.create(probe, dryRun="All") and bool(api.warnings) == probe_warns)

    def add(settings):
        if settings:
            load({**settings, "rules": {"imds-disabled-endpoint": "off"}}, probe_warns=False)

    yield add
    load({}, probe_warns=True)


@contextlib.contextmanager
def existing(api, objects):
    created = [api.create(obj) for obj in objects]
    yield
    for obj in created:
        api.delete(obj)


def attempt(api, obj, *, update=False):
    """What a dry run meets: "deny", "warn" or "allow", and the rules that Keelhook named."""
    try:
        if update:
            obj = {**obj, "metadata": api.get(obj)["metadata"]}
        (api.replace if update else api.create)(obj, dryRun="All", fieldValidation="Strict")
    except Refused as refused:
        if refused.code not in (400, 422):
            raise
        return "deny", rules_in(refused.causes)
    rules = rules_in(api.warnings)
    return "warn" if rules else "allow", rules


def rules_in(lines):
    return set(re.findall(r"\[keelhook: ([-\w]+)\]", "\n".join(lines)))


@pytest.mark.parametrize("rule", AT_ADMISSION)
def test_example(api, configure, rule):
    parts = EXAMPLES[rule]
    update = "old" in parts
    configure(parts.get("configuration"))
    # An example holds only an excerpt of a CRD, and the real one is installed.
    others = [obj for obj in parts.get("cluster", []) if obj["kind"] != "CustomResourceDefinition"]

    with existing(api, [*([parts["old"]] if update else []), *others]):
        failing = attempt(api, parts["failing"], update=update)
        passing = attempt(api, parts["passing"], update=update)

    assert failing == (MODES[rule], set() if rule in SCHEMA_IS_FIRST else {rule})
    assert passing == (("warn", STILL_WARNS[rule]) if rule in STILL_WARNS else ("allow", set()))


def admitted(api, provider, uses):
    def is_allowed(namespace):
        verdict, rules = attempt(api, cluster(provider, namespace, uses))
        assert rules == ({"identity-allowed"} if verdict == "deny" else set())
        return verdict == "allow"

    return "".join(filter(is_allowed, LABELS))


def test_truth_table_survives_the_api_servers_pruning(api):
    answers = {
        case: admitted(api, provider, f"id-{number}")
        for number, (case, (provider, _, _)) in enumerate(TRUTH_TABLE.items())
    }

    assert answers == {case: namespaces for case, (_, _, namespaces) in TRUTH_TABLE.items()}


def test_a_configured_provider_is_judged_by_the_contract(api):
    api.create(identity("acme", {"list": ["a", "b"]}))

    assert admitted(api, "acme", "keys") == "ab"


def test_role_chains_and_cycles(api):
    api.create(identity("aws", {"selector": TEAM}, "root"))
    api.create(role("outer", {"list": ["a", "b"]}, reference("aws", "root")))
    assert admitted(api, "aws", role_reference("outer")) == "b"

    api.create(role("ping", {}, role_reference("pong")))
    api.create(role("pong", {}, role_reference("ping")))
    assert admitted(api, "aws", role_reference("ping")) == ""


def test_an_identity_from_first_use_to_narrowing(api, stage, namespace):
    shop = cluster("azure", namespace, "shared")
    api.create(shop)
    assert rules_in(api.warnings) == {"identity-exists"}

    keys = api.create(identity("azure", {"selector": {"matchLabels": {"paid": "yes"}}}, "shared"))
    second = cluster("azure", namespace, "shared", name="second")
    denied = api.kubectl("apply", "-f-", stdin=second)
    assert denied.stderr == (
        'The AzureCluster "second" is invalid: spec.identityRef: AzureClusterIdentity '
        f'"default/shared" does not admit namespace "{namespace}"; ask its owner to allow it, or '
        "use another identity [keelhook: identity-allowed]\n"
    )

    api.patch(namespace_object(namespace), {"metadata": {"labels": {"paid": "yes"}}})
    api.create(second)

    api.patch(keys, {"spec": {"allowedNamespaces": {"selector": None, "list": ["a"]}}})
    assert api.warnings == [
        "spec.allowedNamespaces: 2 existing clusters can no longer use this identity; run "
        '"keelhook audit" to see which, and move them to another [keelhook: identity-narrowed]'
    ]
    audit = keelhook("audit", f"--kubeconfig={stage.kubeconfig}", f"--namespace={namespace}")
    assert audit.stdout.count("identity-allowed") >= 2, audit.stdout + audit.stderr

    api.patch(shop, {"metadata": {"labels": {"team": "shop"}}})
    assert api.warnings == []


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_both_versions_of_a_node_class_are_judged(api, version):
    loose = node_class({"httpTokens": "Optional"}, version=version)

    assert attempt(api, loose) == ("warn", {"imds-optional-tokens"})


def test_imds_policy_meets_the_schemas_defaults(api, configure):
    no_endpoint = karpenter_class({"httpEndpoint": "disabled"})
    assert attempt(api, no_endpoint) == ("warn", {"imds-endpoint-off"})
    assert attempt(api, capa("AWSMachine", {})) == ("warn", {"imds-optional-tokens"})

    configure({"imds": {"requireIMDSv2": True}})

    assert attempt(api, karpenter_class(None)) == ("allow", set())
    assert attempt(api, capa("AWSMachine", {})) == ("deny", {"imds-policy-tokens"})
    filled = api.create(capa("AWSMachine", None))["spec"]["instanceMetadataOptions"]
    assert (filled["httpTokens"], filled["httpPutResponseHopLimit"]) == ("required", 1)


@pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])
def test_metal3_defaults(api, namespace, version):
    endpoint = {"host": "192.0.2.10", **({"port": 0} if version == "v1beta1" else {})}
    where = {"version": version, "namespace": namespace}
    site = api.create(manifest("Metal3Cluster", {"controlPlaneEndpoint": endpoint}, **where))
    template = api.create(manifest("Metal3RemediationTemplate", {"strategy": {}}, **where))

    assert site["spec"]["controlPlaneEndpoint"]["port"] == 6443
    assert api.get(site, version="v1beta2")["spec"]["cloudProviderEnabled"] is False
    assert api.get(template, version="v1beta2")["spec"]["template"]["spec"] == {
        "strategy": {"type": "Reboot", "timeoutSeconds": 600, "retryLimit": 1}
    }


def test_the_topology_controllers_dry_run_draws_no_warning(api, namespace):
    template = manifest("Metal3MachineTemplate", {"image": IMAGE}, namespace=namespace)
    api.apply(template, "capi-topology")
    edited = copy.deepcopy(template)
    edited["spec"]["template"]["spec"]["image"]["checksum"] = "https://images.test/other.sum"
    edited["metadata"]["annotations"] = {"topology.cluster.x-k8s.io/dry-run": ""}

    api.apply(edited, "capi-topology", dryRun="All")
    assert api.warnings == []
    api.apply(edited, "capi-topology")
    assert rules_in(api.warnings) == {"machine-template-edited"}


def test_public_manifests_are_denied_only_for_real_faults(api):
    kinds = {crd["spec"]["names"]["kind"] for crd in upstream_crds(*PROVIDERS)}
    denied, tried = {}, 0
    for number, (name, obj) in enumerate(public_documents(kinds)):
        api.apply(namespace_object(obj["metadata"].get("namespace", "default")))
        if obj["kind"] != "Metal3Data":
            obj["metadata"]["name"] = f"public-{number}"
        tried += 1
        try:
            api.create(obj, dryRun="All")
        except Refused as refused:
            denied[name] = refused.causes or refused.message

    # CAPM3's own webhook refuses both.
    endpoint = "spec.template.spec.controlPlaneEndpoint"
    assert tried == 84
    assert denied == {
        "m3b2-headlamp-cluster.yaml#1": [
            f"{endpoint}: the endpoint has no host; set host to the API server's address "
            "[keelhook: metal3-endpoint]",
            f"{endpoint}.port: a template's port has no default; set it, usually to 6443 "
            "[keelhook: metal3-endpoint]",
        ],
        "m3b2-headlamp-data.yaml#2": [
            'metadata.name: "sample-data" does not match the template and index; '
            'use "sample-datatemplate-0" [keelhook: metal3-data-name]'
        ],
    }


def test_public_machines_read_back_in_both_versions(api):
    documents = dict(public_documents({"Metal3Machine", "Metal3MachineTemplate"}))
    for number, (name, obj) in enumerate(documents.items()):
        api.apply(namespace_object(obj["metadata"].get("namespace", "default")))
        obj["metadata"]["name"] = f"machine-{number}"
        written = machine_spec(obj)

        api.create(obj)

        old, new = (machine_spec(api.get(obj, version=one)) for one in ("v1beta1", "v1beta2"))
        same = old if obj["apiVersion"].endswith("v1beta1") else new
        assert {key: same.get(key) for key in written} == written, name
        assert old["image"].pop("format", None) == new["image"].pop("diskFormat", None), name
        assert (old["image"], old.get("dataTemplate")) == (new["image"], new.get("dataTemplate"))
    assert len(documents) == 22


def machine_spec(obj):
    return obj["spec"]["template"]["spec"] if "template" in obj["spec"] else obj["spec"]
