"""What the files of a tree look like afterwards, and what is reported instead of edited."""

import pytest

from keelhook.tools.migrate.kustomize.replay import MAX_DEPTH
from tests.tools.migrate.converting import both_sides
from tests.tools.migrate.kustomize.test_kustomize_law import (
    ARGS,
    DOTTED_ARGS,
    KCP,
    SET_FORMAT,
    TEMPLATE,
    api_server,
    operations,
    patch,
    replacement,
)

FORMAT_PATCH = patch(f"kind: {TEMPLATE}", SET_FORMAT)


def test_comments_layout_and_variables_stay(tree):
    before, after = both_sides(
        """
          patches:
          # The site's image.
          - target:
        <     version: v1beta1  # no kind
        >     version: v1beta2  # no kind
              labelSelector: role=node
            patch: |-
              # As the builder makes it.
              - op: replace
        <       path: /spec/template/spec/image/format
        >       path: /spec/template/spec/image/diskFormat
                value: ${FORMAT}  # from the pipeline
          - patch: |
        <     apiVersion: controlplane.cluster.x-k8s.io/v1beta1
        >     apiVersion: controlplane.cluster.x-k8s.io/v1beta2
              kind: KubeadmControlPlane
              metadata: {name: edge}
              spec:
                kubeadmConfigSpec:
                  clusterConfiguration:
                    apiServer:
                      extraArgs:
        >               - name: profiling
        >                 value: "false"
                        # While we debug.
        <               v: "${LEVEL}"
        >               - name: v
        >                 value: "${LEVEL}"
        >               - name: vmodule
        >                 value: all
        """
    )
    tree.save_site(before)

    status, printed = tree.convert()

    assert tree.files()["site/kustomization.yaml"] == f"resources: [../base]\n{after}"
    assert status == 0
    assert any("this repeats the base's entries" in line for line in printed)


HELD_BACK = {
    "a remote base": (
        {"site/kustomization.yaml": f"resources: ['https://git.example/a']\n{FORMAT_PATCH}"},
        '"https://git.example/a" is remote, so what this applies to is not known; once that is '
        'v1beta2, replace the operations on "/spec/template/spec/image/format" by [{"op": '
        '"replace", "path": "/spec/template/spec/image/diskFormat", "value": "qcow2"}]',
    ),
    "a version over a remote base": (
        {
            "site/kustomization.yaml": "resources: [../base, 'https://git.example/a']\n"
            + patch("version: v1beta1", "- {op: add, path: /metadata/labels, value: {}}")
        },
        'once that is v1beta2, write "v1beta1|v1beta2"',
    ),
    "arguments over a remote base": (
        {
            "site/kustomization.yaml": "resources: ['https://git.example/a']\n"
            + api_server("{extraArgs: {v: high}}")
        },
        "and repeat the base's entries in extraArgs",
    ),
    "an argument's operation over a remote base": (
        {
            "site/kustomization.yaml": "resources: ['https://git.example/a']\n"
            + operations(KCP, f"op: add, path: {ARGS}/v, value: high")
        },
        'extraArgs/-", "value": {"name": "v", "value": "high"}}]',
    ),
    "an argument's removal over a remote base": (
        {
            "site/kustomization.yaml": "resources: ['https://git.example/a']\n"
            + operations(KCP, f"op: remove, path: {ARGS}/v")
        },
        'extraArgs/INDEX_OF_v"}]',
    ),
    "a variable for a duration": (
        operations(KCP, "op: add, path: /spec/machineTemplate/nodeDrainTimeout, value: '${T}'"),
        "nodeDrainTimeoutSeconds takes a whole number of seconds",
    ),
    "a variable in a target": (
        patch(f"kind: {TEMPLATE}, name: '${{NAME}}'", SET_FORMAT),
        "the target holds a variable, so what this applies to is not known",
    ),
    "a duration from a ConfigMap": (
        replacement(KCP, "spec.machineTemplate.nodeDrainTimeout", value="1h"),
        '"path": "/spec/machineTemplate/spec/deletion/nodeDrainTimeoutSeconds", "value": 3600}',
    ),
    "a created argument that would be out of order": (
        replacement(KCP, f"{DOTTED_ARGS}.audit", options="create: true"),
        f'a placeholder at "{DOTTED_ARGS}.[name=audit]',
    ),
    "an override that only the overlay makes count": (
        operations("Cluster", "op: add, path: /spec/clusterNetwork/pods/cidrBlocks/0, value: a"),
        'set spec.clusterNetwork.pods.cidrBlocks of the Cluster "edge" to ["10.0.0.0/16"]',
    ),
    "a version that would select more": (
        patch("version: v1beta2", "- {op: add, path: /metadata/labels, value: {}}"),
        "this would also select objects that become v1beta2; narrow it with a kind or a name",
    ),
    "a base that includes its overlay": (
        {"base/kustomization.yaml": "resources: [metal3.yaml, cluster.yaml, ../site]\n"},
        "cycle detected",
    ),
    "a patch that is not YAML": (
        "patches: [{patch: 'a: ['}]",
        "not proved: this build cannot be run",
    ),
    "a kustomization that is not YAML": ("patches: [", "not written; mend site/kustomization.yaml"),
}


