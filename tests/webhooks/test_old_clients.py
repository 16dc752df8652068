import jsonpatch
import pytest

from keelhook.conversion import V1BETA1, V1BETA2, Table
from keelhook.conversion.notes import INCOMPLETE
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.cluster import NoCluster
from keelhook.webhooks.old_clients import MUTATORS, managed_fields
from tests.conversion.objects import make, mapping
from tests.support.judging import request_for

NOTE = "f:keelhook.io/note1.v1beta2.spec.failureDomainDataTemplates"
OWNS_MAPPING = {"f:failureDomainDataTemplates": {'k:{"failureDomain":"a"}': {}}}


def mutation(obj, old=None, written_version="v1beta1", **details):
    request = request_for(obj, old=old, written_version=written_version, **details)
    return Engine(catalog=Catalog((), MUTATORS)).mutate(request, NoCluster())


def after(obj, old=None, **details):
    return jsonpatch.apply_patch(obj, mutation(obj, old, **details).patch)


def template(*domains, managers=None, **fields):
    spec = {"template": {"spec": {}}, **fields}
    if domains:
        spec["failureDomainDataTemplates"] = [mapping(domain) for domain in domains]
    obj = make("MachineTemplate", "v1beta2", spec=spec)
    if managers is not None:
        obj["metadata"]["managedFields"] = managers
    return obj


def manager(name, api_version, fields, operation="Apply"):
    return {"manager": name, "operation": operation, "apiVersion": api_version, "fieldsV1": fields}


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        pytest.param("", "ba", id="dropped"),
        pytest.param("abc", "ba", id="a removed entry comes back"),
        pytest.param("a", "", id="a removed list comes back"),
    ],
)
def test_the_stored_mapping_wins_and_the_clients_edit_stays(written, stored):
    result = after(template(*written, nodeReuse=True), template(*stored))

    assert result == template(*stored, nodeReuse=True)


def test_a_write_that_kept_its_notes_needs_no_patch():
    assert mutation(template("b", "a", nodeReuse=True), template("b", "a")).patch == []


def test_a_v1beta2_client_may_remove_the_mapping():
    assert mutation(template(), template("a"), written_version="v1beta2").patch == []


def test_a_new_object_keeps_its_mapping_but_not_its_status_fields():
    machine = make("Machine", "v1beta2", status={"failureDomain": "a", "addresses": []})

    assert after(template("a")) == template("a")
    assert after(machine)["status"] == {"addresses": []}


def test_a_status_write_that_clears_everything_keeps_the_failure_domain():
    old = make("Machine", "v1beta2", status={"failureDomain": "a", "addresses": [{}]})

    result = after(make("Machine", "v1beta2"), old, subresource="status")

    assert result["status"] == {"failureDomain": "a"}


@pytest.mark.parametrize(
    "others",
    [pytest.param({}, id="entry was dropped"), pytest.param({"f:nodeReuse": {}}, id="kept")],
)
def test_the_field_goes_back_to_its_manager(others):
    owner = manager("new", V1BETA2, {"f:spec": OWNS_MAPPING | others})
    writer = manager("old", V1BETA1, {"f:spec": {"f:template": {}}}, "Update")
    robbed = [manager("new", V1BETA2, {"f:spec": others})] if others else []

    result = after(template(managers=[writer, *robbed]), template("a", managers=[owner]))

    assert result["metadata"]["managedFields"] == [writer, owner]


@pytest.mark.parametrize(("written", "conversions"), [("a", 2), ("", 3)], ids=["kept", "dropped"])
def test_a_write_is_converted_as_seldom_as_it_can_be(monkeypatch, written, conversions):
    convert, calls = Table.convert, []
    monkeypatch.setattr(Table, "convert", lambda *given: calls.append(1) or convert(*given))
    owner = manager("new", V1BETA2, {"f:spec": OWNS_MAPPING})

    result = after(template(*written, managers=[]), template("a", managers=[owner]))

    assert result == template("a", managers=[owner])
    assert len(calls) == conversions


def test_each_manager_is_looked_at_a_fixed_number_of_times(monkeypatch):
    identity, calls = managed_fields._identity, []
    monkeypatch.setattr(managed_fields, "_identity", lambda it: calls.append(1) or identity(it))
    owners = [manager(f"m{number}", V1BETA2, {"f:spec": OWNS_MAPPING}) for number in range(400)]

    result = after(template(managers=owners[:200]), template("a", managers=owners))

    assert result["metadata"]["managedFields"] == owners
    assert len(calls) == 600


def test_nobody_owns_a_note():
    def annotations(*keys):
        return {"f:metadata": {"f:annotations": {key: {} for key in keys}}}

    managers = [
        manager("both", V1BETA1, annotations(".", "f:team", NOTE)),
        manager("notes alone", V1BETA1, annotations(".", NOTE)),
    ]

    result = after(template("a", managers=managers))

    assert result["metadata"]["managedFields"] == [
        manager("both", V1BETA1, annotations(".", "f:team"))
    ]


def test_a_write_that_would_lose_data_is_refused():
    old = template("a")
    old["metadata"]["annotations"] = {INCOMPLETE: "true"}

    result = mutation(template(), old)

    assert not result.allowed
    assert [finding.message for finding in result.findings] == [
        "v1beta1 cannot carry all of this object's v1beta2 fields in 256 KiB of annotations, "
        "so this write would lose some; write it as v1beta2"
    ]


def test_annotations_that_crowd_out_the_notes_are_refused():
    crowded = template()
    crowded["metadata"]["annotations"] = {"big": "x" * (256 * 1024 - 10)}

    assert not mutation(crowded, template("a")).allowed


@pytest.mark.parametrize("part", ["spec", "status", "metadata"])
@pytest.mark.parametrize(
    "junk",
    [None, "text", [], {"managedFields": [7, {"fieldsV1": 7}], "annotations": 7, "template": 7}],
)
@pytest.mark.parametrize("kind", ["MachineTemplate", "Machine", "Cluster"])
def test_wrong_types_are_left_to_the_schema(kind, part, junk):
    sound = template("a", managers=[manager("new", V1BETA2, {"f:spec": OWNS_MAPPING})])
    sound |= {"kind": f"Metal3{kind}", "status": {"failureDomain": "a"}}
    broken = sound | {part: junk}

    for obj, old in ((broken, sound), (sound, broken), (broken, None)):
        request = request_for(sound, old=old, written_version="v1beta1")
        request.object = obj
        assert Engine(catalog=Catalog((), MUTATORS)).mutate(request, NoCluster()).findings == []
