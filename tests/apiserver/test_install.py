"""`keelhook install --url`, and `uninstall` after it."""

import copy
import itertools
import json
import re
import subprocess

import pytest

from keelhook.app.cluster.client import Client
from keelhook.app.registrations.filling import authorities_in
from tests.apiserver.installs import (
    INJECT,
    JSON_PATCH,
    MACHINES,
    MERGE,
    MUTATING,
    TEMPLATES,
    VALIDATING,
    Cli,
    annotations,
    as_found,
    exists,
    give_to_other_converter,
    interrupt_at,
    machine,
    machine_crds,
    nowhere,
    old_crds,
    other_converter,
    refusal_of,
    status_webhooks,
    without_status_field,
)
from tests.support.shared import ROOT
from tests.support.stage import ADMISSION

MACHINES_CRD = "CustomResourceDefinition metal3machines.infrastructure.cluster.x-k8s.io"
RECORD = "keelhook.io/previous-converter"


@pytest.fixture
def cli(stage, capsys):
    yield Cli(stage.kubeconfig, capsys)
    stage.reset()


@pytest.fixture
def webhook(stage, server):
    """A running server, and CRDs for it to guard."""
    stage.install_crds(machine_crds())
    return server


def registration_names(api):
    return [
        each["metadata"]["name"]
        for kind in ("validating", "mutating")
        for each in api.request("GET", f"{ADMISSION}/{kind}webhookconfigurations")["items"]
    ]


def converter_url(api):
    return api.request("GET", MACHINES)["spec"]["conversion"]["webhook"]["clientConfig"]["url"]


def set_injector(api, value):
    patch = {"metadata": {"annotations": {INJECT: value}}}
    api.request("PATCH", MACHINES, patch, content_type=MERGE)


def run_first_entry(control_plane):
    first_entry = (ROOT / "docs" / "runbook.md").read_text().split("\n## ")[1]
    kubectl = f"{control_plane.programs['kubectl']} --kubeconfig={control_plane.kubeconfig}"
    script = [
        f'kubectl() {{ {kubectl} --cache-dir={control_plane.folder}/kubectl "$@"; }}',
        *re.findall(r"```sh\n(.*?)```", first_entry, re.DOTALL),
    ]
    subprocess.run(["sh", "-ec", "\n".join(script)], check=True, timeout=120)


def test_rules_apply_as_soon_as_it_returns_and_no_crd_is_touched(api, cli, webhook, namespace):
    before = api.request("GET", MACHINES)

    assert cli.install(webhook) == [
        f"Waiting for {webhook.url} to answer the API server...",
        "ValidatingWebhookConfiguration keelhook created",
        "MutatingWebhookConfiguration keelhook created",
        f"Keelhook answers at {webhook.url}.",
    ]

    assert refusal_of(api.create, machine(namespace, "m", data_from="other")).code == 422
    assert api.request("GET", MACHINES) == before
    assert registration_names(api) == ["keelhook", "keelhook"]


def test_running_it_again_changes_nothing_and_a_new_url_moves_everything(api, cli, stage, webhook):
    original = nowhere()
    give_to_other_converter(api, MACHINES, original)
    cli.install(webhook, "--conversion")
    installed = [as_found(api, path) for path in (MACHINES, VALIDATING, MUTATING)]

    again = cli.install(webhook, "--conversion")

    assert [as_found(api, path) for path in (MACHINES, VALIDATING, MUTATING)] == installed
    assert sum(line.endswith(" unchanged") for line in again) == 4

    moved = stage.serve()
    cli.install(moved)

    assert cli.problems() == []
    assert converter_url(api) == f"{moved.url}/convert"
    assert INJECT not in annotations(api, MACHINES)
    assert json.loads(annotations(api, MACHINES)[RECORD]) == {
        "version": 1,
        "conversion": other_converter(original),
        "injectCaFrom": "capm3-system/capm3-serving-cert",
        "keelhook": {"url": f"{moved.url}/convert"},
    }
    assert json.loads(annotations(api, VALIDATING)["keelhook.io/install"]) == {
        "version": 2,
        "mode": "enforce",
        "conversion": True,
        "extraKinds": [],
        "url": moved.url,
        "authorities": authorities_in(moved.ca_file.read_bytes()),
    }


