"""Earlier releases of Keelhook, as the repository's history holds them."""

import subprocess
import sys

import pytest

from tests.support.shared import ROOT


def released_python(commit, folder):
    """The command for a Python that imports that release, which is unpacked into `folder`."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout lacks commit {commit}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return ["env", f"PYTHONPATH={folder / '.mypy'}", sys.executable]
