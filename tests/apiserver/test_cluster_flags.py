"""How each command chooses its cluster, its namespace and its configuration."""

import json
import subprocess

import pytest

from keelhook.manifests.deployment import CONFIG_KEY
from keelhook.objects.documents.reader import read_documents
from keelhook.tools.cli import main
from keelhook.tools.sandbox.webhook import LocalWebhook
from tests.apiserver.installs import machine_crds
from tests.support.kubeconfigs import isolate, write_kubeconfig
from tests.tools.check.checking import BORROWING

RULE = "metal3-data-template-namespace"
HOME = "flags-home"
RBAC = "rbac.authorization.k8s.io"


def borrowing(**metadata):
    return read_documents(BORROWING.encode())[0].value | {"metadata": {"name": "t", **metadata}}


@pytest.fixture(scope="module", autouse=True)
def filled(stage, api):
    stage.install_crds(machine_crds())
    for name in ("flags-a", "flags-b", HOME):
        api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    for name in ("flags-a", "flags-b"):
        api.create(borrowing(namespace=name))


@pytest.fixture(autouse=True)
def contexts(control_plane, tmp_path, monkeypatch):
    """The current context, "stale", has a wrong token. "lab" works, and "guest" has no rights."""
    isolate(monkeypatch, tmp_path)
    cluster = {"server": control_plane.url, "certificate-authority": str(control_plane.ca_file)}
    admin = {"token": control_plane.token}
    files = [
        write_kubeconfig(tmp_path / "stale", cluster, {"token": "wrong"}, name="stale"),
        write_kubeconfig(tmp_path / "lab", cluster, admin, namespace="flags-b"),
        write_kubeconfig(tmp_path / "guest", cluster, admin | {"as": "guest"}, name="guest"),
    ]
    monkeypatch.setenv("KUBECONFIG", ":".join(map(str, files)))


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([*map(str, arguments)])
        return subprocess.CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    return run


@pytest.mark.parametrize("command", ["install", "uninstall", "status", "audit", "placement"])
def test_the_current_context_is_the_default_and_a_wrong_name_is_refused(run, command):
    current, misspelt = run(command), run(command, "--context=lba")

    assert (current.returncode, misspelt.returncode) == (2, 2)
    assert "does not accept these credentials" in current.stderr
    assert misspelt.stderr.endswith('it has no context "lba"; use "stale", "lab" or "guest"\n')


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_command_that_writes_names_the_context_first(run, control_plane, command):
    done = run("--context", "guest", command)

    first, refusal = done.stderr.splitlines()
    assert first == f'Using context "guest" at {control_plane.url} as guest'
    assert 'User "guest" cannot' in refusal
    assert (done.returncode, done.stdout) == (2, "")


def test_check_reads_a_cluster_only_when_told_and_then_in_the_contexts_namespace(run, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps(borrowing()))

    def namespace(*flags):
        done = run("check", tmp_path / "t.json", "--allow-unchecked", "-ojson", *flags)
        assert done.returncode != 2, done.stderr
        return json.loads(done.stdout)["results"][0].get("namespace")

    assert not namespace()
    assert namespace("--context=lab") == "flags-b"
    assert namespace("--context=lab", "-nflags-a") == "flags-a"


@pytest.mark.parametrize("told", [False, True])
def test_serve_reads_a_cluster_only_when_told(tmp_path, told):
    with LocalWebhook(tmp_path, ["--context=lab"] if told else []) as webhook:
        log = webhook.log.read_text()

    assert ("using context" in log, 'context \\"lab\\"' in log) == (told, told)


@pytest.mark.parametrize(
    ("flags", "denied"), [([], 2), (["-A"], 2), (["-nflags-a"], 1), (["-nflags-a", "-A"], 2)]
)
def test_audit_covers_every_namespace_unless_it_is_given_one(run, flags, denied):
    done = run("audit", "--context=lab", "-ojson", *flags)

    assert json.loads(done.stdout)["summary"]["findings"]["deny"] == denied


def test_placement_takes_all_namespaces(run):
    assert run("placement", "--context=lab", "-nabsent").returncode == 2
    assert run("placement", "--context=lab", "-nabsent", "-A").returncode == 0


@pytest.fixture
def installed(api):
    """The two objects of a deployment that say where it is and how it is configured."""
    binding = {
        "apiVersion": f"{RBAC}/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "keelhook"},
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "keelhook"},
        "subjects": [{"kind": "ServiceAccount", "name": "keelhook", "namespace": HOME}],
    }
    config_map = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "keelhook", "namespace": HOME},
        "data": {CONFIG_KEY: f"apiVersion: keelhook.io/v1\nrules: {{{RULE}: warn}}"},
    }
    yield [api.create(each) for each in (binding, config_map)][1]
    api.delete(binding)
    api.delete(config_map)


def test_audit_judges_by_the_installed_configuration(run, api, installed, tmp_path):
    (tmp_path / "own.yaml").write_text("apiVersion: keelhook.io/v1")

    by_default = run("audit", "--context=lab")
    api.patch(installed, {"data": {CONFIG_KEY: "rules: 3"}})
    broken = run("audit", "--context=lab")
    by_own = run("audit", "--context=lab", "--config", tmp_path / "own.yaml")
    by_guest = run("audit", "--context=guest")

    assert (by_default.returncode, broken.returncode, by_own.returncode) == (0, 2, 1)
    assert by_default.stderr.startswith(f"Judging by the ConfigMap {HOME}/keelhook\n")
    assert broken.stderr.endswith("Correct it, or give --config FILE\n")
    assert "Judging" not in by_own.stderr
    assert by_guest.stderr.startswith("Judging by the defaults, not the installed configuration: ")
