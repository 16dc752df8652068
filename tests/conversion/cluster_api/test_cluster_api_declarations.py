"""What the Cluster API tables declare is what upstream's CRDs say."""

import re
from itertools import product

from keelhook.conversion import Limit
from tests.conversion.cluster_api.support import every_table, fields, schema_of
from tests.support.shared import needs_shared

pytestmark = [needs_shared, every_table]

#: Fields that no version has in that place, and that public files put there.
MISPLACED = {"version", "kubelet", "kubeProxy", "serverConfig"}
NAMES = ["".join(letters) for size in (1, 2, 3) for letters in product("aZ0-./", repeat=size)]


def spec_fields(table, version):
    found = fields(schema_of(table, version))
    return {path: schema for path, schema in found if path[:1] == ("spec",)}


def new_fields(table):
    """Each field of v1beta2, with its schema there and in v1beta1."""
    old = spec_fields(table, table.old_version)
    for path, schema in spec_fields(table, table.new_version).items():
        yield path, schema, old.get(table.rename_path(path, table.old_api_version), {})


def bounds(schema):
    least = [schema[key] for key in ("minimum", "minLength", "minItems") if key in schema]
    most = [schema[key] for key in ("maximum", "maxLength", "maxItems") if key in schema]
    return next(iter(least), None), next(iter(most), None)


def test_every_field_has_a_place_in_the_other_version_or_is_declared_not_to(table):
    versions = (table.old_version, table.new_version)
    for source, target in (versions, versions[::-1]):
        api_version, known = f"{table.group}/{target}", spec_fields(table, target)
        declared = [each.path for each in table.differences(api_version) if not each.name_only]
        for path, schema in spec_fields(table, source).items():
            if "properties" not in schema and table.rename_path(path, api_version) not in known:
                assert any(path[: len(each)] == each for each in declared), path
        unknown = {it.path for it in table.differences(api_version)} - {*spec_fields(table, source)}
        assert {path[-1] for path in unknown} <= (MISPLACED if table.api_name == "RKE2" else set())


def test_the_limits_are_the_bounds_that_v1beta2_adds(table):
    limits = table.limits(table.new_api_version)
    expected = {}
    for path, new, old in new_fields(table):
        # Conversion leaves out an empty string or list, so an optional one cannot be too short.
        is_pruned = new.get("type") != "integer" and not new["is_required"] and path[-1] != "*"
        start = 1 if is_pruned and bounds(new)[0] in (0, 1) else 0
        if bounds(new)[start:] != bounds(old)[start:] or path in limits:
            expected[path] = (bounds(new)[0] or 0, bounds(new)[1])

    assert {path: (limit.least, limit.most) for path, limit in limits.items()} == expected


def test_the_limits_have_the_patterns_that_v1beta2_adds_and_require_nothing_more(table):
    def accepted(pattern):
        return [name for name in NAMES if re.fullmatch(pattern or ".*", name)]

    for path, new, old in new_fields(table):
        limit = table.limits(table.new_api_version).get(path, Limit())
        pattern = None if new.get("pattern") == old.get("pattern") else new.get("pattern")
        assert limit.pattern == pattern or accepted(limit.pattern) == accepted(pattern), path
        assert [*limit.choices] == ([] if "enum" in old or not old else new.get("enum", [])), path
        assert new["is_required"] or not limit.required, path


def test_the_keyed_lists_are_those_that_v1beta2_adds(table):
    keys = "x-kubernetes-list-map-keys"

    assert table.keyed_lists == {
        path: new[keys][0] for path, new, old in new_fields(table) if new.get(keys) != old.get(keys)
    }
