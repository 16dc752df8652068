"""The project as a whole: its layers, its wheel and its demo."""

import ast
import itertools
import json
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest

from tests.support.shared import ROOT

MAY_IMPORT = {
    "conversion": set(),
    "certs": set(),
    "webhooks": {"conversion"},
    "manifests": {"webhooks", "conversion"},
}
FOLDERS = ["app", *MAY_IMPORT]
ONLY_FOR_APP = {"fastapi", "starlette", "uvicorn", "kubernetes"}


def imports_of(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_layers(folder):
    imports = list(imports_of(folder))

    assert {name[1] for name in imports if name[0] == "keelhook"} <= {folder, *MAY_IMPORT[folder]}
    assert {name[0] for name in imports} & ONLY_FOR_APP == set()


def test_the_wheel_holds_all_the_source_under_one_name(tmp_path):
    source = tmp_path / "source"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("*.pyc"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    patterns = [f"{folder}/**/*.py" for folder in FOLDERS] + ["app/**/*.yaml", "webhooks/**/*.yaml"]
    needed = {f"keelhook/{path.relative_to(source)}" for at in patterns for path in source.glob(at)}

    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)

    [wheel] = tmp_path.glob("*.whl")
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert needed - names == set()
    assert {name.split("/")[0] for name in names} == {"keelhook"}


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