def test_nothing_changes_on_a_dry_run_or_without_an_answer(api, cli, webhook, tmp_path):
    before = api.request("GET", MACHINES)

    planned = cli.install(webhook, "--conversion", "--dry-run")
    dead = nowhere()
    options = ["--conversion", "--timeout=0.2"]
    unanswered = cli("install", f"--url={dead}", f"--cert-dir={webhook.cert_dir}", *options)
    untrusted = cli("install", f"--url={webhook.url}", f"--cert-dir={tmp_path}", *options)

    assert f"{MACHINES_CRD} now converted by Keelhook (dry run)" in planned
    assert planned[-1] == "MutatingWebhookConfiguration keelhook created (dry run)"
    assert (unanswered.returncode, untrusted.returncode) == (2, 2)
    assert unanswered.stderr == (
        f"keelhook: no answer from {dead} within 0.2 s, so no webhook or CRD was changed:"
        f' Post "{dead}/validate": dial tcp {dead.removeprefix("https://")}:'
        " connect: connection refused\n"
        f"To go on, start `keelhook serve --cert-dir {webhook.cert_dir}` where the URL leads,"
        " then run this again.\n"
    )
    assert f"cannot read {tmp_path}/ca.crt: No such file or directory" in untrusted.stderr
    assert registration_names(api) == []
    assert api.request("GET", MACHINES) == before


def test_an_old_capm3_is_registered_for_v1beta1_and_keeps_its_crds(
    api, cli, stage, server, namespace
):
    stage.install_crds(old_crds())
    before = api.request("GET", MACHINES)

    assert f"{MACHINES_CRD} left alone: it has only v1beta1" in cli.install(server, "--conversion")

    stray = machine(namespace, "m", "v1beta1", data_from="other")
    assert refusal_of(api.create, stray).code == 422
    assert api.request("GET", MACHINES) == before
    assert cli.problems() == []


def test_the_status_mutator_is_registered_only_where_the_crd_has_its_field(api, cli, stage, server):
    stage.install_crds(without_status_field(machine_crds()))
    cli.install(server)
    assert status_webhooks(api) == ["mutate-old-clients.keelhook.io"]
    assert cli.problems() == []

    stage.install_crds(machine_crds())
    assert cli.problems()[0][0].endswith("as these CRDs need: Metal3Machine")
    cli.install(server)

    assert "mutate-optional-new-clients.keelhook.io" in status_webhooks(api)


def test_the_records_that_the_first_release_wrote_still_open(api, cli, webhook):
    cli.install(webhook, "--conversion")
    extra = (
        '{"group":"acme.test","kind":"Box","plural":"boxes","versions":["v1"],"namespaced":true}'
    )
    install = '{"version":1,"conversion":true,"extraKinds":[' + extra + "]}"
    converter = (
        '{"version":1,"conversion":{"strategy":"Webhook","webhook":{"clientConfig":{"service":'
        '{"namespace":"capm3-system","name":"capm3-webhook-service","path":"/convert","port":443}},'
        '"conversionReviewVersions":["v1"]}},"injectCaFrom":"capm3-system/capm3-serving-cert",'
        '"keelhook":{"url":"' + webhook.url + '/convert"}}'
    )
    for path, record in {
        VALIDATING: {"keelhook.io/install": install},
        MACHINES: {RECORD: converter},
    }.items():
        api.request("PATCH", path, {"metadata": {"annotations": record}}, content_type=MERGE)

    cli.install(webhook)
    migrated = json.loads(annotations(api, VALIDATING)["keelhook.io/install"])
    assert migrated.items() >= (json.loads(install) | {"version": 2, "mode": "enforce"}).items()
    assert annotations(api, MACHINES)[RECORD] == converter
    cli.succeed("uninstall", "--yes")

    assert api.request("GET", MACHINES)["spec"]["conversion"] == json.loads(converter)["conversion"]
    assert annotations(api, MACHINES)[INJECT] == "capm3-system/capm3-serving-cert"


