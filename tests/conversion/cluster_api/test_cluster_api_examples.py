"""Laws of the Cluster API tables on the project's own objects, so that they run in any clone."""

import pytest
import yaml

from bench.migration_scaling import CLASS, EXAMPLE
from keelhook.objects.paths import same, value_at, walk, with_value
from tests.conversion.cluster_api.support import REGISTRY, TABLES, across, locate

OBJECTS = {
    obj["kind"]: obj
    for file in (EXAMPLE, CLASS)
    for obj in yaml.safe_load_all(file.read_text())
    if REGISTRY.of_kind(obj["kind"]) in TABLES
}
every_example = pytest.mark.parametrize("kind", OBJECTS)


@every_example
def test_a_converted_example_comes_back_from_v1beta1(kind):
    table = REGISTRY.of_kind(kind)
    converted = across(table, OBJECTS[kind]).object

    assert not same(converted["spec"], OBJECTS[kind]["spec"])
    assert same(across(table, across(table, converted).object).object, converted)
    assert list(table.foreign_fields(converted)) == []


@every_example
def test_no_value_of_an_example_goes_without_a_remark(kind):
    table, obj = REGISTRY.of_kind(kind), OBJECTS[kind]
    result = across(table, obj)
    remarked = [each.path for each in result.remarks]

    for path, value in walk(obj["spec"], ("spec",)):
        if value and not isinstance(value, dict | list):
            assert locate(table, path, obj, result.object) or path in remarked, path


@pytest.mark.parametrize(
    ("kind", "block", "old", "new"),
    [
        (
            "MachineHealthCheck",
            ("checks", "unhealthyNodeConditions", 0),
            "timeout",
            "timeoutSeconds",
        ),
        ("ClusterClass", ("workers", "machineDeployments", 0, "bootstrap"), "ref", "templateRef"),
    ],
)
def test_an_old_field_is_found_inside_a_block_that_moved(kind, block, old, new):
    table, at = REGISTRY.of_kind(kind), ("spec", *block)
    converted = across(table, OBJECTS[kind]).object
    half_done = with_value(converted, (*at, old), value_at(converted, (*at, new)))

    assert list(table.foreign_fields(half_done)) == [((*at, old), (*at, new))]
