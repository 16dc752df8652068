"""Help, shell completion, and kubeconfigs that lead to no server."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from keelhook.app.cluster.client import connect
from keelhook.objects.errors import UserError
from keelhook.tools.cli import COMMANDS, main
from tests.support.kubeconfigs import isolate, write_kubeconfig

COMPLETE = """
source <(keelhook --show-completion)
read -r _ _ _ _ function _ < <(complete -p keelhook)
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
$function keelhook
echo "${COMPREPLY[*]}"
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_short_help(capsys, command):
    with pytest.raises(SystemExit) as ended:
        main([*command, "-h"])

    assert ended.value.code == 0
    assert capsys.readouterr().out.startswith(" ".join(["Usage: keelhook", *command]))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["un"], "uninstall"),
        (["audit", "--all-"], "--all-namespaces"),
        (["status", "--context", ""], "lab"),
        (["status", "--kubeconfig", "other", "--context", ""], "edge"),
    ],
)
def test_completion_in_bash(tmp_path, monkeypatch, words, expected):
    write_kubeconfig(tmp_path / ".kube" / "config", {}, {})
    write_kubeconfig(tmp_path / "other", {}, {}, name="edge")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    command = ["bash", "--norc", "-c", COMPLETE, "bash", "keelhook", *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180)

    assert done.stdout == f"{expected}\n", done.stderr


CONTEXT = "current-context: a\ncontexts: [{name: a, context: {cluster: c, user: u}}]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "which cluster? Found no context in config; give --kubeconfig FILE"),
        ("contexts: [{name: a}]", 'it has no current-context; give --context with "a"'),
        ("contexts: [{name: a}, {name: a}]", 'two contexts are named "a"; keep one'),
        ("kind: Secret", "Invalid enum value 'Secret' - at `$.kind`"),
        (CONTEXT, 'it has no cluster "c"'),
        (CONTEXT + "clusters: [{name: c}]", 'it has no user "u"'),
        (
            CONTEXT + "users: [{name: u}]\nclusters: [{name: c, cluster: {server: 'lab:6443'}}]",
            "its server must be a URL, such as https://HOST:6443",
        ),
    ],
)
def test_a_kubeconfig_that_leads_nowhere(text, message):
    Path("config").write_text(text)

    with pytest.raises(UserError) as refused:
        connect(Path("config"))

    assert str(refused.value).endswith(message)
