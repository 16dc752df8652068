"""The patches that a ClusterClass applies to Metal3 templates."""

import json

import pytest

from keelhook.conversion import V1BETA1, V1BETA2
from tests.tools.migrate.converting import block, both_sides, converted, manifest, values

MACHINES, CLUSTERS = "Metal3MachineTemplate", "Metal3ClusterTemplate"
SPEC = "/spec/template/spec"
FIRST_PATH = "spec.patches[0].definitions[0].jsonPatches[0].path"


IMAGE = {"url": "http://a/old", "checksum": "old"}


def cluster_class(kind, patches, version=V1BETA1, spec=None):
    """The patches start on line 12. The class's template follows."""
    is_new = version == V1BETA2
    head = f"""
        apiVersion: cluster.x-k8s.io/{version.partition("/")[2]}
        kind: ClusterClass
        spec:
          infrastructure: {{{"templateRef" if is_new else "ref"}: {{apiVersion: {version}, kind: {kind}, name: t}}}}
          variables:
          - {{name: plain, required: true, schema: {{openAPIV3Schema: {{properties: {{url: {{type: string}}}}}}}}}}
          - {{name: full, required: true, schema: {{openAPIV3Schema: {{properties: {{format: {{type: string}}}}}}}}}}
          patches:
          - definitions:
            - selector: {{apiVersion: {version}, kind: {kind}, matchResources: {{infrastructureCluster: true}}}}
              jsonPatches:
    """  # noqa: E501
    machine = {
        "image": IMAGE | {"diskFormat" if is_new else "format": "raw"},
        "hostSelector": {"matchLabels": {"a": "b"}, "matchExpressions": [{"key": "b"}]},
    }
    spec = spec or (
        machine if kind == MACHINES else {"controlPlaneEndpoint": {"host": "a", "port": 1}}
    )
    body = f"metadata: {{name: t}}\nspec: {{template: {{spec: {json.dumps(spec)}}}}}\n"
    return f"{block(head)}{block(patches, 6)}\n---\n{manifest(kind, body, version)}"


def operations_of(text):
    return values(text)[0]["spec"]["patches"][0]["definitions"][0]["jsonPatches"]


BOTH_WAYS = {
    "a path": (
        MACHINES,
        f"""
          - op: replace
        <   path: "{SPEC}/image/format" # why
        >   path: "{SPEC}/image/diskFormat" # why
            valueFrom: {{variable: format}}
        """,
    ),
    "a removal": (
        MACHINES,
        f"""
        < - {{op: remove, path: {SPEC}/image/format}}
        > - {{op: remove, path: {SPEC}/image/diskFormat}}
        """,
    ),
    "a value": (
        MACHINES,
        f"""
          - op: add
            path: {SPEC}/image
            value:
        <     format: raw # small
        >     diskFormat: raw # small
              url: http://a/b
              checksum: abc
        """,
    ),
    "a value of another shape": (
        CLUSTERS,
        f"""
          - op: add
            path: {SPEC}/failureDomains
        <   value: {{a: {{controlPlane: true}}}}
        >   value: [{{name: a, controlPlane: true}}]
        """,
    ),
    "a template": (
        MACHINES,
        f"""
          - op: add
            path: {SPEC}/image
            valueFrom:
              template: |
                url: {{{{ .image.url }}}}
                checksum: {{{{ .image.checksum }}}}
                {{{{- if .image.format }}}}
        <       format: {{{{ .image.format }}}}
        >       diskFormat: {{{{ .image.format }}}}
                {{{{- end }}}}
        """,
    ),
    "a variable whose schema has no field that differs": (
        MACHINES,
        f"- {{op: add, path: {SPEC}/image, valueFrom: {{variable: plain}}}}",
    ),
    "paths that both versions have": (
        MACHINES,
        f"""
          - {{op: add, path: {SPEC}/hostSelector/matchLabels/a~1format, value: x}}
          - {{op: add, path: {SPEC}/hostSelector/matchExpressions/-, value: {{key: a}}}}
        """,
    ),
}


@pytest.mark.parametrize("case", BOTH_WAYS)
def test_selectors_paths_and_values_are_rewritten(case):
    kind, picture = BOTH_WAYS[case]
    before, after = both_sides(picture)
    old, new = cluster_class(kind, before), cluster_class(kind, after, V1BETA2)

    assert converted(old) == (new, [])
    assert converted(new) == (new, [])
    assert converted(new, V1BETA1) == (old, [])


