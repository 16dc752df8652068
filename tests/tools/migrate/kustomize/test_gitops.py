"""The patches of Flux and Argo CD objects, which are appended to a folder's kustomization."""

import json
import shutil

import pytest
import yaml

from tests.support.kustomize import build
from tests.tools.migrate.converting import converted, values
from tests.tools.migrate.kustomize.test_kustomize_law import (
    ARGS,
    CONFIG,
    KCP,
    api_server,
    operations,
)
from tests.tools.migrate.kustomize.test_proof import git
from tests.tools.migrate.kustomize.trees import BASE, by_name

MERGE = values(api_server("{extraArgs: {tls: strict}}"))[0]["patches"]
ADD = values(operations(KCP, f"op: add, path: {ARGS}/tls, value: '{{{{name}}}}'"))[0]["patches"]
#: It is the same in both versions, but the base's `scheduler: {}` is gone in v1beta2.
VOLUMES = values(
    operations(
        KCP,
        f"op: add, path: {CONFIG}/clusterConfiguration/scheduler/extraVolumes, "
        "value: [{name: a, hostPath: /a, mountPath: /a}]",
    )
)[0]["patches"]
SITES = {
    "sites/north/kustomization.yaml": "resources: [../../base]",
    "sites/south/kustomization.yaml": "resources: [../../base]\n"
    + api_server("{extraArgs: {audit: all}}"),
}


def manifest(api_version, kind, spec):
    obj = {"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": spec}
    return yaml.safe_dump(obj)


def flux(path, **spec):
    spec |= {"path": path, "sourceRef": {"kind": "GitRepository", "name": "fleet"}}
    return manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec)


def argo(path, patches, generator=None):
    source = {"path": path, "kustomize": {"patches": patches}}
    if not generator:
        return manifest("argoproj.io/v1alpha1", "Application", {"sources": [source]})
    spec = {"generators": [generator], "template": {"spec": {"source": source}}}
    return manifest("argoproj.io/v1alpha1", "ApplicationSet", spec)


def delivered(tree, folder, scratch):
    """What the controller builds: it edits the folder's kustomization in its own checkout."""
    [spec] = [obj["spec"] for obj in values(tree.files()["sync/a.yaml"])]
    spec = spec.get("template", {}).get("spec", spec)
    spec = next(iter(spec.get("sources", ())), spec.get("source", spec))
    settings = spec.get("kustomize", spec)
    checkout = shutil.copytree(tree.folder, scratch.mktemp("checkout"), dirs_exist_ok=True)
    file = checkout / folder / "kustomization.yaml"
    listing = {"resources": [path.name for path in file.parent.iterdir()]}
    value = values(file.read_text())[0] if file.exists() else listing
    for key in ("patches", "components"):
        value[key] = value.get(key, []) + settings.get(key, [])
    file.write_text(json.dumps(value))
    return build(file.parent)


CONVERTED = {
    "a merge patch": (flux("./sites/south", patches=MERGE), ["sites/south"]),
    "a folder with no kustomization": (flux("./plain", patches=MERGE), ["plain"]),
    "a variable in the path": (
        flux("./sites/${SITE}", patches=VOLUMES),
        ["sites/north", "sites/south"],
    ),
    "a component": (flux("base", components=["../part"]), ["base"]),
    "a JSON patch in an Application": (argo("sites/south", ADD), ["sites/south"]),
    "a list generator": (
        argo("sites/{{ .site }}", MERGE, {"list": {"elements": [{"site": "south"}]}}),
        ["sites/south"],
    ),
    "a directory generator": (
        argo(
            "{{path}}",
            MERGE,
            {"git": {"directories": [{"path": "sites/*"}, {"path": "*/north", "exclude": True}]}},
        ),
        ["sites/south"],
    ),
    "a cluster generator": (
        argo(
            "sites/{{name}}",
            [{**ADD[0], "patch": ADD[0]["patch"].replace("tls", "z")}],
            {"clusters": {}},
        ),
        ["sites/north", "sites/south"],
    ),
}


