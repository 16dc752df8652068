"""Debian's cloud-init, unpacked into a cache and never installed, since it brings boot services."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

#: Debian 12's. Other releases drop other things, so the tests would need to know which one runs.
_RELEASE = "22.4"
_MODULES = "usr/lib/python3/dist-packages"
_CONVERTER = Path(__file__).with_name("cloud_init_converter.py")


def convert(hosts):
    """For each host's `network_data` and `cards`: what the converter and each renderer make."""
    done = subprocess.run(
        # -P keeps this folder, whose modules could shadow cloud-init's imports, off the path.
        [sys.executable, "-P", _CONVERTER],
        input=json.dumps(hosts),
        env=os.environ | {"PYTHONPATH": str(_unpacked() / _MODULES)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _unpacked():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "keelhook"
    folder = cache / f"cloud-init-{_RELEASE}"
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            try:
                _download(Path(scratch)).rename(folder)
            except (OSError, subprocess.CalledProcessError) as error:
                # Another test process may have been first.
                if not folder.is_dir():
                    why = (
                        f"cannot get cloud-init {_RELEASE}: {error} {getattr(error, 'stderr', '')}"
                    )
                    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
    return folder


def _download(scratch):
    """With package lists of its own, which needs no root and leaves the machine's alone."""

    def run(*command):
        subprocess.run(command, cwd=scratch, check=True, capture_output=True, text=True)

    (scratch / "lists" / "partial").mkdir(parents=True)
    apt = ["apt-get", f"-oDir::State::Lists={scratch / 'lists'}", f"-oDir::Cache={scratch}"]
    run(*apt, "update")
    run(*apt, "download", f"cloud-init={_RELEASE}*")
    for package in scratch.glob("cloud-init_*.deb"):
        run("dpkg-deb", "--extract", package, "unpacked")
    return scratch / "unpacked"
