"""The last release, from the repository's history, on this Python and these libraries."""

import subprocess
import sys
from pathlib import Path

from bench.workload import ROOT
from keelhook.objects.errors import UserError

NAME, COMMIT = "0.1.0", "e5cf6a0"


def command(folder: Path) -> list[str]:
    """Its `keelhook`, unpacked into a new folder."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", COMMIT], capture_output=True)
    if archive.returncode:
        raise UserError(f"this checkout lacks commit {COMMIT}, to compare with; fetch its history")
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    main = "from keelhook.app.cli import main; main()"
    return ["env", f"PYTHONPATH={folder / '.mypy'}", sys.executable, "-c", main]