@pytest.mark.parametrize("case", CONVERTED)
def test_patches_follow_the_objects_of_their_folder(tree, tmp_path_factory, case):
    text, folders = CONVERTED[case]
    tree.save(BASE | SITES | {"sync/a.yaml": text, "plain/a.yaml": BASE["base/cluster.yaml"]})
    # The object is itself a resource, as it is in a repository that Flux has set up.
    tree.save({"sync/kustomization.yaml": "resources: [a.yaml]\nnamespace: flux-system"})
    if "components" in text:
        tree.save({"part/kustomization.yaml": json.dumps({"kind": "Component", "patches": MERGE})})
    expected = [converted(delivered(tree, it, tmp_path_factory))[0] for it in folders]

    status, printed = tree.convert()

    assert status == 0, printed
    for folder, objects in zip(folders, expected, strict=True):
        assert by_name(delivered(tree, folder, tmp_path_factory)) == by_name(objects)
    assert tree.convert() == (0, [])


OTHER_REPOSITORY = "may be for another repository"
HELD = {
    "a folder that is not here": (flux("./elsewhere", patches=MERGE), "no folder of this run"),
    "a folder without its objects": (flux("./sync", patches=ADD), OTHER_REPOSITORY),
    "a parameter in a target": (
        argo("base", [{**ADD[0], "target": {"kind": KCP, "name": "{{name}}"}}], {"clusters": {}}),
        "the target holds a variable",
    ),
    "one patch for different lists": (
        argo("sites/{{name}}", MERGE, {"clusters": {}}),
        "no one patch does this to all of its objects",
    ),
    "a patch in another kind": (
        manifest(
            "example.com/v1", "Release", {"postRenderers": [{"kustomize": {"patches": MERGE}}]}
        ),
        "no folder of this run",
    ),
}


@pytest.mark.parametrize("case", HELD)
def test_a_patch_whose_objects_are_not_known_is_held(tree, case):
    text, why = HELD[case]
    tree.save(BASE | SITES | {"sync/a.yaml": text})

    status, printed = tree.convert()

    assert (status, tree.files()["sync/a.yaml"]) == (1, text)
    assert any(line.startswith("sync/a.yaml:") and why in line for line in printed), printed


def test_a_patch_for_other_kinds_is_no_concern(tree):
    patches = [{"target": {"kind": "Deployment"}, "patch": "- {op: add, value: {{replicas}} x"}]
    tree.save({"sync/a.yaml": argo("elsewhere", patches, {"clusters": {}})})

    assert tree.convert() == (0, [])


def test_the_path_that_an_overlay_gives_is_proved_too(tree):
    move = operations("Kustomization", "op: replace, path: /spec/path, value: ./sites/south")
    tree.save(BASE | SITES | {"sync/a.yaml": flux("./sites/north", patches=MERGE)})
    tree.save({"sync/kustomization.yaml": f"resources: [a.yaml]\n{move}"})
    before = tree.files()

    status, printed = tree.convert()

    assert (status, tree.files()) == (1, before)
    assert any("builds differently" in line and "extraArgs" in line for line in printed)


def test_a_patch_that_needs_no_edit_of_its_own_is_proved_where_an_overlay_sends_it(tree):
    move = operations("Kustomization", "op: replace, path: /spec/path, value: ./base")
    tree.save(BASE | {"sync/a.yaml": flux("./set-me", patches=VOLUMES)})
    tree.save({"sync/kustomization.yaml": f"resources: [a.yaml]\n{move}"})
    before = tree.files()

    status, printed = tree.convert()

    assert (status, tree.files()) == (1, before)
    assert any("the build of base works now, but once it is" in line for line in printed), printed


UNBUILT = {
    "a path that is not known": flux("${PATH}", patches=VOLUMES),
    "an older Flux's list": flux("./base", patchesJson6902=VOLUMES),
    "a templatePatch": manifest(
        "argoproj.io/v1alpha1",
        "ApplicationSet",
        {
            "templatePatch": yaml.safe_dump(
                {"spec": {"source": {"kustomize": {"patches": VOLUMES}}}}
            )
        },
    ),
}


