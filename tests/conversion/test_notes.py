"""The stored format of notes, and upstream's annotation."""

import base64
import json
import random
import zlib

import pytest

from keelhook.conversion import V1BETA1, V1BETA2, convert, is_incomplete, is_note
from keelhook.conversion.notes import ANNOTATION_LIMIT, PACKED, UPSTREAM
from tests.conversion.objects import across, body, make, mapping, notes_of

TEMPLATE = {
    "failureDomainDataTemplates": [mapping("b"), mapping("a")],
    "template": {"metadata": {"labels": {"example.com/team": "x"}}, "spec": {}},
}
BARE = {"template": {"spec": {}}}

# Objects in clusters and backups carry these. Changing one needs a new format version.
TEMPLATE_NOTES = {
    "keelhook.io/note1.v1beta2.spec.failureDomainDataTemplates": '["b","a"]',
    "keelhook.io/note1.v1beta2.spec.failureDomainDataTemplates.b": (
        '{"dataTemplate":{"name":"net-b"},"failureDomain":"b"}'
    ),
    "keelhook.io/note1.v1beta2.spec.failureDomainDataTemplates.a": (
        '{"dataTemplate":{"name":"net-a"},"failureDomain":"a"}'
    ),
    "keelhook.io/note1.v1beta2.spec.template.metadata.labels": '["example.com/team"]',
    "keelhook.io/note1.v1beta2.spec.template.metadata.labels.ex_808522625f49a130": '"x"',
}
REMEDIATION_NOTES = {"keelhook.io/note1.v1beta1.spec.strategy.timeout": '"300s"'}
PACKED_NOTES = {
    "keelhook.io/note1.packed": (
        "c$}+N%1%wq$;i*o*2~P-&&w}KHPkCJOiC?DG}0?BNh~QX)=Nvw%qcBOb;-|7%*<1=Qi@S3N=(kyO^i`ess#YuNftK"
    ),
}


def template(version, spec, annotations=None):
    return make("MachineTemplate", version, spec=spec, annotations=annotations)


def with_annotation(text):
    return TEMPLATE | {"template": {"metadata": {"annotations": {"big": text}}, "spec": {}}}


def size(obj):
    return sum(len(f"{k}{v}".encode()) for k, v in obj["metadata"]["annotations"].items())


def test_format_1_is_written():
    notes = notes_of(across(template("v1beta2", TEMPLATE)))
    remediation = make("Remediation", "v1beta1", spec={"strategy": {"timeout": "300s"}})

    assert json.loads(notes.pop(UPSTREAM)) == {
        "keelhook.io/format": 1,
        "apiVersion": V1BETA2,
        "kind": "Metal3MachineTemplate",
        "spec": TEMPLATE | {"template": {"metadata": TEMPLATE["template"]["metadata"]}},
    }
    assert notes == TEMPLATE_NOTES
    assert notes_of(across(remediation)) == REMEDIATION_NOTES


def test_format_1_is_read():
    machine = make("Machine", "v1beta1", annotations=PACKED_NOTES, status={})

    assert across(template("v1beta1", BARE, TEMPLATE_NOTES)) == template("v1beta2", TEMPLATE)
    assert across(machine) == make("Machine", "v1beta2", status={"failureDomain": "rack-a"})


def test_notes_of_a_later_format_are_passed_on():
    later = {"keelhook.io/note2.anything": "?"}

    assert across(template("v1beta1", BARE, later)) == template("v1beta2", BARE, later)


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        (UPSTREAM, True),
        (PACKED, True),
        ("keelhook.io/note2.anything", True),
        ("keelhook.io/notes", False),
        ("keelhook.io/failure-domain-data-templates", False),
    ],
)
def test_which_annotations_are_notes(key, expected):
    assert is_note(key) is expected


def test_with_notes_off_the_old_ones_are_used_and_no_new_one_is_written():
    obj = template("v1beta1", {"template": {"spec": {"providerID": ""}}}, TEMPLATE_NOTES)

    assert across(obj, notes=False) == template("v1beta2", TEMPLATE)


