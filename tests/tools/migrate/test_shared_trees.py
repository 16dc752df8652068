"""Each repository of ../shared/trees has the outcome that its expect.yaml gives."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from keelhook.tools.sandbox.webhook import KEELHOOK
from tests.support.kustomize import build
from tests.support.shared import SHARED, needs_shared
from tests.tools.migrate.classes.law import assert_law, convert_all
from tests.tools.migrate.classes.topology import Helm
from tests.tools.migrate.converting import values

pytestmark = [needs_shared, pytest.mark.slow, pytest.mark.usefixtures("kustomize_on_path")]

TREES = sorted(path.parent.name for path in SHARED.glob("trees/*/expect.yaml"))


class Repository:
    def __init__(self, name, folder):
        source = SHARED / "trees" / name
        self.expect = yaml.safe_load((source / "expect.yaml").read_text())
        self.folder = folder
        for path in source.rglob("*"):
            if path.is_file() and path.name != "expect.yaml":
                copy = folder / path.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(path.read_bytes())
        for link, target in self.expect.get("links", {}).items():
            (folder / link).symlink_to(target)
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        for closed in self.expect.get("read_only", ()):
            (folder / closed).chmod(0o555)

    def files(self):
        paths = (path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file())
        return {path: (self.folder / path).read_bytes() for path in paths}

    def convert(self, mode):
        """The exit status, and all that is printed."""
        arguments = ["--to=v1beta2", mode, *["--all"] * self.expect.get("all", True)]
        command = [*KEELHOOK, "convert", *arguments, *self.expect.get("run", ".")]
        if "read_only" in self.expect and os.geteuid() == 0:
            if not shutil.which("setpriv"):
                pytest.skip("needs setpriv, since root may write anywhere")
            command[:0] = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=120)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("name", TREES)
def test_tree(name, tmp_path):
    old, new = Repository(name, tmp_path / "old"), Repository(name, tmp_path / "new")
    expect, before = new.expect, new.files()
    diff = new.convert("--diff")[1] if "never_says" in expect else ""

    status, printed = new.convert("--write")

    after = new.files()
    for text in expect.get("always_says", ()):
        assert text in printed
    for text in expect.get("never_says", ()):
        assert text not in diff + printed
    for file in map(Path, expect.get("unchanged", ())):
        assert after[file] == before[file]
    assert expect["outcome"] in ("either", "held" if status else "converts"), printed
    if status:
        assert status in (1, 2)
        assert after == before
        assert [text for text in expect.get("says", ()) if text not in printed] == [], printed
    else:
        for what in expect.get("builds", ()):
            assert_same_build(what, old.folder, new.folder, tmp_path)
        assert new.convert("--write")[0] == 0
        assert new.files() == after


def assert_same_build(what, old, new, scratch):
    if isinstance(what, str) or "path" in what:
        before, after = (built(what, folder) for folder in (old, new))
    elif "ClusterClass" in (old / what["file"]).read_text():
        assert_same_templates(
            *((folder / what["file"]).read_text() for folder in (old, new)), scratch
        )
        return
    else:
        before, after = (generated(folder / what["file"]) for folder in (old, new))
    assert values(after) == values(convert_all(before)[0])


def built(what, folder):
    if isinstance(what, str):
        return build(folder / what)
    [obj] = values((folder / what["file"]).read_text())
    patches = obj["spec"].get("patches") or obj["spec"]["source"]["kustomize"]["patches"]
    wrapper = folder.with_name(f"{folder.name}-wrapper")
    wrapper.mkdir()
    settings = {"resources": [f"../{folder.name}/{what['path']}"], "patches": patches}
    (wrapper / "kustomization.yaml").write_text(yaml.safe_dump(settings))
    return build(wrapper)


def generated(file):
    """The objects that a Kyverno policy makes."""
    [policy] = values(file.read_text())
    rules = [rule["generate"] for rule in policy["spec"]["rules"]]
    return yaml.safe_dump_all(
        {"apiVersion": rule["apiVersion"], "kind": rule["kind"], **rule["data"]} for rule in rules
    )


def assert_same_templates(before, after, scratch):
    """As the class's patches leave them, for the variables that each side gives its Clusters."""
    (scratch / "chart").mkdir()
    helm = Helm(scratch / "chart")
    assert variables(before) == variables(after)
    assert_law(helm, before, after, variables(before))


def variables(text):
    clusters = [obj for obj in values(text) if obj["kind"] == "Cluster"]
    return [
        {each["name"]: each["value"] for each in cluster["spec"]["topology"]["variables"]}
        for cluster in clusters
    ]
