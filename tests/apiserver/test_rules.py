"""The Metal3 and IMDS rules as kubectl shows them, with no other provider installed."""

import json

import pytest

from tests.support.api import Refused
from tests.support.commands import https_client
from tests.support.stage import main_crds
from tests.webhooks.rules.objects import IMAGE, manifest, namespace_object, node_class
from tests.webhooks.rules.tenants import cluster, identity

FOREIGN = {"name": "theirs", "namespace": "core"}
ELSEWHERE = '"core" is another namespace; use "{}" or leave it out'
FINALIZER = "example.com/cleanup"


def legacy_objects():
    """As faulty as the schemas allow."""
    references = dict.fromkeys(["dataTemplate", "userData", "metaData", "networkData"], FOREIGN)
    machine = {"image": {**IMAGE, "checksum": ""}, **references}
    template = manifest("Metal3MachineTemplate", machine, namespace="legacy")
    template["spec"]["failureDomainDataTemplates"] = [
        {"failureDomain": "rack-1", "dataTemplate": FOREIGN}
    ]
    return [
        template,
        manifest("Metal3Machine", machine, namespace="legacy"),
        node_class({"httpTokens": "Optional", "httpPutResponseHopLimit": 9}, name="legacy"),
    ]


@pytest.fixture(scope="module", autouse=True)
def webhook(stage, api):
    stage.install_crds(main_crds())
    api.create(namespace_object("legacy"))
    for obj in legacy_objects():
        obj["metadata"]["finalizers"] = [FINALIZER]
        api.create(obj)
    return stage.start_keelhook(configuration={"imds": {"maxHopLimit": 8}})


@pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])
@pytest.mark.parametrize(
    ("kind", "spec"), [("Metal3Machine", "spec"), ("Metal3MachineTemplate", "spec.template.spec")]
)
def test_kubectl_shows_every_foreign_reference(api, namespace, kind, spec, version):
    secrets = ["userData", "metaData", "networkData"]
    references = dict.fromkeys(["dataTemplate", *secrets], FOREIGN)
    obj = manifest(kind, {"image": IMAGE, **references}, version=version, namespace=namespace)

    applied = api.kubectl("apply", "-f-", stdin=obj)

    why = ELSEWHERE.format(namespace)
    assert applied.returncode == 1
    assert [line.rstrip() for line in applied.stderr.splitlines() if "deprecated" not in line] == [
        f'The {kind} "it" is invalid:',
        f"* {spec}.dataTemplate.namespace: {why} [keelhook: metal3-data-template-namespace]",
        *(
            f"* {spec}.{one}.namespace: {why} [keelhook: metal3-secret-namespace]"
            for one in secrets
        ),
    ]


def test_a_reference_cannot_be_moved_away_later(api, namespace):
    spec = {"image": IMAGE, "userData": {"name": "ours", "namespace": namespace}}
    machine = api.create(manifest("Metal3Machine", spec, namespace=namespace))

    with pytest.raises(Refused) as refused:
        api.patch(machine, {"spec": {"userData": FOREIGN}})

    assert refused.value.causes == [
        f"spec.userData.namespace: {ELSEWHERE.format(namespace)} "
        "[keelhook: metal3-secret-namespace]"
    ]


def test_kubectl_shows_warnings_and_the_policy(api):
    loose = node_class({"httpTokens": "Optional"}, name="loose")
    far = node_class({"httpPutResponseHopLimit": 9}, name="far")

    warned, denied = (api.kubectl("apply", "-f-", stdin=obj) for obj in (loose, far))

    assert (warned.returncode, warned.stderr) == (
        0,
        'Warning: spec.metadataOptions.httpTokens: tokens are "Optional", and any pod can read '
        'the node\'s credentials; use "Required" [keelhook: imds-optional-tokens]\n',
    )
    assert (denied.returncode, denied.stderr) == (
        1,
        'The OpenshiftEC2NodeClass "far" is invalid: spec.metadataOptions.httpPutResponseHopLimit: '
        "9 is over this cluster's limit; use at most 8 [keelhook: imds-policy-hops]\n",
    )


def test_a_node_class_is_stored_as_it_was_written(api):
    written = node_class({"httpPutResponseHopLimit": 2}, name="plain")

    assert api.create(written)["spec"] == written["spec"]
    assert api.warnings == []


@pytest.mark.parametrize("obj", legacy_objects(), ids=lambda obj: obj["kind"])
def test_an_object_that_breaks_every_rule_can_be_labelled_and_deleted(api, obj):
    with pytest.raises(Refused, match="keelhook: "):
        api.create({**obj, "metadata": {**obj["metadata"], "name": "copy"}})

    api.patch(obj, {"metadata": {"labels": {"team": "shop"}}})
    api.delete(obj)
    # With a label as well, so that Keelhook is asked and not skipped.
    api.patch(obj, {"metadata": {"finalizers": None, "labels": {"team": None}}})

    with pytest.raises(Refused, match="404"):
        api.get(obj)


def test_providers_that_are_not_installed_log_nothing(webhook):
    with https_client(webhook) as client:
        answers = [
            client.post("/validate", json=obj).json()["allowed"]
            for obj in (cluster("aws", "default"), identity("azure", {"list": ["a"]}))
        ]

    records = [json.loads(line) for line in webhook.log.read_text().splitlines()]
    assert answers == [True, True]
    assert records
    assert [record for record in records if record["level"].lower() != "info"] == []