@pytest.mark.parametrize("case", HELD_BACK)
def test_what_cannot_be_edited_is_reported_and_holds_the_tree_back(tree, case):
    site, expected = HELD_BACK[case]
    if isinstance(site, str):
        tree.save_site(site)
    else:
        tree.save_site("", site)
    before = tree.files()
    is_tied = "../base" in before["site/kustomization.yaml"]

    status, printed = tree.convert()

    assert status != 0
    assert expected in "\n".join(printed)
    changed = {name for name, text in tree.files().items() if text != before[name]}
    assert changed == (set() if is_tied else {"base/metal3.yaml", "base/cluster.yaml"})


def test_force_makes_the_edit_for_a_remote_base_once(tree):
    tree.save({"kustomization.yaml": f"resources: ['https://git.example/a']\n{FORMAT_PATCH}"})

    tree.convert(force=True)

    assert "image/diskFormat" in tree.files()["kustomization.yaml"]
    assert tree.convert() == (0, [])


def test_a_base_outside_the_run_is_named(tree):
    tree.save_site(FORMAT_PATCH)
    before = tree.files()

    assert tree.convert("site") == (
        1,
        [
            'site/kustomization.yaml:1:13: convert by hand: resources[0]: "../base" must be '
            'converted too, but is not in this run; add "base" to the command',
            "site/kustomization.yaml: not written; mend the above, or use --force",
            "proved 0 of 1 build",
        ],
    )
    assert tree.files() == before


@pytest.mark.parametrize("version", ["version: v1beta1, ", ""])
def test_an_overlay_that_its_base_has_left_behind_is_reported(tree, version):
    tree.save_site(patch(f"{version}kind: {TEMPLATE}", SET_FORMAT))
    tree.convert("base", force=True)

    status, printed = tree.convert()

    assert status == 1
    assert any('the Metal3MachineTemplate "nodes"' in line for line in printed)


def test_a_tree_that_is_too_deep_is_refused(tree):
    levels = range(MAX_DEPTH + 1)
    tree.save({f"{n:03}/kustomization.yaml": f"resources: [../{n + 1:03}]" for n in levels})

    status, printed = tree.convert()

    assert status == 1
    assert f"a build may have at most {MAX_DEPTH} levels" in printed[0]


@pytest.mark.parametrize("key", ["resources", "patches", "replacements", "transformers", "vars"])
@pytest.mark.parametrize("value", ["3", "[null, [], 3]", "[{path: {}, target: 1, targets: [1]}]"])
def test_a_malformed_kustomization_is_left_as_it_is(tree, key, value):
    tree.save({"kustomization.yaml": f"{key}: {value}\n"})

    tree.convert()

    assert tree.files() == {"kustomization.yaml": f"{key}: {value}\n"}


CLASS = """
    apiVersion: cluster.x-k8s.io/v1beta1
    kind: ClusterClass
    metadata: {name: class}
    spec:
      infrastructure: {ref: {apiVersion: other.example/v1, kind: Other, name: a}}
      controlPlane:
        ref:
          apiVersion: controlplane.cluster.x-k8s.io/v1beta1
          kind: KubeadmControlPlaneTemplate
          name: plane
      patches:
      - name: files
        definitions:
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta1
            kind: KubeadmControlPlaneTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
          - {op: add, path: /spec/template/spec/kubeadmConfigSpec/files/-, value: {path: /a}}
    ---
    apiVersion: controlplane.cluster.x-k8s.io/v1beta1
    kind: KubeadmControlPlaneTemplate
    metadata: {name: plane}
    spec: {template: {spec: {kubeadmConfigSpec: {format: ignition, files: []}}}}
    """
CLASS_BASE = {"base/class.yaml": CLASS, "base/kustomization.yaml": "resources: [class.yaml]"}


def test_a_patched_class_finds_the_templates_beside_its_file(tree):
    namesake = {"other/class.yaml": CLASS.replace("files: []", "files: [{path: /b}]")}
    rename = "op: replace, path: /spec/patches/0/definitions/0/jsonPatches/0/value/path, value: /c"
    tree.save_site(operations("ClusterClass", rename), CLASS_BASE | namesake)

    tree.assert_law()


def test_an_overlay_that_changes_what_a_class_must_patch_is_reported(tree):
    add = "op: add, path: /spec/template/spec/kubeadmConfigSpec/files/-, value: {path: /b}"
    tree.save_site(operations("KubeadmControlPlaneTemplate", add), CLASS_BASE)

    status, printed = tree.convert()

    assert status == 1
    assert any(
        'builds differently: ClusterClass "class": spec.patches[0].definitions[0].jsonPatches'
        in line
        for line in printed
    )
