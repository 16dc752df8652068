"""The project as a whole: its wheel and its demo."""

import itertools
import json
import re
import shutil
import signal
import subprocess
import sys
import tomllib
import zipfile

import pytest

from tests.support.shared import ROOT

FOLDERS = ["app", "certs", "conversion", "manifests", "objects", "tools", "webhooks"]


def test_the_wheel_holds_all_the_source_under_one_name(tmp_path):
    source = tmp_path / "source"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("*.pyc"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    patterns = [f"{folder}/**/*.py" for folder in FOLDERS]
    patterns += ["tools/**/*.yaml", "webhooks/**/*.yaml"]
    needed = {f"keelhook/{path.relative_to(source)}" for at in patterns for path in source.glob(at)}

    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)

    [wheel] = tmp_path.glob("*.whl")
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert needed - names == set()
    assert {name.split("/")[0] for name in names} == {"keelhook"}


def test_every_image_that_is_shown_has_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    places = ["README.md", "docs/**/*.md", "examples/*/Dockerfile", "manifests/base/*.yaml"]
    text = "".join(path.read_text() for place in places for path in ROOT.glob(place))

    assert set(re.findall(r"keelhook:(\d+\.\d+\.\d+)", text)) == {version}


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_demos_curl_lines_work_when_pasted(tmp_path):
    command = [sys.executable, ROOT / "examples/demo.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            lines = itertools.islice((line for line in demo.stdout if line.startswith("curl")), 3)
            denial, injection, conversion = (
                json.loads(subprocess.check_output(line, shell=True, cwd=tmp_path))["results"][0]
                for line in lines
            )
        finally:
            demo.send_signal(signal.SIGINT)

    assert denial["allowed"] is False
    assert injection["object"]["spec"]["dataTemplate"]["name"] == "rack-2-network"
    assert conversion["object"]["spec"]["template"]["spec"]["image"]["diskFormat"] == "raw"
    assert demo.returncode == 0
