"""What is reported, on which line, and what the output then holds."""

import pytest

from keelhook.conversion import V1BETA1, V1BETA2
from keelhook.conversion.metal3 import GROUP
from tests.tools.migrate.converting import block, converted, manifest, values

# The kind, the spec before (on line 3) and after, and the reports.
UP = {
    "a field that v1beta2 lacks": (
        "Metal3DataTemplate",
        "{templateReference: old, clusterName: a}",
        "{clusterName: a}",
        '3:8: lost: spec.templateReference: v1beta2 cannot hold "old", so it is left out',
    ),
    "a reference's detail": (
        "Metal3Machine",
        "{dataTemplate: {name: a, uid: u}}",
        "{dataTemplate: {name: a}}",
        '3:32: lost: spec.dataTemplate.uid: v1beta2 cannot hold "u", so it is left out',
    ),
    "both a loss and a refusal": (
        "Metal3Remediation",
        "{strategy: {timeout: 1.5s}}",
        "{strategy: {timeoutSeconds: 1}}",
        "3:19: lost: spec.strategy.timeout: v1beta2 holds this as 1 second",
        "3:19: will be refused: spec.strategy.timeout: 1 s is too short for a reboot; "
        "allow at least 100 seconds [keelhook: metal3-remediation]",
    ),
    "a new bound": (
        "Metal3DataTemplate",
        "{networkData: {links: {vlans: [{mtu: 1000}]}}}",
        "{networkData: {links: {vlans: [{mtu: 1000}]}}}",
        "3:39: will be refused: spec.networkData.links.vlans[0].mtu: is 1000; "
        "v1beta2 needs at least 1280",
    ),
    "a refusal in a map that became a list": (
        "Metal3DataTemplate",
        "{networkData: {links: {bonds: [{parameters: {miimon: 100}}]}}}",
        "{networkData: {links: {bonds: [{parameters: [{name: miimon, value: 100}]}]}}}",
        "3:52: will be refused: spec.networkData.links.bonds[0].parameters.miimon: "
        "v1beta2 takes only a mapping as a parameter's value, not 100",
    ),
    "a variable whose value needs converting": (
        "Metal3Remediation",
        "{strategy: {timeout: '${T}'}}",
        "{strategy: {timeoutSeconds: '${T}'}}",
        "3:19: convert by hand: spec.strategy.timeout: its value is not known; "
        "timeoutSeconds takes a whole number of seconds, such as 300",
    ),
    "a variable for a whole block": (
        "Metal3Machine",
        "{image: '${IMAGE}'}",
        "{image: '${IMAGE}'}",
        "3:8: convert by hand: spec.image: its value is not known; "
        "what it stands for must have the form of v1beta2",
    ),
    "the new field, too early": (
        "Metal3Machine",
        "{image: {diskFormat: raw}}",
        "{image: {diskFormat: raw}}",
        "3:16: warning: spec.image.diskFormat: this had no effect before, "
        "and takes effect in v1beta2",
    ),
    "the new field beside the old": (
        "Metal3Machine",
        "{image: {diskFormat: vdi, format: raw}}",
        "{image: {diskFormat: raw}}",
        "3:16: lost: spec.image.diskFormat: this had no effect before, "
        "and is replaced by what had; remove one of them",
    ),
}
DOWN = {
    "a field that v1beta1 lacks": (
        "Metal3MachineTemplate",
        "{template: {metadata: {labels: {a: b}}, spec: {}}}",
        "{template: {spec: {}}}",
        "3:19: lost: spec.template.metadata: v1beta1 cannot hold it, so it is left out",
    ),
}


@pytest.mark.parametrize("case", UP | DOWN)
def test_objects(case):
    kind, before, after, *expected = (UP | DOWN)[case]
    source, target = (V1BETA1, V1BETA2) if case in UP else (V1BETA2, V1BETA1)

    assert converted(manifest(kind, f"spec: {before}\n", source), target) == (
        manifest(kind, f"spec: {after}\n", target),
        expected,
    )


OTHER_VERSION = "is left as it is; only v1beta1 and v1beta2 are converted"
UNTOUCHED = {
    "only the apiVersion was raised": (
        manifest("Metal3Machine", "spec: {image: {format: raw}}", V1BETA2),
        "3:16: will be refused: spec.image.format: v1beta2 has no such field; "
        "write spec.image.diskFormat instead, or convert from the old apiVersion",
    ),
    "an older object": (
        manifest("Metal3Machine", "spec: {}", f"{GROUP}/v1alpha5"),
        f'1:1: convert by hand: apiVersion: "{GROUP}/v1alpha5" {OTHER_VERSION}',
    ),
    "an older reference": (
        f"ref:\n  apiVersion: {GROUP}/v1alpha5\n  kind: Metal3Machine\n",
        f'2:3: warning: ref.apiVersion: "{GROUP}/v1alpha5" {OTHER_VERSION}',
    ),
    "a variable for the version": (
        manifest("Metal3Machine", "spec: {}", f"{GROUP}/${{V}}"),
        f'1:1: convert by hand: apiVersion: "{GROUP}/${{V}}" {OTHER_VERSION}',
    ),
    "a manifest inside a string": (
        f"data: |\n{block(manifest('Metal3Machine', 'spec: {}'), 2)}",
        f"1:1: warning: data: this text names a Metal3 kind and {V1BETA1}, and is left as it is",
    ),
    "a Kustomize patch of another kind": (
        "patches:\n- {target: {kind: Other}, patch: '[{op: remove, path: /spec/image/format}]'}\n",
    ),
}


@pytest.mark.parametrize("case", UNTOUCHED)
def test_what_is_left_as_it_is(case):
    text, *expected = UNTOUCHED[case]

    assert converted(text) == (text, expected)


def test_lines_are_those_of_the_input():
    first = manifest("Metal3Machine", "status:\n  ready: true\n")
    second = manifest("Metal3Machine", "status:\n  phase: Running\n")

    text, notices = converted(f"{first}---\n{second}")

    assert [obj["status"] for obj in values(text)] == [
        {"initialization": {"provisioned": True}},
        {},
    ]
    assert notices == ['9:3: lost: status.phase: v1beta2 cannot hold "Running", so it is left out']


def test_a_layout_that_cannot_be_edited_safely_leaves_the_file_as_it_is():
    """Without the empty field above it, the comment would become part of the block scalar."""
    body = 'spec:\n  failureDomain: |-\n    a\n  providerID: ""\n    # why\n  other: 1\n'
    text = manifest("Metal3Machine", body)

    assert converted(text) == (
        text,
        [
            "1:1: convert by hand: this document's layout cannot be edited safely, "
            "so the file is left as it is"
        ],
    )