@pytest.mark.parametrize("case", UNBUILT)
def test_a_patch_that_no_build_applies_holds_the_kind_that_it_names(tree, case):
    tree.save(BASE | {"sync/a.yaml": UNBUILT[case]})
    before = tree.files()

    status, printed = tree.convert()

    assert (status, tree.files()) == (1, before)
    assert any(it.startswith("sync/a.yaml:") and ": not proved: " in it for it in printed), printed


@pytest.mark.parametrize(("given", "missing"), [("base", "sync/a.yaml"), ("sync", "base")])
def test_an_object_and_its_folder_must_be_in_one_run(tree, given, missing):
    tree.save(BASE | {"sync/a.yaml": flux("./base", patches=MERGE)})
    git(tree.folder, "init")
    before = tree.files()

    status, printed = tree.convert(given)

    assert (status, tree.files()) == (1, before)
    assert any(line.endswith(f'add "{missing}" to the command') for line in printed)


def flux_overlay(patch):
    """It gives a Flux object, which has none of its own, the patches for the base."""
    patches = [{"target": {"kind": "Kustomization"}, "patch": yaml.safe_dump(patch)}]
    return {
        "sync/a.yaml": flux("./base"),
        "sync/kustomization.yaml": "resources: [a.yaml]",
        "prod/kustomization.yaml": json.dumps({"resources": ["../sync"], "patches": patches}),
    }


def adding(path, value):
    return flux_overlay([{"op": "add", "path": path, "value": value}])


OWN_TARGET = (
    MERGE[0]["patch"]
    .replace("name: any", "name: edge")
    .replace("kind: Any", f"apiVersion: controlplane.cluster.x-k8s.io/v1beta1\nkind: {KCP}")
)
GIVEN_BY_AN_OVERLAY = {
    "a target that names no kind": adding(
        "/spec/patches", [VOLUMES[0] | {"target": {"kind": "Kube.*Plane", "name": "edge"}}]
    ),
    "a merge patch": flux_overlay(values(flux("./base", patches=MERGE))[0]),
    "a list": adding("/spec/patches", ADD),
    "a patch that needs no edit": adding("/spec/patches", VOLUMES),
    "an item with no target": adding("/spec/patches/-", {"patch": OWN_TARGET})
    | {"sync/a.yaml": flux("./base", patches=[])},
}


@pytest.mark.parametrize("paths", [["."], ["base"], ["base", "sync"]], ids=" ".join)
@pytest.mark.parametrize("case", GIVEN_BY_AN_OVERLAY)
def test_a_patch_that_an_overlay_gives_to_a_flux_object_holds_what_it_patches(tree, case, paths):
    tree.save(BASE | GIVEN_BY_AN_OVERLAY[case])
    git(tree.folder, "init")
    before = tree.files()

    status, printed = tree.convert(*paths)

    assert (status, tree.files()) == (1, before)
    assert any(line.startswith("prod/kustomization.yaml:") for line in printed), printed


def test_an_overlay_s_patch_that_holds_in_both_versions_is_proved(tree):
    replicas = values(operations(KCP, "op: add, path: /spec/replicas, value: 3"))[0]["patches"]
    tree.save(BASE | adding("/spec/patches", replicas))

    status, printed = tree.convert()

    assert (status, printed[-1]) == (0, "proved 3 builds")


@pytest.mark.parametrize("case", UNBUILT)
def test_such_a_patch_in_the_rest_of_the_repository_holds_it_until_excluded(tree, case):
    tree.save(BASE | {"sync/a.yaml": UNBUILT[case]})
    git(tree.folder, "init")
    before = tree.files()

    status, printed = tree.convert("base")

    assert (status, tree.files()) == (1, before)
    assert (
        "sync/a.yaml: convert by hand: this may patch base/cluster.yaml, but is not in this run; "
        'add "sync/a.yaml" to the command, or --exclude it if it is for other files'
    ) in printed
    assert tree.convert("base", exclude=["sync"])[0] == 0


def test_an_outside_object_whose_folder_is_known_holds_no_other(tree):
    other = {"other/a.yaml": BASE["base/cluster.yaml"], "a.yaml": flux("./other", patches=MERGE)}
    tree.save(BASE | other)
    git(tree.folder, "init")

    assert tree.convert("base")[0] == 0
