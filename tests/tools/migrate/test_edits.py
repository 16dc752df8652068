"""What changes in a file, and what stays. `<` marks a line before, and `>` a line after."""

import json

import pytest

from keelhook.conversion import V1BETA1, V1BETA2, convert
from tests.tools.migrate.converting import block, both_sides, converted, manifest, values

BOTH_WAYS = {
    "comments, order, quotes and indentation": (
        "Metal3Machine",
        """
          # größe ✓
          spec:
              image:   # which one
                  url:    'http://a/b'

                  # was qcow2
        <         "format":  'raw'   # small
        >         "diskFormat":  'raw'   # small
                  checksum: "0755"
          metadata: {name: y}
        """,
    ),
    "brackets": (
        "Metal3Machine",
        """
        < spec: { image: {format: raw,url: "http://a/b",checksum: c} }
        > spec: { image: {diskFormat: raw,url: "http://a/b",checksum: c} }
        """,
    ),
    "variables": (
        "Metal3Machine",
        """
          spec:
            providerID: "${ID}"
            image:
              url: ${URL:=http://a/b}
              checksum: ${SUM}
        <     format: ${FORMAT}
        >     diskFormat: ${FORMAT}
        """,
    ),
    "a list at its key's column": (
        "Metal3DataTemplate",
        """
          spec:
            metaData:
        <     prefixesFromIPPool:
        >     prefixesFromPool:
              - {key: k, name: pool, apiGroup: ipam.metal3.io, kind: IPPool}
        """,
    ),
    "a map and a list": (
        "Metal3Cluster",
        """
          spec:
            failureDomains:
              # upstairs
        <     a:  # first
        >     - name: a  # first
                controlPlane: true
        """,
    ),
    "a field that moves deeper": (
        "Metal3Machine",
        """
          status:
        <   ready: true # at last
        >   initialization:
        >     provisioned: true # at last
        """,
    ),
    "a duration": (
        "Metal3Remediation",
        """
          spec:
            strategy:
        <     timeout: 5m0s # slow BMC
        >     timeoutSeconds: 300 # slow BMC
        """,
    ),
}
UP = {
    "a negated flag": (
        "Metal3Cluster",
        """
          spec:
        <   noCloudProvider: yes # bare metal
        >   cloudProviderEnabled: false # bare metal
        """,
    ),
    "an empty value goes, and its comment stays": (
        "Metal3Machine",
        """
          spec:
        <   providerID: "" # set later
        >   # set later
            automatedCleaningMode: metadata
        """,
    ),
    "a comment that moves below a block scalar stays a comment": (
        "Metal3Machine",
        """
          status:
        <   failureReason: |-
        <     CreateError
        <   addresses: [{type: InternalIP, address: a}]
        <         # why
        <   failureMessage: broken
        >   deprecated:
        >     v1beta1:
        >       failureReason: |-
        >         CreateError
        >       # why
        >       failureMessage: broken
        >   addresses: [{type: InternalIP, address: a}]
        """,
    ),
    "a spelling gets no note": (
        "Metal3Remediation",
        """
          metadata: {name: a}
        < spec: {strategy: {timeout: 300s}}
        > spec: {strategy: {timeoutSeconds: 300}}
        """,
    ),
    "an anchor's other user keeps its value": (
        "Metal3Machine",
        """
          spec:
        <   image: &image {format: raw}
        >   image: &image {diskFormat: raw}
        < other: *image
        > other:
        >   format: raw
        """,
    ),
}


def sides(kind, picture):
    before, after = both_sides(picture)
    return manifest(kind, before), manifest(kind, after, V1BETA2)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
@pytest.mark.parametrize("case", BOTH_WAYS | UP)
def test_going_up_changes_only_what_must_change_and_only_once(case, newline):
    old, new = (text.replace("\n", newline) for text in sides(*(BOTH_WAYS | UP)[case]))

    assert converted(old) == (new, [])
    assert converted(new) == (new, [])
    assert converted(old.rstrip()) == (new.rstrip(), [])


@pytest.mark.parametrize("case", BOTH_WAYS)
def test_going_down_gives_the_old_text_back(case):
    old, new = sides(*BOTH_WAYS[case])

    assert converted(new, V1BETA1) == (old, [])
    assert converted(old, V1BETA1) == (old, [])


def test_bare_lines_of_variables_stay():
    old, new = sides(
        "Metal3Machine",
        """
          spec:
            image:
          ${MORE_IMAGE}
        <     format: raw
        >     diskFormat: raw
            ${A}${B:=""}
            automatedCleaningMode: metadata
        """,
    )

    assert converted(old) == (
        new,
        ["1:1: warning: a line holds only a ${VARIABLE}; what it adds must suit v1beta2"],
    )


def test_other_kinds_and_empty_documents_stay():
    others = (
        f"---\n# nothing\n---\n{manifest('NutanixMachine', 'spec: {image: {format:  raw}}')}\n"
        "...\n---\n- just\n-   values\n--- # last\n"
    )
    old, new = sides(*BOTH_WAYS["brackets"])

    assert converted(others + old) == (others + new, [])


def test_references_to_metal3_kinds_are_raised():
    old, new = both_sides(
        f"""
          apiVersion: example.com/v1
          kind: Server
          metadata:
            ownerReferences:
        <   - {{kind: Metal3Cluster, apiVersion: '{V1BETA1}', name: a}}
        >   - {{kind: Metal3Cluster, apiVersion: '{V1BETA2}', name: a}}
            - {{kind: AWSCluster, apiVersion: {V1BETA1}, name: a}}
            - {{kind: Metal3Cluster, apiGroup: infrastructure.cluster.x-k8s.io, name: a}}
          spec:
            infrastructureRef:
        <     apiVersion: {V1BETA1} # ours
        >     apiVersion: {V1BETA2} # ours
              kind: Metal3Machine
        """
    )

    assert converted(old) == (new, [])
    assert converted(new, V1BETA1) == (old, [])


def machine(version, key):
    return {"apiVersion": version, "kind": "Metal3Machine", "spec": {"image": {key: "raw"}}}


@pytest.mark.parametrize("indent", [None, 4])
@pytest.mark.parametrize(
    "wrap",
    [
        pytest.param(lambda obj: obj, id="an object"),
        pytest.param(lambda obj: [obj, obj], id="an array"),
        pytest.param(lambda obj: {"apiVersion": "v1", "kind": "List", "items": [obj]}, id="a List"),
        pytest.param(
            lambda obj: {
                "apiVersion": obj["apiVersion"],
                "kind": "Metal3MachineList",
                "items": [obj, {"spec": obj["spec"]}],
            },
            id="a list that lends its type",
        ),
    ],
)
def test_json_stays_json(wrap, indent):
    old = json.dumps(wrap(machine(V1BETA1, "format")), indent=indent)
    new = json.dumps(wrap(machine(V1BETA2, "diskFormat")), indent=indent)

    assert converted(old) == (new, [])


def test_an_exports_notes_become_fields_again():
    body = block(
        """
        metadata: {name: a, namespace: edge}
        spec:
          template: {spec: {dataTemplate: {name: net}}}
          failureDomainDataTemplates:
          - {failureDomain: rack, dataTemplate: {name: net-rack}}
        """
    )
    [stored] = values(manifest("Metal3MachineTemplate", body, V1BETA2))
    export = json.dumps(convert(stored, V1BETA1).object, indent=2)

    text, notices = converted(export)

    assert "keelhook.io/note" in export
    assert (json.loads(text), notices) == (stored, [])
