"""A patch that needs a person is reported with the edit to make, and its class still works."""

import json

import pytest

from tests.tools.migrate.classes.building import (
    API_SERVER,
    ARGS,
    CONFIG,
    ON_MACHINES,
    ON_WORKERS,
    SPEC,
    add,
    api_server,
    cluster_class,
    patch,
)
from tests.tools.migrate.classes.law import assert_law, convert_all
from tests.tools.migrate.classes.topology import combinations, the_class
from tests.tools.migrate.converting import values

CLUSTERS = combinations(
    a=[True, False], tag=["", "v1"], flags=[{"b": "1"}], server=[{"extraArgs": {"b": "1"}}]
)
ARGUMENTS = api_server(extraArgs={"d": "1", "m": "2"}, timeoutForControlPlane="5m")
SCHEMAS = {
    "tag": {"type": "string", "default": ""},
    "server": {"type": "object", "properties": {"extraArgs": {"type": "object"}}},
}
CLUSTER_CONFIG = f"{CONFIG}/clusterConfiguration"
WORKERS = patch(add(f"{SPEC}/verbosity", 2), selector=ON_WORKERS)
REPOSITORY = add(f"{CLUSTER_CONFIG}/imageRepository", variable="tag")
EACH_FIELD = (
    "patch each field that differs on its own, from a value or a variable, "
    "with enabledIf in place of `if`"
)
TWO_BRANCHES = "{{ if .a }}\nextraArgs:\n  b: x\n{{ else }}\nextraArgs:\n  a: x\n{{ end }}\n"

#: The patches, the edit that is advised, and the patches after that edit.
BY_HAND = {
    "a variable that holds arguments": (
        [patch(add(API_SERVER, variable="server"))],
        "patch its fields one by one, or use valueFrom.template",
        [patch(add(ARGS, variable="server.extraArgs"))],
    ),
    "an entry among a variable's": (
        [patch(add(ARGS, variable="flags"), add(f"{ARGS}/a", "x"))],
        "set all of that map in one operation",
        [patch(add(ARGS, variable="flags"))],
    ),
    "a template that may print anything": (
        [patch(add(API_SERVER, template="{{ toJson (deepCopy .server) }}"))],
        EACH_FIELD,
        [patch(add(ARGS, variable="server.extraArgs"), when="{{ .a }}")],
    ),
    "optional arguments that are out of order": (
        [patch(add(ARGS, template="z: x\n{{ if .a }}\nb: x\n{{ end }}\n"))],
        EACH_FIELD,
        [patch(add(ARGS, {"z": "x"})), patch(add(f"{ARGS}/b", "x"), when="{{ .a }}")],
    ),
    "arguments that two branches give": (
        [patch(add(API_SERVER, template=TWO_BRANCHES))],
        EACH_FIELD,
        [patch(add(ARGS, {"a": "x"})), patch(add(ARGS, {"b": "x"}), when="{{ .a }}")],
    ),
    "a condition that is no expression": (
        [
            patch(add(f"{ARGS}/a", "x"), when="{{ $a := .a }}{{ $a }}"),
            patch(add(f"{ARGS}/e", "x")),
        ],
        "write that enabledIf as {{ if CONDITION }}true{{ end }}",
        [
            patch(add(f"{ARGS}/a", "x"), when="{{ if .a }}true{{ end }}"),
            patch(add(f"{ARGS}/e", "x")),
        ],
    ),
    "a field that overrode the Cluster": (
        [patch(add(f"{CLUSTER_CONFIG}/networking/podSubnet", variable="tag"))],
        "set it in each Cluster, and delete this operation",
        [],
    ),
    "an empty default beside other operations": (
        [patch(REPOSITORY, add(f"{CONFIG}/verbosity", 1))],
        "move this operation to a patch with enabledIf: '{{ if .tag }}true{{ end }}'",
        [patch(REPOSITORY, when="{{ if .tag }}true{{ end }}")],
    ),
    "a block into which a field has moved": (
        [patch(add(f"{CONFIG}/initConfiguration", {"skipPhases": ["a"]}))],
        "patch the fields of spec.template.spec.kubeadmConfigSpec.initConfiguration one by one",
        [patch(add(f"{CONFIG}/initConfiguration/skipPhases", ["a"]))],
    ),
    "an argument after an extension": (
        [{"external": {"generateExtension": "a.b"}}, patch(add(f"{ARGS}/a", "x"))],
        "move this patch ahead of the external ones",
        [patch(add(f"{ARGS}/a", "x")), {"external": {"generateExtension": "a.b"}}],
    ),
}


