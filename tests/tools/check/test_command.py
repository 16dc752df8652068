import io
import json
import shlex
import sys
from pathlib import Path

import pytest

from keelhook.objects.documents.reader import read_documents
from keelhook.tools.cli import main
from tests.support.commands import keelhook
from tests.support.shared import ROOT
from tests.tools.check.checking import BORROWING, DATA_TEMPLATE, HOST, MAPPED, TEMPLATE


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, kustomize_on_path):
    """Gives the exit status and the output, in a folder of sample files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.delenv("NO_COLOR", raising=False)
    Path("repo").mkdir()
    Path("submodule").mkdir()
    files = {
        "repo/good.yaml": TEMPLATE,
        "repo/values.yaml": "replicas: 2\n",
        "repo/kustomization.yaml": "kind: Kustomization\nresources: [good.yaml]\n",
        "bad.yaml": BORROWING,
        "warned.yaml": "---\n".join([MAPPED, DATA_TEMPLATE, HOST.replace("rack-1", "rack-2")]),
        "tabs.yaml": "a:\n\tb: 1\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)

    def run(arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as exited:
            main(shlex.split(arguments))
        return exited.value.code, capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("repo", 0),
        ("repo --strict", 0),
        ("bad.yaml", 1),
        ("warned.yaml", 0),
        ("warned.yaml --strict", 1),
        ("tabs.yaml bad.yaml", 2),
        ("gone.yaml", 2),
        (". --exclude tabs.yaml --exclude bad.*", 0),
        ("repo/values.yaml", 2),
        ("repo/values.yaml repo/good.yaml", 0),
        ("repo/values.yaml repo/good.yaml --strict", 1),
        ("-", 2),
        ("submodule", 2),
        ("submodule --allow-empty", 0),
        ("submodule repo", 0),
        ("repo --crds repo", 2),
        ("repo --config gone.yaml", 2),
    ],
)
def test_exit_status(run, arguments, status):
    assert run(f"check {arguments}")[0] == status


def test_other_files_are_checked_beside_a_broken_one(run):
    assert run("check tabs.yaml bad.yaml repo/values.yaml")[1].splitlines() == [
        "bad.yaml:15:9: denied: Metal3MachineTemplate edge/workers: "
        'spec.template.spec.dataTemplate.namespace: "core" is another namespace; use "edge" or '
        "leave it out [metal3-data-template-namespace]",
        "   15 |         namespace: core",
        "      |         ^",
        "tabs.yaml:2:1: error: a tab is used for indentation; YAML allows only spaces [unreadable]",
        "    2 | \\tb: 1",
        "      | ^",
        "repo/values.yaml:1:1: warning: holds no manifest: no document has an apiVersion and a "
        "kind [no-manifest]",
        "1 object had no schema, so the API server may still refuse it. Save your cluster's CRDs "
        "with `kubectl get crds -o yaml > crds.yaml`, and add `--crds crds.yaml`.",
        "Checked 1 object: 1 denied, 1 warning, 1 error.",
    ]


def test_standard_input():
    finished = keelhook("check", "-", "--format=json", stdin=BORROWING)

    (result,) = json.loads(finished.stdout)["results"]
    assert (finished.returncode, result["file"], result["allowed"]) == (1, "<stdin>", False)


def test_colour_is_for_a_terminal_that_wants_it(run, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b" not in run("check bad.yaml")[1]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[31m\x1b[1mdenied\x1b[0m" in run("check bad.yaml")[1]
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in run("check bad.yaml")[1]


def test_the_pre_commit_hook_accepts_a_commit_without_manifests(run):
    (hook,) = read_documents((ROOT / ".pre-commit-hooks.yaml").read_bytes())[0].value
    command = hook["entry"].removeprefix("keelhook ")

    assert run(f"{command} repo/values.yaml") == (0, "Checked 0 objects: 0 denied, 0 warnings.\n")
    assert run(f"{command} repo/values.yaml bad.yaml")[0] == 1
