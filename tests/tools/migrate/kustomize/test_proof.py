"""A tree is written only if the real `kustomize` builds the same objects from it."""

import subprocess

import pytest

from keelhook.objects.differences import differences
from keelhook.tools.kustomize.runner import BuildOptions
from keelhook.tools.migrate.kustomize import replay
from tests.tools.migrate.converting import converted, values
from tests.tools.migrate.kustomize.test_kustomize_law import (
    ARGS,
    KCP,
    SET_FORMAT,
    TEMPLATE,
    api_server,
    operations,
    patch,
)
from tests.tools.migrate.kustomize.trees import BASE
from tests.tools.migrate.test_command import NEW, OLD

FORMAT_PATCH = patch(f"kind: {TEMPLATE}", SET_FORMAT)
#: The path names no kind, so it stays as it is, and v1beta2 has the reference elsewhere.
NAMES = {
    "site/names.yaml": f"nameReference: [{{kind: {TEMPLATE}, "
    "fieldSpecs: [{path: spec/machineTemplate/infrastructureRef/name}]}]"
}


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def test_the_run_ends_with_how_many_builds_it_proved(tree):
    other = {"other/kustomization.yaml": "configMapGenerator: [{name: a}]"}
    tree.save_site(FORMAT_PATCH, other)

    assert tree.assert_law()[-1] == "proved 2 builds"


@pytest.mark.parametrize("options", [{}, {"force": True}, {"write": False}])
def test_a_tree_that_builds_differently_is_held_with_the_field_named(tree, options):
    tree.save_site("namePrefix: a-\nconfigurations: [names.yaml]", NAMES | {"plain.yaml": OLD})
    before = tree.files()

    status, printed = tree.convert(**options)

    assert (status, printed[-1]) == (1, "proved 1 of 2 builds")
    assert (
        f'site/kustomization.yaml: builds differently: {KCP} "a-edge": '
        'spec.machineTemplate.spec.infrastructureRef.name should be "a-nodes", but would be "nodes"'
    ) in printed
    assert tree.files() == before | {"plain.yaml": NEW if options.get("write", True) else OLD}


def test_with_no_program_a_tree_is_held_until_forced_and_plain_files_are_not(tree, monkeypatch):
    tree.save_site(FORMAT_PATCH, {"plain.yaml": OLD})
    before = tree.files()
    monkeypatch.setenv("PATH", "")

    status, printed = tree.convert()

    assert (status, printed[-1]) == (1, "proved 0 of 2 builds")
    assert (
        "site/kustomization.yaml: not proved: this build cannot be run: "
        "neither kustomize nor kubectl is on PATH"
    ) in printed
    assert tree.files() == before | {"plain.yaml": NEW}
    assert tree.convert(force=True)[0] == 1
    assert "diskFormat" in tree.files()["site/kustomization.yaml"]


def test_a_remote_base_is_fetched_only_when_asked_and_may_stay_in_its_version(
    tree, tmp_path_factory
):
    remote = tmp_path_factory.mktemp("remote")
    (remote / "kustomization.yaml").write_text("resources: [machine.yaml]")
    (remote / "machine.yaml").write_text(OLD)
    for command in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(remote, *command)
    tree.save(BASE | {"site/kustomization.yaml": f"resources: [../base, 'file://{remote}']"})
    before = tree.files()

    status, printed = tree.convert()

    assert (status, tree.files()) == (1, before)
    assert any("is remote, and nothing is fetched without --fetch" in line for line in printed)

    status, printed = tree.convert(builds=BuildOptions(fetch=True))

    assert (status, printed[-1]) == (0, "proved 2 builds")
    assert any('Metal3Machine "a" is still built as' in line for line in printed)


@pytest.mark.parametrize(
    ("paths", "exclude", "overlay"),
    [
        pytest.param(["base"], [], "site", id="a folder"),
        pytest.param(["base/metal3.yaml"], [], "site", id="a file"),
        pytest.param(["."], ["site"], "site", id="excluded"),
        pytest.param(["."], [], ".hidden", id="hidden"),
    ],
)
def test_an_overlay_in_the_rest_of_the_repository_holds_its_base(tree, paths, exclude, overlay):
    tree.save(BASE | {f"{overlay}/kustomization.yaml": f"resources: [../base]\n{FORMAT_PATCH}"})
    git(tree.folder, "init")
    before = tree.files()

    status, printed = tree.convert(*paths, exclude=exclude)

    assert (status, tree.files()) == (1, before)
    assert any(
        line.endswith(f'not in this run; add "{overlay}" to the command') for line in printed
    )