def test_keys_that_look_alike_get_notes_of_their_own():
    keys = ["a.b", "a-b", "a/b", "a_b", "A.b", "", "\ud7ff", "x" * 80, "x" * 81]
    spec = {"template": {"metadata": {"labels": {key: key for key in keys}}}}

    assert across(across(template("v1beta2", spec)))["spec"] == spec


def test_upstreams_annotation_is_newer_than_notes_that_it_passed_on():
    saved = {"spec": {"failureDomainDataTemplates": [mapping("c")], "nodeReuse": True}}
    obj = template("v1beta1", BARE, TEMPLATE_NOTES | {UPSTREAM: json.dumps(saved)})

    assert across(obj) == template("v1beta2", BARE | {"failureDomainDataTemplates": [mapping("c")]})


def test_our_copy_of_upstreams_annotation_revives_nothing():
    ours = notes_of(across(template("v1beta2", TEMPLATE)))[UPSTREAM]

    assert across(template("v1beta1", BARE, {UPSTREAM: ours})) == template("v1beta2", BARE)


def test_upstream_is_told_what_it_would_otherwise_erase():
    fields = {
        "spec": {"image": {"checksum": "abc"}},
        "status": {"initialization": {"provisioned": False}},
    }

    saved = notes_of(across(make("Machine", "v1beta2", **fields)))[UPSTREAM]

    assert body(json.loads(saved)) == fields


@pytest.mark.parametrize(
    "entry",
    [
        pytest.param(mapping("c", uid="u"), id="foreign field"),
        pytest.param(mapping("c", "n" * 254), id="name too long"),
        pytest.param(mapping(7), id="wrong type"),
        pytest.param(mapping("a", "again"), id="repeated key"),
        pytest.param({"dataTemplate": {"name": "n"}}, id="no key"),
    ],
)
def test_a_forged_entry_is_not_restored(entry):
    saved = {"spec": {"failureDomainDataTemplates": [mapping("a"), entry]}}

    restored = across(template("v1beta1", BARE, {UPSTREAM: json.dumps(saved)}))

    assert restored["spec"]["failureDomainDataTemplates"] == [mapping("a")]


def test_a_forged_spelling_cannot_change_a_reference():
    forged = {"keelhook.io/note1.v1beta1.spec.template": '{"name":"t","namespace":"core"}'}
    claim = make("DataClaim", "v1beta2", annotations=forged, spec={"template": {"name": "t"}})

    assert across(claim)["spec"] == {"template": {"name": "t"}}


@pytest.mark.parametrize("letter", ["x", "ä"])
def test_large_notes_are_packed_and_small_ones_stay_apart(letter):
    obj = template("v1beta2", with_annotation(letter * 270 * 1024))

    result = convert(obj, V1BETA1)

    assert (result.left_out, across(result.object)) == (0, obj)
    assert size(result.object) <= ANNOTATION_LIMIT
    assert {PACKED, *list(TEMPLATE_NOTES)[:3]} <= notes_of(result.object).keys()


def test_what_cannot_fit_is_left_out_counted_and_marked():
    noise = base64.b64encode(random.Random(1).randbytes(300_000)).decode()

    result = convert(template("v1beta2", with_annotation(noise)), V1BETA1)

    back = across(result.object)
    assert (result.left_out, is_incomplete(result.object), is_incomplete(back)) == (1, True, True)
    assert back["spec"]["failureDomainDataTemplates"] == TEMPLATE["failureDomainDataTemplates"]
    assert not is_incomplete(across(back))


@pytest.mark.parametrize("room", [0, 20, 40, 200, 400, 20_000])
def test_notes_never_pass_the_annotation_limit(room):
    others = {"k": "ä" * ((ANNOTATION_LIMIT - room - 1) // 2)}

    result = convert(template("v1beta2", TEMPLATE, others), V1BETA1)

    assert size(result.object) <= ANNOTATION_LIMIT
    assert (across(result.object)["spec"] == TEMPLATE) == (result.left_out == 0)


def test_a_pack_that_unfolds_past_any_objects_size_is_ignored():
    notes = json.dumps(TEMPLATE_NOTES | {"padding": " " * 4_000_000})
    bomb = base64.b85encode(zlib.compress(notes.encode())).decode()

    assert across(template("v1beta1", BARE, {PACKED: bomb})) == template("v1beta2", BARE)
