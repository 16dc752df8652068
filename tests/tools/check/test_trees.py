"""`check` on Kustomize trees, built by the real kustomize."""

import json
from pathlib import Path

import pytest

from keelhook.tools.check.run import CheckOptions, check_paths
from tests.support.kustomize import save
from tests.tools.check.checking import BORROWING, TEMPLATE, command

BASE = {"base/kustomization.yaml": "resources: [workers.yaml]", "base/workers.yaml": TEMPLATE}
HEAD = TEMPLATE.partition("      image:")[0]
CLEANING = f"{HEAD}      automatedCleaningMode: disabled\n"
TO_CORE = f"{HEAD}      dataTemplate:\n        namespace: core\n"
OPERATION = "- op: add\n  path: /spec/template/spec/dataTemplate/namespace\n  value: core\n"
TARGET = "target: {kind: Metal3MachineTemplate}"
ON_BASE = "resources: [../base]\n"


@pytest.fixture
def check(tmp_path, monkeypatch, kustomize_on_path):
    monkeypatch.chdir(tmp_path)

    def check(files, *paths, **options):
        save(tmp_path, files)
        return check_paths([*map(Path, paths or ["."])], CheckOptions(**options))

    return check


def found(report):
    return [
        (f"{entry.place.file}:{entry.place.line}", entry.severity, *entry.builds)
        for _, entry in report.entries()
    ]


@pytest.mark.parametrize("name", ["kustomization.yaml", "kustomization.yml", "Kustomization"])
def test_a_patch_is_no_whole_object(check, name):
    files = {f"a/{name}": f"{ON_BASE}patches: [path: p.yaml]", "a/p.yaml": CLEANING}

    report = check(BASE | files)

    assert (found(report), len(report.results)) == ([], 1)


def test_a_base_is_judged_as_its_overlay_completes_it(check):
    overlay = {"a/kustomization.yaml": f"{ON_BASE}patches: [path: p.yaml]", "a/p.yaml": TEMPLATE}
    files = BASE | {"base/workers.yaml": CLEANING} | overlay

    assert found(check(files)) == []
    assert found(check(files, "base")) == [("base/workers.yaml:8", "deny", "base")]


@pytest.mark.parametrize(
    ("settings", "patch", "place"),
    [
        ("patches: [path: p.yaml]", TO_CORE, "a/p.yaml:10"),
        ("patchesStrategicMerge: [p.yaml]", TO_CORE, "a/p.yaml:10"),
        (f"patches: [{{path: p.yaml, {TARGET}}}]", OPERATION, "a/p.yaml:3"),
        (f"patches:\n- {TARGET}\n  patch: {json.dumps(OPERATION)}", "", "a/kustomization.yaml:4"),
        (
            "patches:\n- patch: |\n    " + TO_CORE.replace("\n", "\n    "),
            "",
            "a/kustomization.yaml:13",
        ),
        ("namePrefix: x-\ncomponents: [../part]", "", "part/p.yaml:10"),
    ],
    ids=["merge", "old merge", "operations", "quoted", "block", "component"],
)
def test_a_finding_points_at_the_patch_that_made_it(check, settings, patch, place):
    files = {
        "a/kustomization.yaml": ON_BASE + settings,
        "a/p.yaml": patch,
        "part/kustomization.yaml": "kind: Component\npatches: [path: p.yaml]",
        "part/p.yaml": TO_CORE,
    }

    assert found(check(BASE | files, "a")) == [(place, "deny", "a")]


def test_a_fault_of_the_base_is_told_once_with_its_builds(check, capsys):
    files = {
        "base/workers.yaml": BORROWING,
        "a/kustomization.yaml": f"{ON_BASE}namespace: a\nnamePrefix: a-",
        "b/kustomization.yaml": f"{ON_BASE}namespace: b\nnameSuffix: -b",
        "core/kustomization.yaml": f"{ON_BASE}namespace: core",
    }

    assert found(check(BASE | files)) == [("base/workers.yaml:15", "deny", "a", "b")]
    results = json.loads(command(capsys, "check", ".", "-ojson")[1])["results"]
    assert [(each["namespace"], each["allowed"]) for each in results] == [
        ("a", False),
        ("core", True),
    ]
    assert results[0]["findings"][0]["builds"] == ["a", "b"]


def test_one_patch_that_breaks_two_objects_is_told_of_both(check):
    files = {
        "base/workers.yaml": f"{TEMPLATE}---\n{TEMPLATE.replace('workers', 'more-workers')}",
        "a/kustomization.yaml": f"{ON_BASE}patches: [{{path: p.yaml, {TARGET}}}]",
        "a/p.yaml": OPERATION,
    }

    report = check(BASE | files)

    assert {(each.name, each.place.line, each.allowed) for each in report.results} == {
        ("workers", 1, False),
        ("more-workers", 16, False),
    }


def test_a_file_that_no_kustomization_lists_is_still_judged(check):
    assert found(check(BASE | {"base/stray.yaml": BORROWING})) == [("base/stray.yaml:15", "deny")]


def test_an_excluded_file_is_not_judged_in_a_build_either(check):
    files = BASE | {"base/workers.yaml": BORROWING, "a/kustomization.yaml": ON_BASE}

    assert found(check(files, exclude=["base"])) == []


