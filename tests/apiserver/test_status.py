"""`keelhook status` names each problem, and its remedy works."""

import base64
import sys
from datetime import UTC, datetime, timedelta

import pytest

from keelhook.app.cluster.client import Client
from keelhook.app.registrations.filling import VERSION
from keelhook.certs.issue import issue_authority
from keelhook.certs.keyring import pem
from keelhook.conversion import built_in_registry
from keelhook.manifests.records import FillRecord
from keelhook.tools.install.diagnosis import Level
from keelhook.tools.install.health import examine
from keelhook.webhooks.catalog import BUILT_IN
from tests.apiserver.installs import (
    INJECT,
    JSON_PATCH,
    MACHINES,
    MERGE,
    MUTATING,
    VALIDATING,
    Cli,
    give_to_other_converter,
    machine,
    machine_crds,
    nowhere,
    old_crds,
    other_converter,
)
from tests.support.api import eventually

OTHER_CA = base64.b64encode(pem([issue_authority(datetime.now(UTC)).certificate])).decode()
CONVERTER = "/spec/conversion/webhook/clientConfig"
ELSEWHERE = nowhere()
FAILS_ON_POISON = """
from keelhook.tools.cli import main
from keelhook.conversion import Table
convert = Table.convert
def faulty(self, obj, *arguments, **options):
    if obj["metadata"].get("name") == "poison":
        raise ValueError("cannot convert it")
    return convert(self, obj, *arguments, **options)
Table.convert = faulty
main()
"""


@pytest.fixture
def cli(stage, capsys):
    return Cli(stage.kubeconfig, capsys)


@pytest.fixture
def installed(stage, cli, server):
    stage.install_crds(machine_crds())
    cli.install(server, "--conversion")
    return server


def test_without_an_install(stage, cli):
    stage.reset()

    assert cli.problems() == [("Keelhook is not registered", "run `keelhook install`")]


def test_a_capm3_that_comes_or_is_upgraded_after_the_install(stage, cli, server):
    stage.reset()
    cli.install(server, "--conversion")
    assert cli.problems() == []
    unregistered = (
        "the webhooks are not registered as these CRDs need: Metal3Machine, Metal3MachineTemplate",
        f"run `keelhook install --url {server.url} --cert-dir DIR`",
    )

    stage.install_crds(old_crds())
    assert cli.problems() == [unregistered]
    cli.install(server)
    assert cli.problems() == []

    stage.install_crds(machine_crds())
    assert cli.problems()[0] == unregistered
    cli.install(server, "--conversion")
    assert cli.problems() == []


def test_a_healthy_install(cli, installed):
    today = datetime.now(UTC)

    assert [line.partition(" on ")[0] for line in cli.succeed("status")] == [
        f"warning  `install` {VERSION} wrote the webhooks, and no server keeps them true",
        "         fix: give `keelhook serve` a --kubeconfig that may patch them",
        f"ok       ValidatingWebhookConfiguration keelhook answers at {installed.url}",
        f"ok       MutatingWebhookConfiguration keelhook answers at {installed.url}",
        "ok       enforcing in all namespaces",
        "ok       the certificate expires",
        "ok       the CA expires",
        "ok       Metal3Machine is converted by Keelhook",
        "ok       Metal3MachineTemplate is converted by Keelhook",
        "warning  `clusterctl upgrade` fails half-way",
        "         fix: run `keelhook uninstall --conversion` before it",
    ]
    later = examine(
        Client(cli.kubeconfig), today + timedelta(days=80), BUILT_IN, built_in_registry()
    )
    (problem,) = (finding.message for finding in later if finding.level is Level.PROBLEM)
    assert problem.startswith("the certificate expires on ")
    assert problem.endswith(", in 9 days")


@pytest.mark.parametrize(
    ("path", "pointer", "value", "expected"),
    [
        pytest.param(
            MUTATING,
            "/webhooks/0/clientConfig/caBundle",
            OTHER_CA,
            "MutatingWebhookConfiguration keelhook has a stale caBundle",
            id="stale caBundle in one webhook",
        ),
        pytest.param(
            VALIDATING,
            "/webhooks/0/clientConfig/url",
            ELSEWHERE,
            "ValidatingWebhookConfiguration keelhook: validate.keelhook.io points away from {url}",
            id="one webhook points elsewhere",
        ),
        pytest.param(
            VALIDATING,
            "/webhooks/0/rules",
            [],
            "the webhooks are not registered as these CRDs need:"
            " Metal3Machine, Metal3MachineTemplate",
            id="rules removed",
        ),
        *(
            pytest.param(
                VALIDATING,
                f"/webhooks/{index}/{key}",
                value,
                f"ValidatingWebhookConfiguration keelhook: the {key} of {name}.keelhook.io"
                " was changed",
                id=f"{key} of {name}",
            )
            for index, name, key, value in [
                (0, "validate", "matchConditions", []),
                (0, "validate", "matchPolicy", "Exact"),
                (0, "validate", "failurePolicy", "Ignore"),
                (-1, "probe", "failurePolicy", "Ignore"),
            ]
        ),
        pytest.param(
            MUTATING,
            "/webhooks",
            [],
            "MutatingWebhookConfiguration keelhook guards nothing: no replica has filled it in",
            id="webhooks removed",
        ),
        pytest.param(
            MACHINES,
            f"{CONVERTER}/caBundle",
            OTHER_CA,
            "Metal3Machine is converted by Keelhook, but its caBundle is stale",
            id="stale caBundle in a CRD",
        ),
        pytest.param(
            MACHINES,
            f"/metadata/annotations/{INJECT.replace('/', '~1')}",
            "capm3-system/capm3-serving-cert",
            f"Metal3Machine is converted by Keelhook, but its {INJECT} would bring in"
            " another CA, or none",
            id="cert-manager is asked for another CA",
        ),
        pytest.param(
            MACHINES,
            "/spec/conversion",
            other_converter(ELSEWHERE),
            f"Metal3Machine is converted by {ELSEWHERE}, not by Keelhook;"
            " it was upgraded or added since the install",
            id="clusterctl upgrade took the converter back",
        ),
    ],
)
def test_a_problem_and_its_remedy(api, cli, installed, path, pointer, value, expected):
    last = len(api.request("GET", VALIDATING)["webhooks"]) - 1
    patch = [{"op": "add", "path": pointer.replace("/-1/", f"/{last}/"), "value": value}]
    api.request("PATCH", path, patch, content_type=JSON_PATCH)

    message, remedy = cli.problems()[0]

    assert message == expected.format(url=installed.url)
    assert remedy.startswith("run `keelhook install ")
    cli.succeed(*remedy.split("`")[1].replace("DIR", str(installed.cert_dir)).split()[1:])
    assert cli.problems() == []


