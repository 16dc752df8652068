"""Laws of the Cluster API tables, on seeded objects."""

import copy
import json
import random
import re

import jsonschema

from keelhook.conversion.remarks import Impact
from keelhook.objects.paths import ABSENT, same, value_at, walk, with_value
from tests.conversion.cluster_api.support import across, every_table, locate, objects, schema_of
from tests.support.shared import needs_shared

pytestmark = every_table

ZERO_IS_UNSET = ("retryPeriod", "guestSoftPowerOffTimeout")
JUNK = [None, True, False, 0, -1, 1.5, 2**70, "", "5m", "a/b/c", "${A}", "${A:=1s}", [], [None]]
JUNK += [{}, {"a": None}, {1: 2, "b": []}, [{"name": 1}], [{"name": "a"}, {"name": "a"}], [[]]]


def junk_objects(table, api_version, target):
    """Objects with values of any type at the fields that differ, and at their parents."""
    paths = [each.path for each in table.differences(target)]
    paths += [*table.limits(api_version), ("spec",), ("status",), ("metadata", "annotations", "a")]
    for seed in range(150):
        chance = random.Random(seed)
        obj = {"apiVersion": api_version, "kind": table.kind}
        for path in chance.choices(paths, k=chance.randint(1, 6)):
            path = tuple(0 if part == "*" else part for part in path)
            path = path[: chance.choice([len(path), chance.randint(1, len(path))])]
            value = chance.choice(JUNK)
            obj = with_value(obj, path, value)
        yield obj, path, value


def test_anything_converts_and_the_input_is_not_changed(table):
    versions = (table.old_api_version, table.new_api_version)
    for source, target in (versions, versions[::-1]):
        for obj, path, value in junk_objects(table, source, target):
            before = copy.deepcopy(obj)
            for partial in (False, True):
                result = table.convert(obj, target, partial=partial)
                assert result.object["apiVersion"] == target
                assert "status" not in result.object
                assert [each.path for each in result.kept] == [each.path for each in result.remarks]
                locate(table, path, obj, result.object)
            table.convert_field(path, value, target)
            assert same(obj, before)


def errors(table, version, obj):
    return list(jsonschema.Draft4Validator(schema_of(table, version)).iter_errors(obj))


def past_limits(table, obj):
    for path, value, limit in table.limited_fields(obj):
        size = len(value) if isinstance(value, str | list) else value
        if (
            value is ABSENT
            or (isinstance(size, int) and not limit.least <= size <= (limit.most or size))
            or (limit.choices and value not in limit.choices)
            or (limit.pattern and not re.fullmatch(limit.pattern, value))
        ):
            yield path


@needs_shared
def test_going_up_the_declared_limits_name_all_that_the_schema_refuses(table):
    for obj in objects(table, table.old_version):
        converted = across(table, obj).object
        refused = set()
        for error in errors(table, "v1beta2", converted):
            at = tuple(error.absolute_path)
            names = error.validator_value if error.validator == "required" else ()
            refused |= {(*at, name) for name in names if name not in error.instance} or {at}

        assert set(past_limits(table, converted)) == refused


@needs_shared
def test_going_down_gives_a_valid_object_or_breaks_a_declared_limit(table):
    for obj in objects(table, "v1beta2"):
        lowered = across(table, obj).object

        assert bool(errors(table, table.old_version, lowered)) == any(past_limits(table, lowered))


def without_hollow_blocks(table, value, at=()):
    """Go leaves `{}` of a block that held an empty list, and drops it the next time."""
    if not isinstance(value, dict) or table.api_name == "Cluster API":
        return value
    inside = {key: without_hollow_blocks(table, it, (*at, key)) for key, it in value.items()}
    is_map = at[-1:] in [("configs",), ("mirrors",)]
    return {
        key: it
        for key, it in inside.items()
        if it != {} or is_map or not table.omits_if_empty((*at, key))
    }


@needs_shared
def test_a_converted_object_comes_back_from_v1beta1(table):
    for obj in objects(table, table.old_version):
        converted = across(table, obj).object
        lowered = across(table, converted)
        back = across(table, lowered.object).object

        assert same(back, converted) or same(back, without_hollow_blocks(table, converted))
        assert {each.impact for each in lowered.remarks} <= {Impact.WARNING, Impact.BY_HAND}


@needs_shared
def test_no_value_goes_without_a_remark(table):
    for version in (table.old_version, "v1beta2"):
        for obj in objects(table, version):
            result = across(table, obj, notes=False)
            remarked = [each.path for each in result.remarks]
            assert all(value_at(obj, path) is not ABSENT for path in remarked)
            for path, value in walk(obj["spec"], ("spec",)):
                is_empty = not value or (value == "0s" and path[-1] in ZERO_IS_UNSET)
                is_argument = "xtraArgs" in json.dumps(path[-3:]) and version == "v1beta2"
                if is_empty or is_argument or isinstance(value, dict | list):
                    continue
                assert locate(table, path, obj, result.object) or any(
                    path[: len(each)] == each for each in remarked
                ), path


@needs_shared
def test_a_valid_object_has_no_field_of_the_other_version(table):
    for obj in objects(table, "v1beta2"):
        assert list(table.foreign_fields(obj)) == []
