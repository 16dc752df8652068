"""A server that reads the cluster fills in its webhook configurations, and keeps them true."""

import base64
import json
import time

import pytest

from keelhook.app.registrations.filling import authorities_in
from keelhook.manifests.names import ServerEndpoint
from keelhook.manifests.records import FillRecord, InstallRecord
from keelhook.manifests.registrations import suffix_of
from keelhook.tools.sandbox.webhook import LocalWebhook
from tests.apiserver.installs import (
    JSON_PATCH,
    MACHINES,
    MERGE,
    MUTATING,
    VALIDATING,
    Cli,
    exists,
    machine,
    machine_crds,
    nowhere,
    old_crds,
    refusal_of,
    status_webhooks,
    without_status_field,
)
from tests.support.api import eventually

AKS = {"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]}
BOXES = {"group": "acme.example", "kind": "Box", "plural": "boxes", "versions": ["v1"]}


@pytest.fixture
def cli(stage, capsys):
    yield Cli(stage.kubeconfig, capsys)
    stage.reset()


@pytest.fixture
def webhook(stage, cli):
    stage.install_crds(machine_crds())
    return stage.serve(arguments=["--cert-check-interval=0.2"])


def create_empty(api, webhook, url=None):
    """As the chart does, but for a URL."""
    authorities = authorities_in(webhook.ca_file.read_bytes())
    record = InstallRecord(url=url or webhook.url, authorities=authorities)
    for registration in record.empty_registrations(ServerEndpoint()):
        api.apply(registration)


def webhooks(api, path=VALIDATING):
    return {each["name"]: each for each in api.request("GET", path).get("webhooks", [])}


def await_kept(api):
    def kept():
        stored = [api.request("GET", path) for path in (VALIDATING, MUTATING)]
        fills = [(FillRecord.on(each), InstallRecord.on(each).digest) for each in stored]
        return all(fill and fill.install == asked and not fill.by_install for fill, asked in fills)

    eventually(kept)


def assert_at_rest(api):
    """Each write wakes every keeper, so a fight would show within moments."""

    def rests():
        before = [api.request("GET", path) for path in (VALIDATING, MUTATING)]
        time.sleep(1.5)
        return before == [api.request("GET", path) for path in (VALIDATING, MUTATING)]

    eventually(rests, 10)


def test_empty_configurations_are_filled_and_deleted_ones_stay_away(api, cli, webhook, namespace):
    stray = machine(namespace, "stray", data_from="other")

    create_empty(api, webhook)

    await_kept(api)
    eventually(lambda: cli.problems() == [])
    assert refusal_of(api.create, stray).code == 422
    assert_at_rest(api)

    api.request("DELETE", VALIDATING)
    api.request("PATCH", MUTATING, {"webhooks": []}, content_type=MERGE)

    eventually(lambda: "mutate.keelhook.io" in webhooks(api, MUTATING))
    assert not exists(api, VALIDATING)


def test_nothing_is_guarded_while_the_api_server_cannot_reach_it(api, cli, webhook, namespace):
    create_empty(api, webhook, nowhere())

    eventually(lambda: "connection refused" in webhook.log.read_text())
    assert_at_rest(api)
    assert list(webhooks(api)) == list(webhooks(api, MUTATING)) == ["probe.keelhook.io"]
    api.create(machine(namespace, "m"))
    message, _ = cli.problems()[0]
    assert message.startswith("ValidatingWebhookConfiguration keelhook guards nothing: Post ")
    assert suffix_of(api.request("GET", VALIDATING)) not in message + webhook.log.read_text()


def test_a_server_that_only_reads_the_cluster_leaves_them_alone(api, webhook, server):
    create_empty(api, server)

    assert_at_rest(api)

    assert webhooks(api) == {}


def test_crds_that_come_change_and_go_are_followed(api, cli, stage, namespace):
    cli.install(stage.serve())

    def registered_versions():
        rules = webhooks(api)["validate.keelhook.io"]["rules"]
        return next(rule["apiVersions"] for rule in rules if "metal3machines" in rule["resources"])

    stage.install_crds(old_crds())
    eventually(lambda: registered_versions() == ["v1beta1"])
    stage.install_crds(without_status_field(machine_crds()))
    eventually(lambda: status_webhooks(api) == ["mutate-old-clients.keelhook.io"])
    eventually(lambda: registered_versions() == ["v1beta2"])
    assert cli.problems() == []
    api.request("DELETE", MACHINES)
    eventually(lambda: "mutate-optional-new-clients.keelhook.io" in status_webhooks(api))


def test_changes_are_undone_and_additions_stay_through_a_new_selector(api, cli, webhook):
    cli.install(webhook, "--namespace-selector=team=edge,!trial")
    await_kept(api)
    before = webhooks(api)["validate.keelhook.io"]
    condition = {"name": "not-the-platform", "expression": "request.userInfo.username != 'aks'"}
    theirs = before | {"name": "audit.acme.example", "rules": [], "failurePolicy": "Ignore"}
    edits = {
        "/webhooks/0/rules": [],
        "/webhooks/0/failurePolicy": "Ignore",
        "/webhooks/0/clientConfig/url": nowhere(),
        "/webhooks/0/namespaceSelector/matchExpressions/-": AKS,
        "/webhooks/0/matchConditions/-": condition,
        "/webhooks/-": theirs,
    }
    patch = [{"op": "add", "path": path, "value": value} for path, value in edits.items()]
    api.request("PATCH", VALIDATING, patch, content_type=JSON_PATCH, fieldManager="platform")

    cli.install(webhook, "--namespace-selector=site=north")

    assert_at_rest(api)
    after = webhooks(api)
    assert after["validate.keelhook.io"] == before | {
        "namespaceSelector": {"matchLabels": {"site": "north"}, "matchExpressions": [AKS]},
        "matchConditions": [*before["matchConditions"], condition],
    }
    assert after["audit.acme.example"]["failurePolicy"] == "Ignore"
    assert [message for message, _ in cli.problems()] == [
        "ValidatingWebhookConfiguration keelhook: another manager has narrowed"
        ' validate.keelhook.io by the condition "not-the-platform"'
    ]


def test_a_new_ca_reaches_the_webhooks_and_the_crds(api, cli, webhook):
    cli.install(webhook, "--conversion")
    await_kept(api)
    before = webhook.ca_file.read_bytes()

    def bundles():
        converter = api.request("GET", MACHINES)["spec"]["conversion"]["webhook"]
        holders = [converter, *webhooks(api).values(), *webhooks(api, MUTATING).values()]
        return {base64.b64decode(each["clientConfig"]["caBundle"]) for each in holders}

    (webhook.cert_dir / "ca.key").unlink()

    eventually(lambda: webhook.ca_file.read_bytes() != before)
    eventually(lambda: bundles() == {webhook.ca_file.read_bytes()})


def test_servers_with_different_rules_do_not_take_turns(api, cli, stage, webhook, tmp_path):
    cli.install(webhook)
    await_kept(api)
    config = tmp_path / "config.yaml"
    config.write_text(json.dumps({"apiVersion": "keelhook.io/v1", "extraKinds": [BOXES]}))
    shared = [f"--kubeconfig={stage.kubeconfig}", f"--config={config}"]
    newer = LocalWebhook(tmp_path, shared)
    newer.cert_dir, newer.ca_file = webhook.cert_dir, webhook.ca_file

    with newer:
        eventually(lambda: "boxes" in str(webhooks(api)))
        assert_at_rest(api)
        assert "boxes" in str(webhooks(api))

    # With the newer one gone, the other takes over as soon as there is something to do.
    observe = InstallRecord.on(api.request("GET", VALIDATING)).model_copy(
        update={"mode": "observe"}
    )
    api.request("PATCH", VALIDATING, observe.put_on({"metadata": {}}), content_type=MERGE)
    eventually(lambda: webhooks(api)["validate.keelhook.io"]["failurePolicy"] == "Ignore", 60)
    assert "boxes" not in str(webhooks(api))