def test_an_outside_overlay_that_only_kustomize_can_read_holds_its_base(tree):
    tree.save_site(f"{FORMAT_PATCH}\n---\nunread: [")
    git(tree.folder, "init")
    before = tree.files()
    assert "qcow2" in tree.build("site")

    assert (tree.convert("base")[0], tree.files()) == (1, before)


def test_without_git_the_kustomization_beside_a_file_still_holds_it(tree):
    tree.save(BASE)

    assert tree.convert("base/metal3.yaml") == (
        1,
        [
            "base/kustomization.yaml: convert by hand: this builds on base/metal3.yaml, but is "
            'not in this run; add "base" to the command',
            "base/metal3.yaml: not written; mend base/kustomization.yaml, in the same Kustomize "
            "tree, or use --force",
        ],
    )


def test_a_kustomization_with_no_suffix_is_converted(tree):
    tree.save(BASE | {"site/Kustomization": f"resources: [../base]\n{FORMAT_PATCH}"})

    tree.assert_law()


def test_what_is_refused_is_judged_on_the_build(tree):
    placeholder = {"base/metal3.yaml": BASE["base/metal3.yaml"].replace("raw", "SET-ME")}
    tree.save_site(FORMAT_PATCH, placeholder)
    tree.save({"faulty/kustomization.yaml": "resources: [../base]"})
    before = tree.files()

    status, printed = tree.convert()

    assert (status, tree.files()) == (1, before)
    [refusal] = [line for line in printed if ": will be refused: " in line]
    assert refusal.startswith(f'faulty/kustomization.yaml: will be refused: in {TEMPLATE} "nodes"')
    (tree.folder / "faulty/kustomization.yaml").unlink()
    tree.assert_law()


def test_a_base_that_builds_only_in_its_overlay_is_proved_there(tree):
    variable = (
        "vars: [{name: A, objref: {apiVersion: v1, kind: ConfigMap, name: a}, "
        "fieldref: {fieldpath: data.b}}]\nconfigMapGenerator: [{name: a}]"
    )
    base = {"base/kustomization.yaml": BASE["base/kustomization.yaml"] + variable}
    tree.save_site("configMapGenerator: [{name: a, behavior: merge, literals: [b=c]}]", base)

    assert tree.assert_law()[-1] == "proved 1 build"


@pytest.mark.parametrize(
    "name", ["[[:alpha:]]+", "([a-z]+-?)+(x|e)", r"\pL{4}", r"\Qedge\E|\${SITE}"]
)
def test_targets_match_as_in_kustomize(tree, name):
    add = f"- {{op: add, path: {ARGS}/tls, value: strict}}"
    long = BASE["base/metal3.yaml"].replace("name: data", f"name: {'a' * 60}9")
    tree.save_site(patch(f"kind: '.*(Plane|DataTemplate)', name: '{name}'", add))
    tree.save({"base/metal3.yaml": long})

    tree.assert_law()


def test_an_append_that_becomes_a_write_of_the_list_says_so(tree):
    path = "/spec/kubeadmConfigSpec/files"
    tree.save_site(operations(KCP, f"op: add, path: {path}/-, value: {{path: /a}}"))

    assert any(f"the base has no {path} in v1beta2" in line for line in tree.assert_law())


def test_bases_that_double_are_refused_before_anything_is_built(tree, monkeypatch):
    monkeypatch.setattr(replay, "MAX_OBJECTS", 100)
    tree.save({"0/kustomization.yaml": "resources: [a.yaml]", "0/a.yaml": OLD})
    for level in range(40):
        halves = {f"{level}{side}": f"resources: [../{level}]\nnamePrefix: {side}" for side in "ab"}
        whole = {level + 1: f"resources: [../{level}a, ../{level}b]"}
        tree.save({f"{name}/kustomization.yaml": text for name, text in (halves | whole).items()})

    status, printed = tree.convert()

    assert (status, printed[-1]) == (1, "proved 0 of 121 builds")
    assert any("a build may hold at most 100 objects" in line for line in printed)


