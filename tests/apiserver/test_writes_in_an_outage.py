"""With Keelhook dead, the writes that it has nothing to say to pass, and the others wait."""

import json

import pytest

from keelhook.conversion import notes
from tests.apiserver import controllers
from tests.apiserver.installs import refusal_of
from tests.support.stage import upstream_crds
from tests.webhooks.placement import objects
from tests.webhooks.placement.objects import CARRIED, HOST, MAPPING, PAUSED, RECORD
from tests.webhooks.rules.objects import capa

HOME = {"namespace": "default"}
DRY = {"dryRun": "All"}
OWNER = {"apiVersion": "v1", "kind": "Secret", "name": "a", "uid": "1"}
KINDS = [
    "template",
    "data template",
    "running",
    "waiting",
    "Metal3Cluster",
    "AWSMachine",
    "Cluster",
]


@pytest.fixture(scope="module", params=[False, True], ids=["admission", "conversion"])
def stored(request, api, stage):
    """By name, objects that a v1beta2 client made while Keelhook was still there."""
    folders = ("metal3", "baremetal-operator", "aws/awsmachines.yaml", "cluster-api/clusters.yaml")
    stage.install_crds(upstream_crds(*folders))
    endpoint = {"controlPlaneEndpoint": {"host": "192.0.2.1", "port": 6443}}
    # It is older than Keelhook, so it lacks a default.
    made = {"Metal3Cluster": api.create(objects.metal3("Metal3Cluster", "c", endpoint, **HOME))}
    webhook = stage.start_keelhook(conversion=request.param)
    made["template"] = template = api.create(objects.template(**HOME))
    made["data template"] = api.create(objects.data_template("net", **HOME))
    for name in ("running", "waiting"):
        made[name] = controllers.clone_machine(api, template, name, "edge")
    controllers.provision(api, made["running"], api.create(objects.host("h", "rack-2", **HOME)))
    machine = capa("AWSMachine", {"httpTokens": "required"})
    machine["metadata"] |= HOME
    machine["spec"]["providerID"] = "aws:///i-1"
    made["AWSMachine"] = api.create(machine)
    reference = {"apiGroup": objects.API, "kind": "Metal3Cluster", "name": "c"}
    typed = {"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster"}
    spec = {"infrastructureRef": reference}
    made["Cluster"] = api.create(typed | {"metadata": {"name": "c"}, "spec": spec})
    webhook.kill()
    yield made
    stage.reset()


def annotated(key, text):
    return {"metadata": {"annotations": {key: text}}}


@pytest.mark.parametrize("name", KINDS)
def test_finalizers_owners_labels_and_annotations_pass(api, stored, name):
    for key, added in {
        "finalizers": ["example.com/a"],
        "ownerReferences": [OWNER],
        "labels": {"team": "a"},
        "annotations": {"example.com/note": "a"},
    }.items():
        before = api.get(stored[name])
        after = api.patch(before, {"metadata": {key: added}})

        assert after["metadata"][key] != before["metadata"].get(key)
        assert after["spec"] == before["spec"]


def test_a_cluster_is_paused_and_resumed(api, stored):
    for paused in (True, False):
        assert (
            api.patch(stored["Cluster"], {"spec": {"paused": paused}})["spec"]["paused"] is paused
        )
    for name in ("Cluster", "running"):
        api.patch(stored[name], annotated(PAUSED, ""))
        resumed = api.patch(stored[name], annotated(PAUSED, None))

        assert PAUSED not in resumed["metadata"]["annotations"]


@pytest.mark.parametrize(
    ("name", "patch"),
    [
        pytest.param("template", {"spec": {"failureDomainDataTemplates": None}}, id="a mapping"),
        pytest.param(
            "template", annotated(MAPPING, json.dumps(objects.RACKS)), id="a mapping annotation"
        ),
        pytest.param("Cluster", {"spec": {"infrastructureRef": {"name": "d"}}}, id="a reference"),
        pytest.param("waiting", annotated(HOST, "default/h"), id="a waiting machine's host"),
        pytest.param("running", {"spec": {"dataTemplate": {"name": "a"}}}, id="a frozen choice"),
        pytest.param("running", annotated(RECORD, None), id="the record of a placement"),
        pytest.param("waiting", annotated(CARRIED, None), id="a carried mapping"),
        pytest.param("data template", annotated(f"{notes.PREFIX}a", "1"), id="a note"),
        pytest.param(
            "AWSMachine",
            {"spec": {"instanceMetadataOptions": {"httpTokens": "optional"}}},
            id="metadata options",
        ),
        pytest.param("AWSMachine", {"spec": {"providerID": None}}, id="an excuse"),
    ],
)
def test_what_keelhook_guards_waits(api, stored, name, patch):
    refusal = refusal_of(api.patch, stored[name], patch, **DRY)

    assert (refusal.code, "failed calling webhook" in refusal.message) == (500, True)


def test_a_v1beta1_client_waits_since_it_could_drop_a_mapping(api, stored):
    patch = {"metadata": {"labels": {"old": "yes"}}}

    refusal = refusal_of(api.patch, stored["template"], patch, version="v1beta1", **DRY)

    assert (refusal.code, "connection refused" in refusal.message) == (500, True)
