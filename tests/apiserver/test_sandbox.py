"""`keelhook sandbox`, used as the manual says. It starts an API server of its own."""

import os
import re
import signal
import subprocess
from pathlib import Path

import psutil

from keelhook.tools.sandbox.webhook import KEELHOOK
from tests.support.commands import keelhook
from tests.support.shared import ROOT


def test_a_sandbox_denies_converts_and_leaves_nothing(control_plane, tmp_path):
    assets = str(control_plane.programs["etcd"].parent)
    env = {**os.environ, "TMPDIR": str(tmp_path), "KUBEBUILDER_ASSETS": assets}
    with subprocess.Popen(
        [*KEELHOOK, "sandbox"], stdout=subprocess.PIPE, text=True, env=env
    ) as sandbox:
        try:
            kubeconfig = next(
                found[1] for line in sandbox.stdout if (found := re.search("KUBECONFIG=(.*)", line))
            )
            children = psutil.Process(sandbox.pid).children()

            def kubectl(*arguments):
                where = [f"--kubeconfig={kubeconfig}", f"--cache-dir={Path(kubeconfig).parent}/k"]
                command = [control_plane.programs["kubectl"], *where, *arguments]
                return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

            racks = kubectl("apply", "-f", "examples/three-racks")
            denied = kubectl("apply", "-f", "examples/denied.yaml")
            kubectl("apply", "-f", "examples/v1beta1.yaml")
            converted = kubectl("get", "m3mt", "-o", "jsonpath={..image.diskFormat}")
        finally:
            sandbox.send_signal(signal.SIGINT)
        assert sandbox.wait(60) == 0

    assert racks.returncode == 0, racks.stderr
    assert denied.returncode == 1
    assert denied.stderr in (ROOT / "docs/testing.md").read_text()
    assert converted.stdout == "raw"
    assert [child.is_running() for child in children] == [False] * 3
    assert list(tmp_path.iterdir()) == []


def test_without_the_programs_it_says_how_to_get_them(tmp_path):
    done = keelhook("sandbox", env={"PATH": "", "XDG_CACHE_HOME": str(tmp_path)})

    assert done.returncode == 2
    assert done.stderr == (
        "keelhook: cannot find etcd, kube-apiserver, kubectl; install micromamba, mamba or conda "
        "to have them fetched, or put them on PATH, or name their folder in KUBEBUILDER_ASSETS\n"
    )


def test_a_cache_that_cannot_be_made_is_named(tmp_path):
    blocked = tmp_path / "file"
    blocked.touch()
    env = {**os.environ, "XDG_CACHE_HOME": str(blocked), "PATH": "", "KUBEBUILDER_ASSETS": ""}

    done = keelhook("sandbox", env=env)

    assert done.stderr == (
        f"keelhook: cannot keep etcd, kube-apiserver, kubectl in {blocked}/keelhook:"
        " Not a directory; put them on PATH, or name their folder in KUBEBUILDER_ASSETS\n"
    )
