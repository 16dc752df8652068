"""Our output means what upstream's does, except where we differ on purpose."""

import json

import pytest

from keelhook.conversion import V1BETA1, convert
from tests.conversion import schemas
from tests.conversion.objects import KINDS, across, body, exactly, rename_path, without_notes
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared

RECORDING = SHARED / "recorded" / "conversions.jsonl"
LINES = RECORDING.read_text().splitlines() if RECORDING.exists() else []
CASES = [pytest.param(case, id=case["name"]) for case in map(json.loads, LINES)]

WITH_ZEROS = SHARED / "recorded" / "zeros.jsonl"
ZERO_CASES = [*map(json.loads, WITH_ZEROS.read_text().splitlines() if WITH_ZEROS.exists() else [])]

ZEROS = ("0", "false")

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
    return expected


def leaves(value, path=()):
    """Each scalar by its path, as JSON. Go writes or omits "" at will, but 0 and false count."""
    if isinstance(value, dict | list):
        for part, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(child, (*path, part))
    elif value not in (None, ""):
        yield path, json.dumps(value)


@pytest.mark.parametrize("case", [case for case in CASES if not case.values[0].get("error")])
def test_output_means_the_same_as_upstreams(case):
    source, target = case["input"], case["output"]["apiVersion"]
    ours = set(leaves(without_notes(convert(source, target).object)))
    theirs = set(leaves(expected_of(case)))

    given = {
        (rename_path(source["kind"], path, target)[-1], value) for path, value in leaves(source)
    }
    if ("noCloudProvider", "true") in {(path[-1], value) for path, value in leaves(source)}:
        given.add(("cloudProviderEnabled", "false"))
    for path, value in ours - theirs:
        # Upstream drops some zeros in a status, or going down. We keep them.
        assert value in ZEROS, path
        assert (path[-1], value) in given, path
    for path, value in theirs - ours:
        # A v1beta1 client cannot tell a zero from absent, and we make up no status.
        assert value in ZEROS, path
        assert target == V1BETA1 or path[0] not in source, path


@pytest.mark.parametrize("case", CASES)
def test_every_input_comes_back_even_where_upstream_fails(case):
    assert exactly(body(across(across(case["input"])))) == exactly(body(case["input"]))


def stored_spec(obj):
    return exactly(
        schemas.with_defaults(obj, schemas.schema_of(obj["kind"], "v1beta2")).get("spec")
    )


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_each_zero_is_written_or_left_out_exactly_as_upstream_does(kind):
    cases = [case for case in ZERO_CASES if case["input"]["kind"] == kind]
    assert cases

    for case in cases:
        served, in_a_file = across(case["input"]), across(case["input"], notes=False)
        assert stored_spec(served) == stored_spec(case["output"]), case["name"]
        assert stored_spec(in_a_file) == stored_spec(case["output"]), case["name"]
        assert exactly(body(across(served))) == exactly(body(case["input"])), case["name"]
