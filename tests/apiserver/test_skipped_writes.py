"""A write that the API server skips is one that Keelhook would have allowed unchanged.

KEELHOOK_UPDATES sets the number of random updates of each object. `-s` shows the counts.
"""

import copy
import json
import os
from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from keelhook.conversion import METAL3, notes
from keelhook.manifests.conditions import MOST_ANNOTATIONS, MOST_FINALIZERS
from keelhook.manifests.kinds import convertible_kinds
from keelhook.manifests.served_apis import served_apis
from keelhook.objects.fields import LABELS, ROOT
from keelhook.objects.paths import put, take
from keelhook.tools.explain import Example
from keelhook.webhooks import BUILT_IN, Fault, Field, Inputs, Kind, Rule, Settings, Target, View
from keelhook.webhooks.model.cluster import ObjectSet
from tests.apiserver.installs import old_crds
from tests.apiserver.mutations import Mutator
from tests.apiserver.witness import Witness
from tests.support.api import Refused, eventually
from tests.support.judging import mutated
from tests.support.stage import upstream_crds
from tests.webhooks.placement import objects
from tests.webhooks.placement.objects import CARRIED, CLUSTER_LABEL, HOST, MAPPING, PAUSED, RECORD
from tests.webhooks.rules.objects import capa

UPDATES = int(os.environ.get("KEELHOOK_UPDATES", "8"))
PROVIDERS = ("metal3", "cluster-api", "aws", "azure", "openstack", "nutanix", "karpenter")
STRICTEST = Settings.model_validate(
    {
        "rules": {"*": "deny"},
        "imds": {"requireIMDSv2": True, "maxHopLimit": 1},
        "clusterClasses": {"allowedNamespaces": []},
    }
)
HOME = {"namespace": "default"}
TEMPLATE, CLAIM = objects.template(**HOME), objects.claim(**HOME)
#: A skipped write must be left alone whatever has become of the other objects.
CLUSTERS = [
    ObjectSet(others, complete=True)
    for others in (
        [],
        [TEMPLATE, objects.host("h", "rack-3", **HOME)],
        [TEMPLATE, objects.host("h", "rack-2", **HOME), CLAIM],
    )
]
METADATA_VALUES = {
    ("finalizers",): [["example.com/a"], ["example.com/a", "example.com/b"]],
    ("ownerReferences",): [[{"apiVersion": "v1", "kind": "Secret", "name": "a", "uid": "1"}]],
    ("labels", "other"): ["a", "b"],
    ("labels", CLUSTER_LABEL): ["a", "b" * 63],
    ("labels", "velero.io/restore-name"): ["a"],
    ("annotations", "other"): ["a", "b"],
    ("annotations", PAUSED): [""],
    ("annotations", HOST): ["default/h", "default/other", ""],
    ("annotations", RECORD): ["", "{", '{"version":1,"reason":"AwaitingHost"}'],
    ("annotations", CARRIED): ["", "{}"],
    ("annotations", MAPPING): ["[", json.dumps([objects.entry("a", namespace="core")])],
    ("annotations", "cluster.x-k8s.io/cloned-from-name"): ["workers", "gone"],
    ("annotations", notes.PACKED): [notes._pack({"a": "a" * 100_000})[notes.PACKED]],
    ("annotations", f"{notes.PREFIX}v1beta2.spec.failureDomainDataTemplates.a"): [
        json.dumps({"dataTemplate": {"name": "n", "namespace": "core"}})
    ],
}
ZEROS_AND_TEXTS = ["", "a", {}, {"name": ""}, {"name": "a"}, {"name": "a", "namespace": ""}]
UNRELATED = [path for path in METADATA_VALUES if path[-1] == "other" or len(path) == 1]

WIDGET = Kind("acme.test", "Widget", "widgets", ("v1",))
GADGET = Kind("acme.test", "Gadget", "gadgets", ("v1",))
PAINT = Field.at("spec.finish.paint")


def reads_a_label_unannounced(view, context):
    if (LABELS / "forbidden").read(context.request.object):
        yield Fault(ROOT, "remove the label")


CATALOG = BUILT_IN.with_rules(
    [
        Rule("acme-all", View, lambda *_: (), (Target(WIDGET, PAINT),)),
        Rule(
            "acme-paint", View, reads_a_label_unannounced, (Target(GADGET, PAINT),), inputs=Inputs()
        ),
    ]
)


def acme_crd(kind):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": kind.group,
        "names": {"kind": kind.name, "plural": kind.plural},
        "scope": "Namespaced",
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    typed = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    return typed | {"metadata": {"name": kind.crd_name}, "spec": spec}


