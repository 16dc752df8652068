"""`keelhook convert --write` on many Kustomize sites, against building each of them twice."""

import os
import subprocess
import sys
import time
from pathlib import Path

from bench.migration_scaling import EXAMPLE, kustomize_first, write_sites
from keelhook.objects.errors import UserError
from keelhook.tools.kustomize.runner import find_program

SITES, MOST_RATIO = 1_000, 1.5


def run(scratch: Path, sites: int = SITES) -> None:
    kustomize_first()
    folder = scratch / "sites"
    write_sites(folder, EXAMPLE.read_text(), range(sites))

    before = _build_each(folder)
    start = time.perf_counter()
    command = [sys.executable, "-m", "keelhook.tools", "convert", "--to=v1beta2", "--write", "."]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    # The base is a build too.
    if done.returncode or not done.stderr.endswith(f"proved {sites + 1:,} builds\n"):
        raise UserError(f"convert did not prove every site: {done.stderr[-500:]}")
    twice = before + _build_each(folder)

    missed = "  MISSED" if seconds > MOST_RATIO * twice else ""
    print(f"\n{sites:,} Kustomize sites, on {os.cpu_count()} cores")
    print(f"  built twice, one after another {twice:7.1f} s")
    print(f"  converted, proved and written  {seconds:7.1f} s")
    print(f"  {seconds / twice:.2f} times; the aim is {MOST_RATIO} or less{missed}")


def _build_each(folder: Path) -> float:
    command, start = find_program() or [], time.perf_counter()
    for site in folder.glob("site-*"):
        subprocess.run([*command, str(site)], capture_output=True, check=True)
    return time.perf_counter() - start