def test_one_stored_object_that_fails_a_list_is_a_problem(api, cli, stage, namespace, monkeypatch):
    stage.reset()
    stage.install_crds(machine_crds())
    poison = api.create(machine(namespace, "poison"))
    with monkeypatch.context() as patch:
        command = (sys.executable, "-c", FAILS_ON_POISON)
        patch.setattr("keelhook.tools.sandbox.webhook.KEELHOOK", command)
        cli.install(stage.serve(), "--conversion")

    ((message, _),) = eventually(cli.problems)

    assert message.startswith("Metal3Machine is converted by Keelhook, but listing it in v1beta1 ")
    api.delete(poison)
    eventually(lambda: cli.problems() == [])


def test_a_missing_registration(api, cli, installed):
    api.request("DELETE", MUTATING)

    assert [message for message, _ in cli.problems()] == [
        "MutatingWebhookConfiguration keelhook is missing"
    ]


def test_a_namespace_selector_that_a_platform_adds_only_warns(api, cli, installed):
    selector = {"matchExpressions": [{"key": "control-plane", "operator": "DoesNotExist"}]}
    patch = [{"op": "add", "path": "/webhooks/0/namespaceSelector", "value": selector}]
    api.request("PATCH", VALIDATING, patch, content_type=JSON_PATCH)

    assert (
        "warning  ValidatingWebhookConfiguration keelhook: another manager has narrowed"
        " validate.keelhook.io to namespaces with !control-plane"
    ) in cli.succeed("status")

    patch[0]["path"] = "/webhooks/0/objectSelector"
    api.request("PATCH", VALIDATING, patch, content_type=JSON_PATCH)
    assert cli.problems()[0][0].endswith("validate.keelhook.io to objects with !control-plane")
    api.request("DELETE", VALIDATING)


def test_a_server_of_another_version(api, cli, installed):
    filled = FillRecord.on(api.request("GET", VALIDATING))
    other = filled.model_copy(update={"keelhook": "0.9.0", "by_install": None})
    api.request("PATCH", VALIDATING, other.put_on({"metadata": {}}), content_type=MERGE)

    assert cli.problems() == [
        (
            f"Keelhook 0.9.0 runs, but this command is {VERSION}",
            f"upgrade it to {VERSION}, or use the command line of its own version",
        )
    ]
    api.request("DELETE", VALIDATING)


def test_anothers_converter_that_does_not_answer(api, cli, stage, server):
    stage.reset()
    stage.install_crds(machine_crds())
    give_to_other_converter(api, MACHINES, ELSEWHERE)
    cli.install(server)

    ((message, _),) = eventually(cli.problems)

    assert message.startswith(f"Metal3Machine is converted by {ELSEWHERE}, but conversion fails: ")


def test_conversion_that_may_not_be_tried_is_not_called_ok(
    control_plane, api, installed, namespace, tmp_path, capsys
):
    for command in (
        f"create serviceaccount reader --namespace={namespace}",
        f"create clusterrole {namespace} --verb=get,create --resource=configmaps,"
        "crds,validatingwebhookconfigurations,mutatingwebhookconfigurations",
        f"create clusterrolebinding {namespace} --clusterrole={namespace}"
        f" --serviceaccount={namespace}:reader",
    ):
        assert api.kubectl(*command.split()).returncode == 0
    token = api.kubectl("create", "token", "reader", f"--namespace={namespace}").stdout.strip()
    reader = Cli(control_plane.write_kubeconfig(tmp_path / "kubeconfig", token), capsys)
    eventually(lambda: reader("status").stdout)

    done = reader("status")

    assert done.returncode == 2
    assert done.stderr.startswith("keelhook: the probe is a dry run of a Metal3Machine, but ")
    assert "converted by Keelhook" not in done.stdout
