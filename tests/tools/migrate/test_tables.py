"""What `convert` derives from the tables is what upstream's CRDs say."""

import random

import pytest

from keelhook.conversion import METAL3, V1BETA1, V1BETA2
from keelhook.tools.migrate.migration import Migration, Outcome
from keelhook.tools.migrate.objects import convert_object
from tests.conversion import schemas
from tests.conversion.objects import KINDS, rename_path
from tests.conversion.schemas import schema_of
from tests.support.shared import needs_shared

pytestmark = needs_shared

KEYED = ("parameters", "failureDomains")

every_kind = pytest.mark.parametrize("kind", sorted(KINDS))


def fields(kind, version):
    """The schema of each path in the spec. Any index is `*`; a map's values are not entered."""

    def walk(schema, path):
        yield path, schema
        for name, inner in schema.get("properties", {}).items():
            yield from walk(inner, (*path, name))
        if "items" in schema:
            yield from walk(schema["items"], (*path, "*"))

    return dict(walk(schema_of(kind, version.rpartition("/")[2])["properties"]["spec"], ("spec",)))


def shape(schema):
    return schema.get("type"), "additionalProperties" in schema


@every_kind
@pytest.mark.parametrize(("source", "target"), [(V1BETA1, V1BETA2), (V1BETA2, V1BETA1)])
def test_differences_are_the_fields_that_the_other_crd_lacks_or_shapes_otherwise(
    kind, source, target
):
    own, other = fields(kind, source), fields(kind, target)
    expected = {}
    for path, schema in own.items():
        if any(path[:depth] in expected for depth in range(len(path))):
            continue
        if path in other and shape(other[path]) == shape(schema):
            continue
        renamed = rename_path(kind, path, target)
        # A successor that the source has too, as cloudProviderEnabled, is no mere new name.
        is_new_name = renamed not in own and renamed in other
        expected[path] = is_new_name and shape(other[renamed]) == shape(schema)

    assert dict(METAL3.of_kind(kind).differences(target)) == expected


@every_kind
def test_a_valid_spec_that_v1beta2s_schema_refuses_is_reported_at_that_field(kind):
    """This covers what is no bound: required fields, enums, types and repeated keys."""
    schema, unreported = schema_of(kind, "v1beta2"), set()
    for seed in range(60):
        chance = random.Random(seed)
        obj = schemas.generate_object(chance, kind, "v1beta1", density=chance.choice([0.3, 0.8]))
        obj.pop("status", None)
        migration = Migration(V1BETA2, registry=METAL3)

        converted = convert_object(obj, (), migration)

        refused = [(tuple(e.absolute_path), e.validator) for e in schemas.errors(converted, schema)]
        refused += [(path, "repeats") for path in schemas.repeated_keys(converted, schema)]
        told = [
            problem.path for problem in migration.problems if problem.outcome is Outcome.REFUSED
        ]
        for path, why in refused:
            # Maps that became lists are reported by key, so only the way to them is compared.
            depth = next((n + 1 for n, part in enumerate(path) if part in KEYED), len(path))
            written = rename_path(kind, path[:depth], V1BETA1)
            if not any(each[:depth] == written for each in told):
                unreported.add((".".join(part for part in path if isinstance(part, str)), why))

    assert sorted(unreported) == []
