"""What holds for every object that the CRDs allow, and for many that they do not."""

import copy
import functools
import json
import operator
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keelhook.conversion import V1BETA1, V1BETA2, convert
from keelhook.conversion.metal3 import GROUP
from keelhook.conversion.notes import ANNOTATION_LIMIT
from tests.conversion import schemas
from tests.conversion.objects import KINDS, across, exactly, foreign_fields, notes_of, without_notes
from tests.conversion.schemas import OWN, objects, schema_of
from tests.support.shared import needs_shared

OTHER = {"v1beta1": "v1beta2", "v1beta2": "v1beta1"}
UPSTREAM_CRDS = [(kind, "metal3") for kind in sorted(KINDS)]
UPSTREAM_CRDS += [("Metal3Machine", "metal3-stock"), ("Metal3MachineTemplate", "metal3-stock")]
CRDS = [(kind, OWN) for kind in sorted(KINDS)]
CRDS += [pytest.param(*crd, marks=needs_shared) for crd in UPSTREAM_CRDS]
ANNOTATION_NAME = re.compile(r"[a-z0-9.-]+/[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?")

every_crd = pytest.mark.parametrize(("kind", "folder"), CRDS)
both_ways = pytest.mark.parametrize("version", OTHER)
quick = settings(max_examples=20)
randoms = st.randoms(use_true_random=True)


def at(obj, path):
    return functools.reduce(operator.getitem, path, obj)


def body_fields(obj, schema):
    return [
        found for found in schemas.walk(obj, schema) if found[0][:1] in (("spec",), ("status",))
    ]


@every_crd
@both_ways
@quick
@given(data=st.data())
def test_there_and_back_gives_the_input(kind, folder, version, data):
    obj = data.draw(objects(kind, version, folder))
    before = exactly(obj)

    there = across(obj)

    assert exactly(without_notes(across(there))) == before
    assert exactly(obj) == before
    assert all(ANNOTATION_NAME.fullmatch(name) for name in notes_of(there))


@every_crd
@both_ways
@quick
@given(data=st.data())
def test_output_has_no_foreign_field(kind, folder, version, data):
    obj = data.draw(objects(kind, version, folder))

    there = across(obj)

    assert schemas.foreign(there, schema_of(kind, OTHER[version], folder)) == []
    assert [*foreign_fields(obj), *foreign_fields(there)] == []


@every_crd
@both_ways
@quick
@given(data=st.data())
def test_a_relabelled_object_has_its_foreign_fields_found(kind, folder, version, data):
    obj = data.draw(objects(kind, version, folder)) | {"apiVersion": f"{GROUP}/{OTHER[version]}"}
    obj.pop("status", None)  # People write specs, and conditions differ in shape, not name.

    found = {path for path, _ in foreign_fields(obj)}

    assert found == set(schemas.foreign(obj, schema_of(kind, OTHER[version], folder)))


@every_crd
@quick
@given(data=st.data())
def test_going_down_fills_what_v1beta1_requires(kind, folder, data):
    obj = data.draw(objects(kind, "v1beta2", folder))
    assert schemas.errors(obj, schema_of(kind, "v1beta2", folder)) == []

    assert schemas.errors(across(obj), schema_of(kind, "v1beta1", folder)) == []


@every_crd
@quick
@given(data=st.data())
def test_going_up_leaves_no_empty_value_that_could_have_been_left_out(kind, folder, data):
    new = schema_of(kind, "v1beta2", folder)
    there = across(data.draw(objects(kind, "v1beta1", folder)))
    fields = {path: schema for path, _, schema in schemas.walk(there, new)}

    for error in schemas.errors(there, new):
        path = tuple(error.absolute_path)
        is_empty = error.instance in ("", [], {}) or exactly(error.instance) == "0"
        if is_empty and error.validator not in ("required", "type") and isinstance(path[-1], str):
            assert path[-1] in fields[path[:-1]].get("required", []), path


@every_crd
@both_ways
@quick
@given(data=st.data())
def test_without_notes_only_what_is_reported_as_kept_changes(kind, folder, version, data):
    obj = data.draw(objects(kind, version, folder))
    target = V1BETA1 if obj["apiVersion"] == V1BETA2 else V1BETA2
    result = convert(obj, target, notes=False)

    assert notes_of(result.object) == {}
    for changed in differences(obj, across(result.object, notes=False)):
        if changed[-1] == "cloudProviderEnabled":  # The pair is reported under its old name.
            changed = (*changed[:-1], "noCloudProvider")
        assert any(overlap(changed, kept.path) for kept in result.kept), changed
    for kept in result.kept:
        if kept.lost and kept.path[-1] != "noCloudProvider":
            assert at(obj, kept.path) is not None


def differences(one, other, path=()):
    """The deepest paths at which two values differ."""
    if isinstance(one, dict) and isinstance(other, dict):
        for name in one | other:
            yield from differences(one.get(name), other.get(name), (*path, name))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other, strict=True)):
            yield from differences(*pair, (*path, index))
    elif exactly(one) != exactly(other):
        yield path


def overlap(one, other):
    return one[: len(other)] == other[: len(one)]


