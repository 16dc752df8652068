"""`install --observe` and `--namespace-selector`."""

import pytest

from keelhook.app.registrations.filling import VERSION
from tests.apiserver.installs import (
    MUTATING,
    VALIDATING,
    Cli,
    machine,
    machine_crds,
    nowhere,
    refusal_of,
)


@pytest.fixture(scope="module", autouse=True)
def crds(stage):
    stage.install_crds(machine_crds())


@pytest.fixture
def cli(stage, capsys):
    cli = Cli(stage.kubeconfig, capsys)
    yield cli
    cli.succeed("uninstall", "--yes")


def test_observing_warns_until_told_to_enforce(api, cli, server, namespace):
    stray = machine(namespace, "stray", data_from="other")
    cli.install(server)

    cli.install(server, "--observe")
    again = cli.install(server)

    assert again[-1] == "It only observes. To start denying, install again with --enforce."
    assert "webhooks" not in api.request("GET", MUTATING)
    assert api.create(stray, dryRun="All")["spec"] == stray["spec"]
    assert any('"other"' in warning for warning in api.warnings)
    status = cli.succeed("status")
    assert "ok       observing in all namespaces: rules warn, and no write is refused" in status
    assert [line for line in status if line.startswith("warning")] == [
        f"warning  `install` {VERSION} wrote the webhooks, and no server keeps them true"
    ]

    cli.install(server, "--enforce")

    assert refusal_of(api.create, stray).code == 422
    assert cli.problems() == []


def test_an_observer_that_is_down_blocks_nothing_and_status_says_so(api, cli, stage, namespace):
    webhook = stage.serve()
    cli.install(webhook, "--observe")

    webhook.kill()

    api.create(machine(namespace, "stray", data_from="other"))
    assert cli.problems() == [
        (
            "ValidatingWebhookConfiguration keelhook does not answer: the call failed open;"
            " the API server's log has the cause",
            "see the log of `keelhook serve`",
        )
    ]


def test_a_trial_that_gets_no_answer_says_to_repeat_its_options(cli, server):
    where = [f"--url={nowhere()}", f"--cert-dir={server.cert_dir}"]

    done = cli("install", *where, "--observe", "--timeout=0")

    assert done.stderr.endswith("then run this again with the same options.\n")


def test_a_converter_can_go_back_to_observing(api, cli, server, namespace):
    cli.install(server, "--conversion")

    printed = cli.install(server, "--observe")

    assert "It converts all the same, and conversion fails while Keelhook is down." in printed
    api.create(machine(namespace, "stray", "v1beta1", data_from="other"))
    assert "ok       Metal3Machine is converted by Keelhook" in cli.succeed("status")


def test_the_mode_and_the_selector_outlast_the_configurations_but_no_uninstall(api, cli, server):
    cli.install(server, "--observe", "--namespace-selector=team=edge")
    for path in (VALIDATING, MUTATING):
        api.request("DELETE", path)

    cli.install(server)
    assert "observing in the namespaces with team=edge" in cli("status").stdout

    cli.succeed("uninstall")
    cli.install(server)
    assert "enforcing in all namespaces" in cli("status").stdout


def test_conversion_that_was_given_up_is_not_remembered(api, cli, server):
    cli.install(server, "--observe", "--conversion")
    cli.succeed("uninstall", "--conversion", "--yes")
    for path in (VALIDATING, MUTATING):
        api.request("DELETE", path)

    cli.install(server)

    assert cli.problems() == []


def test_a_selector_limits_the_install_until_it_is_emptied(api, cli, server, namespace):
    inside, outside = (machine(home, "m", data_from="other") for home in (namespace, "default"))
    selector = f"kubernetes.io/metadata.name in ({namespace},absent),!exempt"

    cli.install(server, f"--namespace-selector={selector}")
    cli.install(server)

    assert refusal_of(api.create, inside).code == 422
    api.create(outside, dryRun="All")
    status = cli.succeed("status")
    assert f"ok       enforcing in the namespaces with {selector}" in status
    assert [line for line in status if "narrowed" in line] == []

    cli.install(server, "--namespace-selector=")

    assert refusal_of(api.create, outside).code == 422