def test_a_patch_that_is_named_alone_is_a_fragment(check):
    files = {
        "a/kustomization.yaml": f"{ON_BASE}patches: [path: more/p.yaml, path: q.yaml]",
        "a/more/p.yaml": CLEANING,
        "a/q.yaml": TO_CORE,
    }

    assert found(check(BASE | files, "a/more/p.yaml", "a/q.yaml")) == [("a/q.yaml:10", "deny")]


def test_each_build_is_judged_by_its_own_objects(check):
    identity = """
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: AWSClusterStaticIdentity
        metadata: {name: shared}
        spec: {secretRef: key, allowedNamespaces: {list: [%s]}}
    """
    cluster = """
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: AWSCluster
        metadata: {name: shop, namespace: edge}
        spec: {identityRef: {kind: AWSClusterStaticIdentity, name: shared}}
    """
    files = {"base/kustomization.yaml": "resources: [c.yaml]", "base/c.yaml": cluster}
    for name in ("edge", "core"):
        files[f"{name}/kustomization.yaml"] = "resources: [../base, i.yaml]"
        files[f"{name}/i.yaml"] = identity % name

    assert found(check(files)) == [("base/c.yaml:4", "deny", "core")]


def test_variables_are_filled_after_the_build(check, monkeypatch):
    monkeypatch.setenv("OTHER", "core")
    files = BASE | {"base/workers.yaml": BORROWING.replace("core", "${OTHER}")}

    assert found(check(files)) == [("base/workers.yaml:15", "not-checked", "base")]
    assert found(check(files, envsubst=True)) == [("base/workers.yaml:15", "deny", "base")]


@pytest.mark.parametrize(
    ("resource", "cause", "when_allowed"),
    [
        ("https://anna:hunter2@git.invalid/base", "nothing is fetched without --fetch", 0),
        ("gone.yaml", "gone.yaml", 2),
        ("../b", "cycle detected", 2),
    ],
    ids=["remote", "missing", "cycle"],
)
def test_a_build_that_fails_is_not_fine(check, capsys, resource, cause, when_allowed):
    files = {
        "a/kustomization.yaml": f"resources: [../base, '{resource}']\npatches: [path: p.yaml]",
        "a/p.yaml": CLEANING,
    }
    if resource == "../b":
        files["b/kustomization.yaml"] = "resources: [../a]"

    assert found(check(BASE | files)) == [("a/kustomization.yaml:1", "error")]
    status, output = command(capsys, "check", ".")
    assert (status, cause in output, "hunter2" in output) == (2, True, False)
    assert command(capsys, "check", ".", "--allow-unchecked")[0] == when_allowed


def test_a_missing_file_is_named_even_beside_a_secret(check):
    generator = "secretGenerator: [{name: a, files: [password=hunter2]}]"
    files = {
        "a/kustomization.yaml": f"resources: [gone.yaml]\n{generator}",
        "b/kustomization.yaml": generator,
    }

    assert [problem.message.partition(" fails: ")[2] for problem in check(files).problems] == [
        "a/gone.yaml: no such file or folder",
        "its message might quote a Secret, so run it yourself to see why",
    ]


def test_builds_that_cannot_run_for_one_reason_are_told_once(check, capsys):
    check({f"{n}/kustomization.yaml": f"resources: ['https://git.invalid/{n}']" for n in "abc"})

    assert command(capsys, "check", ".")[1].splitlines()[:2] == [
        'a/kustomization.yaml:1:1: error: not checked: this cannot be built: "https://git.invalid/a"'
        " is remote, and nothing is fetched without --fetch (the first of 3) [kustomize-build]",
        "      also at b/kustomization.yaml:1:1, c/kustomization.yaml:1:1",
    ]


def test_a_sound_tree_that_needs_helm_is_not_called_broken(check):
    report = check(BASE | {"a/kustomization.yaml": f"{ON_BASE}helmCharts: [name: cni]"})

    assert found(report) == [("a/kustomization.yaml:1", "error")]
    report.accept_unchecked()
    assert report.exit_status == 0


def test_without_kustomize_the_files_are_judged_as_fragments(check, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    files = {"a/kustomization.yaml": f"{ON_BASE}patches: [path: p.yaml]", "a/p.yaml": TO_CORE}

    assert found(check(BASE | files)) == [
        ("a/p.yaml:10", "deny"),
        ("a/kustomization.yaml:1", "error"),
    ]
    assert "neither kustomize nor kubectl is on PATH" in command(capsys, "check", ".")[1]


PATCHES = "patches: [{patch: '[]'}]"
FLUX = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: shop}\n"
ARGO = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: shop}\n"


@pytest.mark.parametrize("is_built", [False, True])
@pytest.mark.parametrize(
    ("agent", "is_told"),
    [
        pytest.param(f"{FLUX}spec: {{path: ./base, {PATCHES}}}", True, id="Flux"),
        pytest.param(
            f"{ARGO}spec: {{source: {{path: base, kustomize: {{{PATCHES}}}}}}}", True, id="Argo CD"
        ),
        pytest.param(f"{FLUX}spec: {{path: ./base}}", False, id="no patches"),
        pytest.param(f"{FLUX}spec: {{path: ./app, {PATCHES}}}", False, id="nothing is judged"),
    ],
)
def test_an_agents_patches_are_not_passed_over_in_silence(check, agent, is_told, is_built):
    files = {"sync/shop.yaml": agent, "app/a.yaml": "{apiVersion: v1, kind: ConfigMap}"}
    if is_built:
        files["sync/kustomization.yaml"] = "resources: [shop.yaml]"

    assert found(check(BASE | files)) == [("sync/shop.yaml:1", "not-checked")] * is_told