class Trial:
    def __init__(self, api, witness, crds):
        self.api, self.witness = api, witness
        self.schemas = {
            (f"{crd['spec']['group']}/{version['name']}", crd["spec"]["names"]["kind"]): version
            for crd in crds
            for version in crd["spec"]["versions"]
            if version["served"]
        }
        self.metal3_version = next(
            version
            for version in ("v1beta2", "v1beta1")
            if (f"{objects.API}/{version}", "Metal3Machine") in self.schemas
        )

    def routes_called(self, write, *arguments, **options):
        """A write that the schema refuses is fine, but not one that a condition fails."""
        self.witness.take()
        try:
            write(*arguments, **options)
        except Refused as refusal:
            if refusal.code not in (400, 422):
                raise
        sent, skipped = self.witness.take()
        for route, review in skipped.items():
            self.assert_left_alone(route, review)
        return sent, set(skipped)

    def assert_left_alone(self, route, review):
        for cluster in CLUSTERS:
            answer = json.loads(self.witness.judge.answer(route, review, b"", cluster).body)
            response = answer["response"]
            news = [each for each in response.get("warnings", ()) if "(allowed, as" not in each]
            news = [each for each in news if "more warnings are left out" not in each]
            found = (response["allowed"], response.get("patch"), news)
            assert found == (True, None, []), f"{route} was skipped for {review.decode()}"

    def wander(self, seed, random, updates):
        """Stores the object, and yields what became of each of some random updates of it."""
        api = self.api
        version = self.schemas[seed["apiVersion"], seed["kind"]]
        mutator = Mutator(version["schema"]["openAPIV3Schema"], random)
        self.routes_called(api.create, seed)
        for _ in range(updates):
            try:
                stored = api.get(seed)
            except Refused:
                return  # The schema refused it, or its last finalizer has gone.
            edited, subresource = edit(stored, mutator, random)
            if subresource and "status" not in version.get("subresources", {}):
                continue
            sent, skipped = self.routes_called(api.replace, edited, subresource=subresource)
            yield from (f"{route} sent" for route in sent)
            yield from (f"{route} skipped" for route in skipped)
            if random.random() < 0.02:
                api.delete(seed)
        with suppress(Refused):
            api.patch(seed, {"metadata": {"finalizers": None}})
            api.delete(seed)


def edit(stored, mutator, random):
    obj, chance = copy.deepcopy(stored), random.random()
    if chance < 0.3:
        return mutator.mutated(obj), None
    if chance < 0.37:
        status = random.choice([{}, {"renderedData": {"name": "a"}}, {"failureDomain": "a"}])
        return obj | {"status": status}, "status"
    if chance < 0.44 and stored["kind"] == "Metal3Machine":
        path, values = ("spec", random.choice(["metaData", "failureDomain"])), ZEROS_AND_TEXTS
    elif chance < 0.5:
        path, values = ("spec", "providerID"), ["aws:///i-1", ""]
    else:
        path = random.choice(random.choice([UNRELATED, [*METADATA_VALUES]]))
        path, values = ("metadata", *path), METADATA_VALUES[path]
    if take(obj, path) is None or obj == stored or random.random() < 0.3:
        put(obj, path, random.choice(values))
    return obj, None


def examples():
    for rule in BUILT_IN.rules:
        yield Example.of(rule).parts["failing"]
    # These lack their defaults.
    yield objects.metal3("Metal3Cluster", "c", {"controlPlaneEndpoint": {"host": "a"}})
    yield objects.metal3("Metal3Data", "net-0", {"template": {"name": "net"}})
    strategy = {"template": {"spec": {"strategy": {"type": "Reboot"}}}}
    yield objects.metal3("Metal3RemediationTemplate", "r", strategy)


def machines():
    """In each state of placement."""
    cluster = [TEMPLATE, objects.host("h", "rack-2", **HOME)]
    on_host = {HOST: "default/h"}
    for annotations in ({}, on_host, {PAUSED: ""}, on_host | {PAUSED: ""}):
        machine = objects.machine(annotations=annotations, **HOME)
        placed = mutated(machine, cluster=cluster)
        yield from (machine, placed, placed | {"spec": placed["spec"] | {"providerID": "a"}})
        for dropped in (CARRIED, HOST):
            lacking = copy.deepcopy(placed)
            take(lacking, ("metadata", "annotations", dropped))
            yield lacking


@pytest.fixture(scope="module", params=["newest", "only v1beta1"])
def trial(request, stage, api, tmp_path_factory):
    witness = Witness(tmp_path_factory.mktemp("witness"), CATALOG, STRICTEST)
    crds = upstream_crds(*PROVIDERS) if request.param == "newest" else old_crds()
    if request.param != "newest":
        crds += upstream_crds("aws/awsmachines.yaml")
    crds += [acme_crd(WIDGET), acme_crd(GADGET)]
    tables = convertible_kinds(METAL3)
    by_kind = {k: crd for k in tables for crd in crds if crd["metadata"]["name"] == k.crd_name}
    for crd in by_kind.values():
        if len(crd["spec"]["versions"]) > 1:
            crd["spec"]["conversion"] = witness.conversion
    stage.install_crds(crds)
    for registration in witness.registrations(served_apis(by_kind, CATALOG, tables)):
        api.create(registration)
    trial = Trial(api, witness, crds)
    probe = objects.machine(version=trial.metal3_version, **HOME)
    eventually(lambda: len(trial.routes_called(api.create, probe, dryRun="All")[0]) == 2, 60)
    yield trial
    stage.reset()
    witness.close()