def class_with(patches):
    workers = {name: {"verbosity": 1} for name in ("small", "large")}
    return cluster_class(*patches, WORKERS, control_plane=ARGUMENTS, schemas=SCHEMAS, **workers)


def by_hand(reports):
    return [each for each in reports if ": convert by hand: " in each]


@pytest.mark.parametrize("case", BY_HAND)
def test_the_class_works_meanwhile_and_the_edit_lets_it_convert(helm, case):
    patches, edit, edited = BY_HAND[case]
    before = class_with(patches)

    after, reports = convert_all(before)

    [report] = by_hand(reports)
    assert report.endswith(
        f"; {edit}. Until then, the class reads each KubeadmControlPlaneTemplate as v1beta1"
    )
    assert "bootstrap.cluster.x-k8s.io/v1beta1" not in after
    assert_law(helm, before, after, CLUSTERS)
    again, reports = convert_all(after)
    assert (again, len(by_hand(reports))) == (after, 1)

    # The templates are in v1beta2 by now.
    objects = values(after)
    mended = the_class(values(class_with(edited)))["spec"]["patches"]
    the_class(objects)["spec"]["patches"] = mended
    mended[-1]["definitions"][0]["selector"]["apiVersion"] = "bootstrap.cluster.x-k8s.io/v1beta2"
    finished, reports = convert_all("\n---\n".join(map(json.dumps, objects)))
    assert (by_hand(reports), "/v1beta1" in finished) == ([], False)


def test_a_metal3_kind_keeps_its_version_too(helm):
    before = cluster_class(patch(add(f"{SPEC}/image", variable="image"), selector=ON_MACHINES))

    after, reports = convert_all(before)

    assert by_hand(reports)[0].endswith("the class reads each Metal3MachineTemplate as v1beta1")
    assert_law(helm, before, after, [{"image": {"url": "http://a/b", "format": "raw"}}])


def test_a_class_without_its_templates_is_not_guessed_at():
    alone = class_with([]).partition("---")[0]

    after, reports = convert_all(alone)

    [report] = by_hand(reports)
    assert 'depends on the KubeadmConfigTemplate "small" that it patches; give the whole' in report
    assert after.count("bootstrap.cluster.x-k8s.io/v1beta1") == 3


def test_templates_of_one_name_must_agree():
    other = cluster_class(control_plane=api_server(extraArgs={"a": "1"})).split("---\n")[1]

    _, reports = convert_all(class_with([patch(add(f"{ARGS}/b", "x"))]) + "---\n" + other)

    assert 'the run has several KubeadmControlPlaneTemplate named "main"' in by_hand(reports)[0]


def test_one_class_of_a_list_does_not_hold_back_another():
    stuck = values(class_with(BY_HAND["a variable that holds arguments"][0]))
    sound = the_class(values(class_with([patch(add(f"{ARGS}/a", "x"))])))
    listed = {"apiVersion": "v1", "kind": "List", "items": [*stuck, sound]}

    [result] = values(convert_all(json.dumps(listed))[0])

    assert ["/v1beta1" in str(result["items"][n]) for n in (0, -1)] == [True, False]


@pytest.mark.parametrize("place", ["reference", "selector"])
def test_a_version_that_is_a_variable_keeps_references_and_selectors_together(place):
    version = "controlplane.cluster.x-k8s.io/v1beta1"
    head, middle, rest = class_with([patch(add(f"{ARGS}/a", "x"))]).split(version, 2)
    versions = [version, version.replace("v1beta1", "${VERSION}")]
    reference, selector = reversed(versions) if place == "reference" else versions
    before = head + reference + middle + selector + rest

    after, reports = convert_all(before)

    spec = the_class(values(after))["spec"]
    assert spec["controlPlane"]["templateRef"]["apiVersion"] == reference
    assert spec["patches"][0] == the_class(values(before))["spec"]["patches"][0]
    assert '${VERSION}" is left as it is' in by_hand(reports)[0]
