"""The real `kustomize`, for the commands that look for it on PATH."""

import os
import subprocess

import pytest

from tests.manifests.programs import program
from tests.tools.migrate.converting import block


@pytest.fixture
def kustomize_on_path(monkeypatch):
    monkeypatch.setenv("PATH", str(program("kustomize").parent), prepend=os.pathsep)


def build(folder):
    """What `kustomize` prints, with none of Keelhook's code in between."""
    command = [program("kustomize"), "build", "--load-restrictor=LoadRestrictionsNone", folder]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(block(text))