def test_a_negated_flag_changes_path_and_value():
    old = cluster_class(CLUSTERS, f"- {{op: add, path: {SPEC}/noCloudProvider, value: true}}")
    patch = f"- {{op: add, path: {SPEC}/cloudProviderEnabled, value: false}}"

    assert converted(old) == (cluster_class(CLUSTERS, patch, V1BETA2), [])


def test_going_down_warns_that_the_flag_gains_an_opposite():
    patch = f"- {{op: add, path: {SPEC}/cloudProviderEnabled, value: true}}"

    assert converted(cluster_class(CLUSTERS, patch, V1BETA2), V1BETA1) == (
        cluster_class(CLUSTERS, patch),
        [
            f"12:19: warning: {FIRST_PATH}: a template that sets this gains "
            "spec.template.spec.noCloudProvider; patch both, so they agree"
        ],
    )


def test_another_providers_patches_stay():
    patch = f"- {{op: remove, path: {SPEC}/image/format}}"

    text, notices = converted(cluster_class("NutanixMachineTemplate", patch))

    assert (operations_of(text), notices) == (values(patch)[0], [])


BY_HAND = {
    "a variable that must be negated": (
        CLUSTERS,
        "noCloudProvider, valueFrom: {variable: bare}",
        'the variable "bare" sets spec.template.spec.noCloudProvider, which differs in v1beta2; '
        "change the variable, or use valueFrom.template",
    ),
    "a variable that holds a renamed field": (
        MACHINES,
        "image, valueFrom: {variable: full}",
        'the variable "full" sets spec.template.spec.image.format, which differs in v1beta2; '
        "patch its fields one by one, or use valueFrom.template",
    ),
    "a template that may print anything": (
        MACHINES,
        "image, valueFrom: {template: '{{ toJson .image }}'}",
        "its template must print spec.template.spec.image as v1beta2 has it; "
        "patch each field that differs on its own, from a value or a variable, "
        "with enabledIf in place of `if`",
    ),
    "a key of a map that becomes a list": (
        CLUSTERS,
        "failureDomains/a, value: {}",
        f'"{SPEC}/failureDomains/a" leads into a field that differs in v1beta2; '
        "write all of that field in one operation",
    ),
    "a value that would lose something": (
        MACHINES,
        "dataTemplate, value: {name: a, uid: u}",
        'spec.template.spec.dataTemplate.uid: v1beta2 cannot hold "u", so it is left out; '
        "then take that field out of the patch",
    ),
}


@pytest.mark.parametrize("case", BY_HAND)
def test_a_patch_that_cannot_be_converted_is_left_and_reported(case):
    kind, rest, why = BY_HAND[case]
    patch = f"- {{op: add, path: {SPEC}/{rest}}}"

    text, notices = converted(cluster_class(kind, patch))

    assert operations_of(text) == values(patch)[0]
    assert notices == [
        f"12:19: convert by hand: {FIRST_PATH}: this patch is left as it is: {why}. "
        f"Until then, the class reads each {kind} as v1beta1"
    ]


@pytest.mark.parametrize(("placeholder", "op"), [("", "add"), ("old", "replace")])
def test_replace_becomes_add_where_the_template_loses_its_placeholder(placeholder, op):
    patch = f"- {{op: replace, path: {SPEC}/providerID, value: a}}"

    text, notices = converted(cluster_class(MACHINES, patch, spec={"providerID": placeholder}))

    assert (operations_of(text)[0]["op"], notices) == (op, [])


def test_a_patch_that_empties_a_field_becomes_its_removal():
    patch = f"- {{op: add, path: {SPEC}/image/format, value: ''}}"

    text, notices = converted(cluster_class(MACHINES, patch))

    assert operations_of(text) == [{"op": "remove", "path": f"{SPEC}/image/diskFormat"}]
    assert notices == []


def test_a_removal_of_a_field_that_the_target_lacks_is_left_out():
    patch = f"- {{op: remove, path: {SPEC}/dataTemplate/uid}}"

    _, notices = converted(cluster_class(MACHINES, patch))

    assert notices == [
        f"12:22: warning: {FIRST_PATH}: this is left out, since it would do nothing in v1beta2"
    ]
