"""The tables in differences.py and limits.py say what conversion and upstream's CRDs say."""

import random
import re
from itertools import product

import pytest

from keelhook.app.migrate import limits
from keelhook.app.migrate.differences import differences, spec_of
from keelhook.app.migrate.objects import convert_object
from keelhook.app.migrate.plan import Outcome, Plan
from keelhook.conversion import KINDS, V1BETA1, V1BETA2, rename_path
from tests.conversion import schemas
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

    assert dict(differences(kind, going_up=target == V1BETA2)) == expected


def bounds(schema):
    least = [schema[key] for key in ("minimum", "minLength", "minItems") if key in schema]
    most = [schema[key] for key in ("maximum", "maxLength", "maxItems") if key in schema]
    return next(iter(least), 0), next(iter(most), None)


def places(kind):
    """Each field of a v1beta2 spec as limits.py names it, with its schema in both versions."""
    old, at = fields(kind, V1BETA1), spec_of(kind)[1]
    for path, schema in fields(kind, V1BETA2).items():
        if path[: len(at)] == at and path != at:
            place = ".".join(path[len(at) :]).replace("*", "#")
            yield place, schema, old.get(rename_path(kind, path, V1BETA1), {})


@every_kind
def test_each_new_bound_is_a_limit_and_each_limit_is_the_crds(kind):
    wrong = []
    for place, new, old in places(kind):
        limit = limits.limit_at(place)
        if limit is None and ("enum" in new or bounds(new) == bounds(old)):
            continue
        if limit is None or (limit.least, limit.most) != bounds(new):
            wrong.append((place, limit, bounds(new)))

    assert wrong == []


@every_kind
def test_each_new_pattern_is_a_limit_that_takes_the_same_names(kind):
    names = ["".join(letters) for size in (1, 2, 3) for letters in product("aZ0-._", repeat=size)]

    def taken(pattern):
        return [name for name in names if re.fullmatch(pattern or ".*", name)]

    wrong = [
        place
        for place, new, old in places(kind)
        if (limit := limits.limit_at(place) or limits.Limit()).pattern
        or new.get("pattern") != old.get("pattern")
        if taken(limit.pattern) != taken(new.get("pattern"))
    ]

    assert wrong == []


def test_every_limit_is_the_first_to_match_some_field():
    firsts = {
        next((path for path in limits._LIMITS if re.fullmatch(path, place)), None)
        for kind in KINDS
        for place, _, _ in places(kind)
    }

    assert [path for path in limits._LIMITS if path not in firsts] == []


@every_kind
def test_a_valid_spec_that_v1beta2s_schema_refuses_is_reported_at_that_field(kind):
    """This covers what is no bound: required fields, enums, types and repeated keys."""
    schema, unreported = schema_of(kind, "v1beta2"), set()
    for seed in range(60):
        chance = random.Random(seed)
        obj = schemas.generate_object(chance, kind, "v1beta1", density=chance.choice([0.3, 0.8]))
        obj.pop("status", None)
        plan = Plan(V1BETA2)

        converted = convert_object(obj, (), plan)

        refused = [(tuple(e.absolute_path), e.validator) for e in schemas.errors(converted, schema)]
        refused += [(path, "repeats") for path in schemas.repeated_keys(converted, schema)]
        told = [problem.path for problem in plan.problems if problem.outcome is Outcome.REFUSED]
        for path, why in refused:
            # Maps that became lists are reported by key, so only the way to them is compared.
            depth = next((n + 1 for n, part in enumerate(path) if part in KEYED), len(path))
            written = rename_path(kind, path[:depth], V1BETA1)
            if not any(each[:depth] == written for each in told):
                unreported.add((".".join(part for part in path if isinstance(part, str)), why))

    assert sorted(unreported) == []
