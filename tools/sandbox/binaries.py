"""Find programs, or install them from conda-forge into a cache."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from keelhook.objects.errors import UserError

KUBERNETES_PROGRAMS = ("etcd", "kube-apiserver", "kubectl")
_KUBERNETES_PACKAGES = ("etcd", "kubernetes-server>=1.30", "kubernetes-client")


class ProgramsMissing(UserError):
    pass


def find_kubernetes() -> dict[str, Path]:
    assets = os.environ.get("KUBEBUILDER_ASSETS")
    try:
        return find_programs(KUBERNETES_PROGRAMS, _KUBERNETES_PACKAGES, "kubernetes", first=assets)
    except ProgramsMissing as error:
        raise ProgramsMissing(f"{error}, or name their folder in KUBEBUILDER_ASSETS") from error


def find_programs(
    programs: Sequence[str], packages: Sequence[str], cache_name: str, *, first: str | None = None
) -> dict[str, Path]:
    """Each program from the folder `first`, else from PATH, else from the cache."""
    found = _which(programs, os.pathsep.join(filter(None, [first, os.environ.get("PATH")])))
    if len(found) == len(programs):
        return found
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "keelhook"
    prefix = cache / cache_name
    missing = ", ".join(program for program in programs if program not in found)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        lock = (cache / "lock").open("w")
    except OSError as error:
        raise ProgramsMissing(
            f"cannot keep {missing} in {cache}: {error.strerror}; put them on PATH"
        ) from error
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if len(_which(programs, prefix / "bin")) < len(programs):
            _install(packages, prefix, missing)
    # All from one place, so that their versions agree.
    return {program: prefix / "bin" / program for program in programs}


def _which(programs: Sequence[str], path: str | Path) -> dict[str, Path]:
    places = {program: shutil.which(program, path=path) for program in programs}
    return {program: Path(place) for program, place in places.items() if place}


def _install(packages: Sequence[str], prefix: Path, missing: str) -> None:
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if installer is None:
        raise ProgramsMissing(
            f"cannot find {missing}; install micromamba, mamba or conda to have them fetched, "
            "or put them on PATH"
        )
    print(f"Installing {missing} from conda-forge into {prefix}", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)  # What an interrupted install left.
    channel = ["--override-channels", "--channel", "conda-forge"]
    done = subprocess.run(
        [installer, "create", "--yes", "--quiet", "--prefix", str(prefix), *channel, *packages],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise ProgramsMissing(
            f"{installer} could not install {missing}: {done.stderr.strip()[-500:]}\n"
            "Put them on PATH"
        )