def outcomes(trial, seeds, updates):
    counts, random = Counter(), Random(28)
    for seed in seeds:
        if table := METAL3.find(seed["apiVersion"], seed["kind"]):
            is_old = trial.metal3_version == "v1beta1" or random.random() < 0.2
            wanted = table.old_api_version if is_old else table.new_api_version
            seed = table.convert(seed, wanted).object if seed["apiVersion"] != wanted else seed
        if (seed["apiVersion"], seed["kind"]) in trial.schemas:
            home = HOME if "namespace" in seed["metadata"] else {}
            seed = seed | {"metadata": seed["metadata"] | home}
            counts.update(trial.wander(seed, random, updates))
    print(dict(counts))
    return counts


def test_random_updates_of_every_rules_example(trial):
    counts = outcomes(trial, examples(), UPDATES)

    assert len(counts) == 4
    assert min(counts.values()) > 2 * UPDATES


def test_random_updates_of_machines_in_every_state(trial):
    counts = outcomes(trial, machines(), 3 * UPDATES)

    assert len(counts) == 4
    assert min(counts.values()) > 2 * UPDATES


def test_random_updates_of_machines_that_run_on_an_excuse(trial):
    running = capa("AWSMachine", {"httpTokens": "optional"})
    running["spec"]["providerID"] = "aws:///i-1"

    counts = outcomes(trial, [running] * 10, UPDATES)

    assert counts.keys() == {"validate sent", "validate skipped"}


def acme(kind, name, **fields):
    return {"apiVersion": "acme.test/v1", "kind": kind.name, "metadata": {"name": name}, **fields}


def test_a_plug_in_sees_every_update_unless_it_declares_what_it_reads(trial, api):
    def is_sent(obj, patch):
        return bool(trial.routes_called(api.patch, obj, patch)[0])

    widget, gadget = (api.create(acme(kind, "a")) for kind in (WIDGET, GADGET))
    patches = [
        {"metadata": {"labels": {"a": "b"}}},
        {"spec": {"finish": {"gloss": True}}},
        {"spec": {"finish": {"paint": {"colour": "red"}}}},
    ]

    assert [is_sent(widget, patch) for patch in patches] == [True, True, True]
    assert [is_sent(gadget, patch) for patch in patches] == [False, False, True]


def test_a_rule_that_reads_more_than_it_declares_is_found_out(trial, api):
    gadget = api.create(acme(GADGET, "sly"))

    with pytest.raises(AssertionError, match="validate was skipped"):
        trial.routes_called(api.patch, gadget, {"metadata": {"labels": {"forbidden": "yes"}}})


def test_no_missing_or_mistyped_part_fails_a_condition(trial, api):
    parts = [None, {}, [], ["a"], "text", 1, {"finish": []}, {"finish": {"paint": []}}]
    gadget = api.create(acme(GADGET, "shapeless"))
    machine = objects.machine("bare", version=trial.metal3_version, **HOME)
    machine = api.create(machine | {"metadata": {"name": "bare"}})

    for before in parts:
        for after in parts:
            for part in (before, after):
                patch = [{"op": "add", "path": "/spec", "value": part}]
                trial.routes_called(api.patch, gadget, patch)
        for key in ("spec", "status"):
            trial.routes_called(api.replace, machine | {key: before}, dryRun="All")
        if trial.metal3_version == "v1beta2":
            data = objects.metal3("Metal3Data", "d", before, **HOME)
            trial.routes_called(api.create, data, dryRun="All")


@pytest.mark.parametrize(
    ("key", "count", "is_sent"),
    [
        pytest.param(f"{notes.PREFIX}%d", MOST_ANNOTATIONS - 1, False, id="the most searched"),
        pytest.param("%x", 10 * MOST_ANNOTATIONS, True, id="more are not searched"),
    ],
)
def test_the_largest_objects_stay_within_the_cost_limit(trial, api, key, count, is_sent):
    name = f"large-{count}"
    template = objects.template([], name=name, version=trial.metal3_version, **HOME)
    finalizers = [f"example.com/{number}" for number in range(MOST_FINALIZERS + 1)]
    annotations = {key % number: "" for number in range(count)}
    template["metadata"] |= {"annotations": annotations, "finalizers": finalizers}
    api.create(template)

    def patched(**metadata):
        trial.witness.take()
        api.patch(template, {"metadata": metadata})
        return bool(trial.witness.take()[0])

    assert patched(annotations={"other": ""}) is is_sent
    assert not patched(labels={"other": ""})
    assert not patched(finalizers=finalizers[1:])
