"""Our output means what upstream's does, except where we differ on purpose."""

import json

import pytest

from keelhook.conversion import convert
from tests.conversion import schemas
from tests.conversion.objects import across, body, exactly, without_notes
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared

RECORDING = SHARED / "recorded" / "conversions.jsonl"
LINES = RECORDING.read_text().splitlines() if RECORDING.exists() else []
CASES = [pytest.param(case, id=case["name"]) for case in map(json.loads, LINES)]

# The field in which we differ, and our value for it. None is absent.
DIFFERENCES = {
    "Metal3Cluster/v1beta1/noCloudProvider-false-alone": ("spec.cloudProviderEnabled", True),
    "Metal3Data/v1beta1/index-over-int32": ("spec.index", None),
    "Metal3Machine/v1beta1/annotated-then-image-added": ("spec.image.checksum", "abc"),
    "Metal3Machine/v1beta1/time-with-offset-and-fraction": (
        "status.lastUpdated",
        "2026-03-01T12:00:00.5+02:00",
    ),
}


def expected_of(case):
    expected = without_notes(case["output"])
    if case["name"] in DIFFERENCES:
        path, ours = DIFFERENCES[case["name"]]
        *parents, name = path.split(".")
        node = expected
        for parent in parents:
            node = node[parent]
        assert node.get(name) != ours
        node[name] = ours
    return schemas.without_empties(expected)


@pytest.mark.parametrize("case", [case for case in CASES if not case.values[0].get("error")])
def test_output_means_the_same_as_upstreams(case):
    ours = convert(case["input"], case["output"]["apiVersion"]).object

    assert schemas.without_empties(without_notes(ours)) == expected_of(case)


@pytest.mark.parametrize("case", CASES)
def test_every_input_comes_back_even_where_upstream_fails(case):
    assert exactly(body(across(across(case["input"])))) == exactly(body(case["input"]))