@every_crd
@both_ways
@quick
@given(data=st.data(), random=randoms)
def test_an_edit_wins_over_any_note(kind, folder, version, data, random):
    """The client's object comes back as it wrote it, and other clients see the edit."""
    schema = schema_of(kind, OTHER[version], folder)
    there = across(data.draw(objects(kind, version, folder)))
    fields = body_fields(there, schema)

    for path, _, field in random.sample(fields, min(len(fields), 4)):
        edited = copy.deepcopy(there)
        parent = at(edited, path[:-1])
        if random.random() < 0.3:
            del parent[path[-1]]
        else:
            parent[path[-1]] = schemas.generate(random, field, name=path[-1])
        if not is_valid_around(path, edited, schema):
            continue
        back = across(edited)

        assert exactly(without_notes(across(back))) == exactly(without_notes(edited))
        # Notes may add what the edited version cannot say, but change nothing that it can.
        assert meaning(across(without_notes(back)), folder) == meaning(
            across(across(without_notes(edited))), folder
        )


def is_valid_around(path, obj, schema):
    """What came up from v1beta1 may be invalid elsewhere, which does not spoil the case."""
    faults = [tuple(error.absolute_path) for error in schemas.errors(obj, schema)]
    faults += schemas.repeated_keys(obj, schema)
    parent = path[:-1]
    return not any(fault[: len(parent)] == parent[: len(fault)] for fault in faults)


def meaning(obj, folder):
    """The object as v1beta2 controllers read it, with no notes and nothing empty."""
    obj = without_notes(obj)
    obj = across(across(obj, notes=False) if obj["apiVersion"] == V1BETA2 else obj, notes=False)
    schema = schema_of(obj["kind"], "v1beta2", folder)
    return schemas.without_empties(schemas.with_defaults(obj, schema))


@every_crd
@quick
@given(data=st.data())
def test_storage_defaults_are_not_mistaken_for_edits(kind, folder, data):
    """Otherwise each identical v1beta1 apply would raise the generation."""
    written = data.draw(objects(kind, "v1beta1", folder))
    written = schemas.with_defaults(written, schema_of(kind, "v1beta1", folder))

    read = across(schemas.with_defaults(across(written), schema_of(kind, "v1beta2", folder)))

    assert exactly(without_notes(merged(read, written))) == exactly(without_notes(read))


def merged(live, applied):
    if not (isinstance(live, dict) and isinstance(applied, dict)):
        return applied
    return live | {name: merged(live.get(name), value) for name, value in applied.items()}


@every_crd
@both_ways
@quick
@given(data=st.data(), random=randoms, junk=st.lists(schemas.any_json, min_size=1, max_size=4))
def test_partial_and_wrongly_typed_objects_convert(kind, folder, version, data, random, junk):
    whole = data.draw(objects(kind, version, folder))
    paths = [path for path, _, _ in body_fields(whole, schema_of(kind, version, folder))]
    paths.append(("metadata",))

    for path in random.sample(paths, min(len(paths), 8)):
        obj = copy.deepcopy(whole)
        value = random.choice(junk)
        if random.random() < 0.3:
            del at(obj, path[:-1])[path[-1]]
        else:
            at(obj, path[:-1])[path[-1]] = value
        before = exactly(obj)

        result = convert(obj, f"{GROUP}/{OTHER[version]}")

        assert exactly(obj) == before
        assert all(isinstance(kept.path, tuple) for kept in result.kept)
        assert across(result.object)["apiVersion"] == obj["apiVersion"]
        if '{"' not in json.dumps(value):  # Junk with fields of its own passes through.
            assert schemas.foreign(result.object, schema_of(kind, OTHER[version], folder)) == []


@every_crd
@both_ways
@quick
@given(data=st.data(), random=randoms, junk=st.lists(schemas.any_json, min_size=1, max_size=4))
def test_broken_notes_store_no_foreign_field_wrong_type_or_repeated_key(
    kind, folder, version, data, random, junk
):
    schema = schema_of(kind, version, folder)
    there = across(data.draw(objects(kind, version, folder)))
    notes = notes_of(there)
    forgeries = [*map(json.dumps, junk), *notes.values(), "{", "", "[" * 5000, "9" * 5000]
    for name in notes:
        there["metadata"]["annotations"][name] = random.choice([notes[name], *forgeries])

    back = across(there)

    assert schemas.foreign(back, schema) == []
    assert [error for error in schemas.errors(back, schema) if error.validator == "type"] == []
    assert schemas.repeated_keys(back, schema) == []
    assert len(json.dumps(back["metadata"])) < ANNOTATION_LIMIT


@needs_shared
@pytest.mark.parametrize("kind", sorted(KINDS))
@both_ways
def test_our_own_schemas_say_what_upstreams_say(kind, version):
    def hold(ours, theirs, path):
        for keyword in ("type", "default", "minimum", "x-kubernetes-list-map-keys"):
            assert ours.get(keyword) == theirs.get(keyword), (path, keyword)
        for name, field in ours.get("properties", {}).items():
            assert (name in ours.get("required", ())) == (name in theirs.get("required", ())), name
            hold(field, theirs["properties"][name], (*path, name))
        for keyword in {"items", "additionalProperties"} & ours.keys():
            hold(ours[keyword], theirs[keyword], path)

    hold(schema_of(kind, version, OWN), schema_of(kind, version), ())