def test_a_crd_with_an_unknown_version_is_left_alone(api, cli, stage, server):
    crds = machine_crds()
    for crd in crds:
        versions = crd["spec"]["versions"]
        versions.append(versions[0] | {"name": "v1beta3", "storage": False})
    stage.install_crds(crds)

    printed = cli.install(server, "--conversion")

    assert f"{MACHINES_CRD} left alone: Keelhook cannot convert v1beta3" in printed
    assert api.request("GET", MACHINES)["spec"]["conversion"] == {"strategy": "None"}


def test_extra_kinds_are_registered_and_outlast_an_install_without_config(
    api, cli, server, tmp_path
):
    extra = {"group": "acme.example", "kind": "Box", "plural": "boxes", "versions": ["v1"]}
    config = tmp_path / "config.yaml"
    config.write_text(json.dumps({"apiVersion": "keelhook.io/v1", "extraKinds": [extra]}))

    cli.install(server, f"--config={config}")
    cli.install(server)

    rules = api.request("GET", VALIDATING)["webhooks"][0]["rules"]
    assert [rule["resources"] for rule in rules if rule["apiGroups"] == ["acme.example"]] == [
        ["boxes"]
    ]


def test_uninstall_with_the_server_dead_restores_each_crd_exactly(api, cli, stage):
    stage.install_crds(machine_crds())
    webhook = stage.serve()
    for path in (MACHINES, TEMPLATES):
        give_to_other_converter(api, path, nowhere())
    before = [as_found(api, path) for path in (MACHINES, TEMPLATES)]
    cli.install(webhook, "--conversion")
    webhook.kill()

    cli.succeed("uninstall", "--dry-run")
    assert converter_url(api) == f"{webhook.url}/convert"
    assert exists(api, VALIDATING)

    cli.succeed("uninstall")
    assert [as_found(api, path) for path in (MACHINES, TEMPLATES)] == before
    assert registration_names(api) == []
    assert cli.succeed("uninstall") == ["Keelhook is not installed."]


@pytest.mark.parametrize("injected", [True, False], ids=["cert-manager", "own caBundle"])
def test_the_runbooks_first_entry_works_as_printed(control_plane, api, cli, webhook, injected):
    give_to_other_converter(api, MACHINES, nowhere())
    if not injected:
        set_injector(api, None)
    before = as_found(api, MACHINES)
    cli.install(webhook, "--conversion")
    set_injector(api, "keelhook-system/keelhook")  # As --cert-manager does.

    run_first_entry(control_plane)

    after = as_found(api, MACHINES)
    del after["metadata"]["annotations"][RECORD]
    assert after == before
    assert api.request("GET", TEMPLATES)["spec"]["conversion"]["strategy"] == "Webhook"
    assert registration_names(api) == []


def test_uninstall_asks_before_it_leaves_a_crd_with_no_converter(api, cli, webhook):
    give_to_other_converter(api, TEMPLATES, nowhere())
    before = as_found(api, MACHINES)
    cli.install(webhook, "--conversion")

    refused = cli("uninstall")

    assert refused.returncode == 2
    assert refused.stderr.startswith(
        "These kinds had no converter before Keelhook, and will have none: Metal3Machine.\n"
    )
    assert refused.stderr.endswith("keelhook: nothing was changed; add --yes to accept that loss\n")
    assert cli.problems() == []
    cli.succeed("uninstall", "--yes")
    assert as_found(api, MACHINES) == before