@pytest.mark.parametrize(
    "text",
    [
        operations(KCP, "op: remove, path: /kind"),
        operations(KCP, "op: replace, path: /metadata, value: 3"),
        patch("name: 'a{99999999999}'", SET_FORMAT),
        "replacements: [{sourceValue: a, targets: [{select: {name: edge}, fieldPaths: [.]}]}]",
        'components: ["a\\0b"]',
    ],
)
def test_what_kustomize_refuses_is_held_and_named(tree, text):
    tree.save_site(text)
    before = tree.files()

    status, printed = tree.convert()

    assert (status, tree.files()) == (1, before)
    assert any(line.startswith("site/kustomization.yaml") for line in printed)


def test_a_manifest_that_a_generator_embeds_is_named_with_a_way_on(tree):
    tree.save_site("configMapGenerator: [{name: a, files: [key=a.yaml]}]", {"site/a.yaml": OLD})
    before = tree.files()

    status, printed = tree.convert()

    assert (status, tree.files()) == (1, before)
    assert any("puts site/a.yaml into a ConfigMap" in it and "--exclude" in it for it in printed)
    status, printed = tree.convert(exclude=["a.yaml"])
    assert (status, printed[-1], tree.files()["site/a.yaml"]) == (0, "proved 2 builds", OLD)


def test_a_replacement_that_was_left_behind_is_reported(tree):
    tree.save_site(f"""
        replacements:
        - source: {{kind: {KCP}, fieldPath: spec.version}}
          targets:
          - select: {{kind: {TEMPLATE}}}
            fieldPaths: [spec.template.spec.image.format]
            options: {{create: true}}
        """)
    assert tree.convert("base")[0] == 0

    status, [line] = tree.convert()

    assert status == 1
    assert "is v1beta2, which has no spec.template.spec.image.format" in line


def two_sites(*, joined):
    sites = {
        "a/kustomization.yaml": "resources: [../base]\nnamespace: a",
        "b/kustomization.yaml": "resources: [../base]\nnamespace: b\n"
        + api_server("{extraArgs: {audit: all}}"),
    }
    cluster = BASE["base/cluster.yaml"].replace("namespace: default", "")
    return BASE | {"base/cluster.yaml": cluster} | sites | joined


@pytest.mark.parametrize(
    "patches",
    [api_server("{extraArgs: {tls: x}}"), operations(KCP, f"op: add, path: {ARGS}/tls, value: x")],
    ids=["merge", "JSON"],
)
def test_namesakes_in_two_namespaces_each_get_their_own_list(tree, patches):
    tree.save(two_sites(joined={"site/kustomization.yaml": f"resources: [../a, ../b]\n{patches}"}))
    before = values(converted(tree.build("site"))[0])

    status, printed = tree.convert()

    assert status == 0, printed
    assert not differences(before, values(tree.build("site")))


def test_advice_for_namesakes_says_which_build_each_is_in(tree):
    files = {
        f"{it}-site/kustomization.yaml": f"resources: [../{it}]\ncomponents: [../tls]"
        for it in "ab"
    }
    files["tls/kustomization.yaml"] = f"kind: Component\n{api_server('{extraArgs: {tls: x}}')}"
    tree.save(two_sites(joined=files))

    [line] = [it for it in tree.convert()[1] if "give each its own" in it]

    assert f'for the {KCP} "edge" of a-site, ' in line
    assert f'for the {KCP} "edge" of b-site, ' in line


def test_an_operation_keeps_its_comments_when_a_test_comes_before_it(tree):
    tree.save_site(f"""
        patches:
        - target: {{kind: {KCP}}}
          patch: |
            - op: replace # why
              path: {ARGS}/v
              value: "5" # loud
        """)

    tree.assert_law()

    text = tree.files()["site/kustomization.yaml"]
    assert ("op: test\n" in text, "op: replace # why" in text, '"5" # loud' in text) == (True,) * 3


def test_a_patch_with_nothing_left_to_do_is_never_an_empty_list(tree):
    tree.save_site(operations(KCP, "op: add, path: /spec/kubeadmConfigSpec/users, value: []"))

    printed = tree.assert_law()

    [entry] = values(tree.files()["site/kustomization.yaml"])[0]["patches"]
    assert values(entry["patch"]) == [[{"op": "copy", "from": "/kind", "path": "/kind"}]]
    assert any(line.endswith("so its entry can be deleted") for line in printed)
