"""A ${VARIABLE} in a file is no fault, and causes none in the fields beside it."""

import pytest

from keelhook.objects.variables import holds_variable
from tests.support.judging import validate
from tests.webhooks.rules.objects import NUTANIX_MACHINE, manifest
from tests.webhooks.rules.tenants import identity

X = "${X}"
BESIDE_A_VARIABLE = {
    "customDeploy": manifest("Metal3Machine", {"customDeploy": X}),
    "customDeploy of a template": manifest("Metal3MachineTemplate", {"customDeploy": X}),
    "fromBootMAC": manifest(
        "Metal3DataTemplate", {"metaData": {"fromHostInterfaces": [{"key": "a", "fromBootMAC": X}]}}
    ),
    "fromPoolAnnotation": manifest(
        "Metal3DataTemplate",
        {"networkData": {"networks": {"ipv6": [{"id": "a", "fromPoolAnnotation": X}]}}},
    ),
    "deviceID": manifest(
        "NutanixMachine",
        {**NUTANIX_MACHINE, "gpus": [{"type": "deviceID", "deviceID": X}]},
        version="v1beta1",
    ),
    "list of namespaces": identity("aws", {"list": X}),
}


@pytest.mark.parametrize("case", BESIDE_A_VARIABLE)
def test_a_field_that_holds_a_variable_is_not_missing(case):
    obj = BESIDE_A_VARIABLE[case]

    assert {each.severity for each in validate(obj, from_file=True).findings} == {"not-checked"}
    assert not validate(obj).allowed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, True) for text in ("a${B}c", "${ B }", "${#B}", "${1B}", "${A:=${B:={}}}")),
        *((text, False) for text in ("$B", "${B", "${}", "{{ B }}")),
    ],
)
def test_what_counts_as_a_variable(text, expected):
    assert holds_variable(text) is expected
