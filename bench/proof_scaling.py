"""`keelhook convert --write` on many Kustomize sites, against building each of them twice."""

import os
import subprocess
import sys
import time
from pathlib import Path

from bench.migration_scaling import EXAMPLE, write_sites
from keelhook.objects.errors import UserError
from keelhook.tools.kustomize.runner import find_program
from keelhook.tools.sandbox.binaries import find_programs

SITES, MOST_RATIO = 1_000, 1.5


def run(scratch: Path, sites: int = SITES) -> None:
    _kustomize_first()
    folder = scratch / "sites"
    write_sites(folder, EXAMPLE.read_text(), range(sites))

    before = _build_each(folder)
    start = time.perf_counter()
    command = [sys.executable, "-m", "keelhook.tools", "convert", "--to=v1beta2", "--write", "."]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    # The base is a build too.
    if done.returncode or f"proved {sites + 1:,} builds" not in done.stderr.splitlines():
        raise UserError(f"convert did not prove every site: {done.stderr[-500:]}")
    twice = before + _build_each(folder)

    missed = "  MISSED" if seconds > MOST_RATIO * twice else ""
    print(f"\n{sites:,} Kustomize sites, on {os.cpu_count()} cores")
    print(f"  built twice, one after another {twice:7.1f} s")
    print(f"  converted, proved and written  {seconds:7.1f} s")
    print(f"  {seconds / twice:.2f} times; the aim is {MOST_RATIO} or less{missed}")


def _kustomize_first() -> None:
    """Puts it on PATH, from conda-forge if need be, so that kubectl is not used in its place."""
    program = find_programs(["kustomize"], ["kustomize>=5"], "kustomize")["kustomize"]
    os.environ["PATH"] = f"{program.parent}{os.pathsep}{os.environ['PATH']}"


def _build_each(folder: Path) -> float:
    command, start = find_program() or [], time.perf_counter()
    for site in folder.glob("site-*"):
        subprocess.run([*command, str(site)], capture_output=True, check=True)
    return time.perf_counter() - start
