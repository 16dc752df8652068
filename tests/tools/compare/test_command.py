"""`keelhook compare`: its inputs, its output and its exit status."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from keelhook.tools.cli import main
from keelhook.tools.sandbox.binaries import find_programs
from keelhook.tools.sandbox.webhook import KEELHOOK
from tests.support.shared import SHARED, needs_shared
from tests.tools.migrate.converting import converted

WORKERS = """\
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: workers, namespace: edge}
spec:
  clusterName: edge
  template: {spec: {version: v1.31.4, nodeDrainTimeout: 5m}}
"""
CLASS = """\
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: a}
spec:
  infrastructure:
    ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3ClusterTemplate, name: a}
  patches:
  - name: a
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: Metal3ClusterTemplate
        matchResources: {infrastructureCluster: true}
      jsonPatches: [{op: add, path: /spec/template/spec/cloudProviderEnabled, value: true}]
"""
CHART = SHARED / "trees" / "helm-chart"


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(old, new, *options):
        for name, content in (("old", old), ("new", new)):
            if isinstance(content, str):
                Path(name).write_text(content)
                continue
            Path(name).mkdir()
            for file, text in content.items():
                Path(name, file).parent.mkdir(exist_ok=True)
                Path(name, file).write_text(text)
        with pytest.raises(SystemExit) as ended:
            main(["compare", "old", "new", *options])
        return ended.value.code, *capsys.readouterr()

    return run


def test_a_converted_folder_is_the_same(compare):
    new = {"a.yaml": converted(CLASS)[0], "b.yml": converted(WORKERS)[0]}

    assert compare(f"{WORKERS}---\n{CLASS}", new) == (0, "no difference in 2 objects\n", "")


@pytest.mark.slow
@pytest.mark.usefixtures("kustomize_on_path")
def test_each_overlay_is_built_and_held_to_its_own(compare):
    def tree(**versions):
        patch = "- {op: add, path: /spec/template/spec/version, value: %s}"
        overlay = (
            f"resources: [../base]\npatches: [{{target: {{name: workers}}, patch: '{patch}'}}]"
        )
        files = {f"{site}/kustomization.yaml": overlay % each for site, each in versions.items()}
        return files | {"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": WORKERS}

    status, out, err = compare(tree(a="v1", b="v2", c="v3"), tree(a="v2", b="v1", c="v3"))

    assert (status, err) == (1, "")
    assert [line for line in out.splitlines() if line.endswith("replaces machines")] == [
        f'{site}: MachineDeployment "edge/workers": spec.template.spec.version: replaces machines'
        for site in "ab"
    ]


def test_a_linked_folder_is_followed(capsys, tmp_path):
    for side, text in (("old", WORKERS), ("new", WORKERS.replace("1.4", "2.0"))):
        for folder in (side, f"{side}-site"):
            (tmp_path / folder).mkdir()
        (tmp_path / f"{side}-site" / "a.yaml").write_text(text)
        (tmp_path / side / "site").symlink_to(f"../{side}-site")
        (tmp_path / f"{side}-site" / "back").symlink_to("..")

    with pytest.raises(SystemExit):
        main(["compare", str(tmp_path / "old"), str(tmp_path / "new")])

    assert capsys.readouterr().out.endswith("1 difference (replaces machines: 1)\n")


def test_an_export_is_the_same_as_its_file(compare):
    export = converted(WORKERS)[0].replace("edge}", "edge, uid: a}") + "status: {replicas: 1}\n"

    assert compare(WORKERS, export)[0] == 0


def test_a_class_whose_patch_was_left_behind_differs(compare):
    assert compare(CLASS, CLASS.replace("v1beta1, kind", "v1beta2, kind"))[0] == 1


def test_text(compare):
    status, out, _ = compare(WORKERS, converted(WORKERS.replace("1.4", "2.0"))[0])

    assert status == 1
    assert out.splitlines() == [
        'MachineDeployment "edge/workers": spec.template.spec.version: replaces machines',
        '  old: "v1.31.4"',
        '  new: "v1.32.0"',
        "1 difference (replaces machines: 1)",
    ]


def test_json(compare):
    status, out, _ = compare(WORKERS, WORKERS.replace(", nodeDrainTimeout: 5m", ""), "-o", "json")

    assert status == 1
    assert json.loads(out) == {
        "same": False,
        "differences": [
            {
                "build": "",
                "group": "cluster.x-k8s.io",
                "kind": "MachineDeployment",
                "namespace": "edge",
                "name": "workers",
                "path": "spec.template.spec.deletion",
                "change": "removed",
                "old": {"nodeDrainTimeoutSeconds": 300},
                "consequence": "keeps machines",
            }
        ],
        "warnings": [],
    }


def test_what_the_newest_version_cannot_hold_is_named(compare):
    status, _, err = compare(f"{WORKERS}  revisionHistoryLimit: 5\n", WORKERS)

    assert status == 0
    assert err.startswith(
        'old: warning: MachineDeployment "edge/workers": spec.revisionHistoryLimit is not compared'
    )


@pytest.mark.parametrize("output", ["text", "json"])
@pytest.mark.parametrize(
    "body",
    [
        "kind: Secret, data: {a: hush%s}",
        "kind: Secret, stringdata: {a: hush%s}",
        "kind: Secret, metadata: {annotations: {a: hush%s}}",
        "kind: Object, spec: {manifest: {kind: Secret, data: {a: hush%s}}}",
        'kind: ConfigMap, data: {a: "kind: Secret\\ndata: {a: hush%s}"}',
        "kind: ConfigMap, data: {a: 'curl https://me:hush%s/x@example.com/a'}",
        "kind: ConfigMap, data: {a: 'https://example.com/a?v=1&access_token=hush%s'}",
        "kind: Config, users: [{passwd: hush%s}]",
    ],
)
def test_secrets_are_compared_and_not_shown(compare, body, output):
    old, new = (f"{{apiVersion: v1, {body % n}}}" for n in "12")

    status, out, err = compare(old, new, "-o", output)

    assert (status, "<hidden>" in out, "hush" in out + err) == (1, True, False)


@pytest.mark.parametrize(
    ("side", "message"),
    [
        ("", "new holds no manifest; did what should print it fail?"),
        ({}, "new holds no manifest"),
        ("a: [", "new:1:5: broken YAML"),
        (f"{WORKERS}---\nError: no such chart\n", "new:8: this has no apiVersion and kind"),
        ({"kustomization.yaml": "resources: [https://localhost/a]"}, "new cannot be built: "),
        ({"Chart.yaml": "name: a"}, "compare <(helm template new)"),
    ],
)
def test_a_side_that_cannot_be_read(compare, side, message):
    status, out, err = compare(WORKERS, side)

    assert (status, out) == (2, "")
    assert message in err


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("form", ["right", "argument-dropped", "wrong-parent"])
def test_charts_as_helm_renders_them(form):
    expected = yaml.safe_load((CHART / "compare.yaml").read_text())["forms"][form]
    helm = find_programs(["helm"], ["kubernetes-helm"], "helm")["helm"]
    script = '"${@:3}" compare <("$1" template edge old) - < <("$1" template edge "$2")'
    command = ["bash", "-c", script, "bash", helm, form, *KEELHOOK]

    done = subprocess.run(command, cwd=CHART, capture_output=True, text=True, timeout=180)

    assert done.returncode == bool(expected), done.stderr
    if expected:
        assert '{kind} "{name}": {path}: '.format(**expected) in done.stdout
        assert ("replaces machines" in done.stdout) == expected["replaces"]