def test_the_converter_of_an_upgraded_capm3_is_the_one_that_stays(api, cli, webhook):
    for path in (MACHINES, TEMPLATES):
        give_to_other_converter(api, path, nowhere())
    cli.install(webhook, "--conversion")
    upgraded = nowhere() + "/upgraded"
    give_to_other_converter(api, MACHINES, upgraded)
    cli.install(webhook, "--conversion")
    give_to_other_converter(api, TEMPLATES, upgraded)

    cli.succeed("uninstall")

    for path in (MACHINES, TEMPLATES):
        assert api.request("GET", path)["spec"]["conversion"] == other_converter(upgraded)
        assert RECORD not in annotations(api, path)
        assert INJECT in annotations(api, path)


@pytest.mark.parametrize("installs_again", [False, True])
@pytest.mark.parametrize("left", [None, "keelhook-system/keelhook"])
def test_a_converter_put_back_by_hand_gets_its_annotation_too(
    api, cli, webhook, installs_again, left
):
    give_to_other_converter(api, MACHINES, nowhere())
    before = as_found(api, MACHINES)
    cli.install(webhook, "--conversion")
    by_hand = [{"op": "add", "path": "/spec/conversion", "value": before["spec"]["conversion"]}]
    api.request("PATCH", MACHINES, by_hand, content_type=JSON_PATCH)
    set_injector(api, left)
    if installs_again:
        cli.install(webhook, "--conversion")

    cli.succeed("uninstall", "--yes")

    assert as_found(api, MACHINES) == before


def test_uninstall_does_all_that_it_can_and_names_the_rest(api, cli, webhook):
    before = as_found(api, TEMPLATES)
    cli.install(webhook, "--conversion")
    newer = {"metadata": {"annotations": {RECORD: '{"version": 2}'}}}
    api.request("PATCH", MACHINES, newer, content_type=MERGE)

    done = cli("uninstall", "--yes")

    assert done.returncode == 2
    assert done.stderr.endswith(
        "keelhook: all else is done, but not this:\n"
        f"- Metal3Machine was not handed back: the annotation {RECORD} on {MACHINES_CRD} is damaged"
        " or from a newer Keelhook; use that version, or remove the annotation\n"
        "Mend it, and run this again.\n"
    )
    assert "Keelhook was left running, since a CRD may still need it" in done.stdout
    assert as_found(api, TEMPLATES) == before
    assert registration_names(api) == []


@pytest.mark.parametrize("by_runbook", [False, True], ids=["uninstall", "runbook"])
def test_a_converter_whose_ca_bundle_is_a_placeholder(
    control_plane, api, cli, stage, server, by_runbook
):
    crds, theirs = machine_crds(), other_converter(nowhere())
    (crd,) = (each for each in crds if each["spec"]["names"]["kind"] == "Metal3Machine")
    crd["spec"]["conversion"] = copy.deepcopy(theirs)
    crd["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"] = "Cg=="
    Client(stage.kubeconfig).apply(MACHINES, crd)
    cli.install(server)
    ((message, _),) = cli.problems()
    assert message.endswith(", but its caBundle holds no certificate")
    cli.install(server, "--conversion")

    if by_runbook:
        run_first_entry(control_plane)
    else:
        cli.succeed("uninstall")

    assert api.request("GET", MACHINES)["spec"]["conversion"] == theirs
    assert registration_names(api) == []


def test_either_command_finishes_after_an_interruption_at_any_write(api, cli, webhook, monkeypatch):
    give_to_other_converter(api, MACHINES, nowhere())
    before = [as_found(api, path) for path in (MACHINES, TEMPLATES)]
    install = ["install", f"--url={webhook.url}", f"--cert-dir={webhook.cert_dir}", "--conversion"]

    def interrupted(count, *command):
        with monkeypatch.context() as patch:
            interrupt_at(patch, count)
            status = cli(*command).returncode
        cli.succeed(*command)
        return status != 0

    for count in itertools.count(1):
        stopped = interrupted(count, *install)
        assert converter_url(api) == f"{webhook.url}/convert"
        assert registration_names(api) == ["keelhook", "keelhook"]
        stopped |= interrupted(count, "uninstall", "--yes")
        assert [as_found(api, path) for path in (MACHINES, TEMPLATES)] == before
        assert registration_names(api) == []
        if not stopped:
            break
    assert count > 6
