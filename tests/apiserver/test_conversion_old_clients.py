"""Whatever a v1beta1 client does, the fields that only v1beta2 has stay as they are."""

import base64
import json
import random

import pytest

from keelhook.conversion import is_note
from keelhook.conversion.notes import PACKED, UPSTREAM
from tests.apiserver.conversion_samples import (
    IMAGE,
    MAPPINGS,
    TEMPLATE_METADATA,
    machine_spec,
    new_template,
    old_template,
)
from tests.conversion.objects import across, make, mapping, notes_of, without_notes
from tests.support.api import Refused
from tests.support.shared import needs_shared
from tests.support.stage import main_crds

OLD, NEW = "v1beta1", "v1beta2"


@pytest.fixture(scope="module", autouse=True)
def keelhook(stage):
    stage.install_crds(main_crds())
    stage.start_keelhook()


def read_edit_write(api, template):
    obj = api.get(template, version=OLD)
    obj["spec"]["nodeReuse"] = True
    api.replace(obj, fieldManager="old")


def merge_patch(api, template):
    api.patch(template, {"spec": {"nodeReuse": True}}, version=OLD, fieldManager="old")


def json_patch(api, template):
    patch = [{"op": "add", "path": "/spec/nodeReuse", "value": True}]
    api.patch(template, patch, version=OLD, fieldManager="old")


def replace_without_annotations(api, template):
    obj = old_template(template["metadata"]["namespace"], nodeReuse=True)
    obj["metadata"]["resourceVersion"] = api.get(template)["metadata"]["resourceVersion"]
    api.replace(obj, fieldManager="old")


def server_side_apply(api, template):
    api.apply(old_template(template["metadata"]["namespace"], nodeReuse=True), "old", force=True)


def apply_an_export(api, template):
    obj = exported(api, template)
    obj["spec"]["nodeReuse"] = True
    api.apply(obj, "old", force=True)


def kubectl_apply(api, template):
    done = api.kubectl(
        "apply", "-f-", stdin=old_template(template["metadata"]["namespace"], nodeReuse=True)
    )
    assert done.returncode == 0, done.stderr


every_old_write = pytest.mark.parametrize(
    "write",
    [
        read_edit_write,
        merge_patch,
        json_patch,
        replace_without_annotations,
        server_side_apply,
        apply_an_export,
        kubectl_apply,
    ],
)


def exported(api, obj):
    found = api.get(obj, version=OLD)
    kept = ("name", "namespace", "annotations")
    return found | {"metadata": {k: v for k, v in found["metadata"].items() if k in kept}}


def fields_of(obj, manager):
    entries = obj["metadata"]["managedFields"]
    return next(entry["fieldsV1"] for entry in entries if entry["manager"] == manager)


def leave_node_reuse(template):
    del template["spec"]["nodeReuse"]
    return template


@every_old_write
def test_a_write_changes_only_what_the_client_changed(api, namespace, write):
    template = leave_node_reuse(new_template(namespace))
    before = api.apply(template, "new")

    write(api, template)

    after = api.get(template)
    assert after["spec"] == template["spec"] | {"nodeReuse": True}
    assert notes_of(after) == {}
    assert fields_of(after, "new") == fields_of(before, "new")
    assert "keelhook.io/note" not in json.dumps(after["metadata"]["managedFields"])


@every_old_write
@pytest.mark.parametrize(
    "remaining",
    [
        pytest.param([MAPPINGS[0], MAPPINGS[2]], id="one entry"),
        pytest.param(None, id="the whole list"),
    ],
)
def test_a_v1beta2_apply_still_removes(api, namespace, write, remaining):
    template = leave_node_reuse(new_template(namespace))
    api.apply(template, "new")
    write(api, template)
    smaller = new_template(namespace, remaining, {"labels": {"tier": ""}})

    api.apply(leave_node_reuse(smaller), "new")

    assert api.get(template)["spec"] == smaller["spec"] | {"nodeReuse": True}


@pytest.mark.parametrize("version", [OLD, NEW])
def test_applying_an_empty_list_removes_every_entry(api, namespace, version):
    template = leave_node_reuse(new_template(namespace))
    api.apply(template, "new")
    api.patch(template, {"spec": {"nodeReuse": True}}, version=version, fieldManager="other")

    after = api.apply(leave_node_reuse(new_template(namespace, [])), "new")

    # Whether the empty list itself stays is the API server's choice, and differs by CRD.
    assert after["spec"].get("failureDomainDataTemplates", []) == []


@pytest.mark.parametrize("remaining", [MAPPINGS[:1], None], ids=["an entry", "the list"])
def test_one_applier_may_go_to_v1beta1_and_back(api, namespace, remaining):
    template = new_template(namespace)
    api.apply(template, "gitops")
    for _ in range(2):
        api.apply(old_template(namespace, nodeReuse=False), "gitops")
    after = api.get(template)
    assert (after["spec"], after["metadata"]["generation"]) == (template["spec"], 1)
    smaller = new_template(namespace, remaining, {"labels": {"tier": ""}})

    assert api.apply(smaller, "gitops")["spec"] == smaller["spec"]


@pytest.mark.parametrize("write", [replace_without_annotations, apply_an_export])
def test_a_v1beta2_apply_changes_an_entry_without_a_conflict(api, namespace, write):
    template = leave_node_reuse(new_template(namespace))
    api.apply(template, "new")
    write(api, template)
    changed = [mapping("rack-d"), mapping("rack-a", "other")]

    after = api.apply(leave_node_reuse(new_template(namespace, changed)), "new")

    assert after["spec"]["failureDomainDataTemplates"] == changed


@pytest.mark.parametrize("remaining", [MAPPINGS[:1], None], ids=["an entry", "the list"])
def test_a_stale_export_revives_nothing(api, namespace, remaining):
    template = new_template(namespace)
    api.apply(template, "new")
    stale = exported(api, template)
    current = api.apply(new_template(namespace, remaining, {"labels": {"new": "1"}}), "new")
    stale["metadata"]["resourceVersion"] = current["metadata"]["resourceVersion"]

    api.replace(stale)

    assert api.get(template)["spec"] == current["spec"]


@pytest.mark.parametrize("annotation", ["all", "upstream's"])
def test_a_backup_is_restored_as_a_new_object(api, namespace, annotation):
    template = new_template(namespace)
    api.create(template)
    backup = exported(api, template)
    if annotation == "upstream's":
        backup["metadata"]["annotations"] = {UPSTREAM: json.dumps({"spec": template["spec"]})}
    api.delete(template)

    api.create(backup)

    restored = api.get(template)
    assert (restored["spec"], notes_of(restored)) == (template["spec"], {})


@needs_shared  # The practice CRD does not key the list.
def test_restored_entries_can_be_removed_by_whoever_has_applied_them_in_v1beta2(api, namespace):
    template, smaller = new_template(namespace), new_template(namespace, MAPPINGS[:1])
    api.apply(across(template), "gitops")

    assert api.apply(smaller, "gitops")["spec"]["failureDomainDataTemplates"] == MAPPINGS
    api.apply(template, "gitops")
    assert api.apply(smaller, "gitops")["spec"] == smaller["spec"]


@pytest.fixture
def placed_machine(api, namespace):
    machine = make("Machine", NEW, namespace=namespace, spec=machine_spec())
    api.create(machine)
    status = {"failureDomain": "rack-a", "initialization": {"provisioned": False}}
    partial = make("Machine", NEW, namespace=namespace, status=status)
    return api.apply(partial, "new", subresource="status")


@pytest.mark.parametrize("keeps_notes", [True, False], ids=["with notes", "without"])
def test_a_status_write_keeps_the_failure_domain(api, placed_machine, keeps_notes):
    obj = api.get(placed_machine, version=OLD)
    obj = obj if keeps_notes else without_notes(obj)
    obj["status"] = {"ready": True, "phase": "Running"}

    api.replace(obj, subresource="status")

    after = api.get(placed_machine)
    assert after["status"] == {"failureDomain": "rack-a", "initialization": {"provisioned": True}}
    assert fields_of(after, "new")["f:status"]["f:failureDomain"] == {}
    assert api.get(placed_machine, version=OLD)["status"] == obj["status"]


def test_a_replace_with_no_status_and_no_annotations_keeps_both_versions_status(
    api, placed_machine
):
    api.patch(placed_machine, {"status": {"phase": "Running"}}, version=OLD, subresource="status")
    obj = without_notes(api.get(placed_machine, version=OLD))
    status = obj.pop("status")
    obj["spec"]["providerID"] = "metal3://a"

    api.replace(obj)

    after = api.get(placed_machine)
    assert (after["status"], after["spec"]["providerID"]) == (
        placed_machine["status"],
        "metal3://a",
    )
    assert api.get(placed_machine, version=OLD)["status"] == status


def test_a_restored_machine_starts_with_no_status(api, placed_machine):
    api.patch(placed_machine, {"status": {"phase": "Running"}}, version=OLD, subresource="status")
    backup = exported(api, placed_machine)
    api.delete(placed_machine)

    api.create(backup)

    restored = api.get(placed_machine)
    assert (restored["spec"], restored.get("status")) == (placed_machine["spec"], None)
    assert notes_of(restored) == {}


def test_a_uid_lasts_until_the_reference_is_renamed(api, namespace):
    reference = {"name": "nodes", "uid": "u-1"}
    machine = make("Machine", OLD, namespace=namespace, spec=machine_spec(dataTemplate=reference))
    api.create(machine)

    def reference_after(change):
        api.patch(machine, {"spec": change}, version=NEW)
        return api.get(machine)["spec"]["dataTemplate"]

    assert reference_after({"image": IMAGE | {"checksum": "new"}}) == reference
    assert reference_after({"dataTemplate": {"name": "other"}}) == {"name": "other"}


def forged(namespace, mappings, annotation):
    template = new_template(namespace, mappings)
    if annotation == "ours":
        return across(template)
    saved = {UPSTREAM: json.dumps({"spec": template["spec"]})}
    obj = old_template(namespace)
    obj["metadata"]["annotations"] = saved
    return obj


either_annotation = pytest.mark.parametrize("annotation", ["ours", "upstream's"])


@either_annotation
def test_a_forged_annotation_cannot_store_a_foreign_namespace(api, namespace, annotation):
    with pytest.raises(Refused) as refused:
        api.create(forged(namespace, [mapping("rack-a", namespace="core")], annotation))

    assert refused.value.code == 422
    assert [cause.split(":")[0] for cause in refused.value.causes] == [
        "spec.failureDomainDataTemplates[0].dataTemplate.namespace"
    ]


@either_annotation
def test_a_forged_annotation_cannot_store_a_duplicate_key(api, namespace, annotation):
    obj = forged(namespace, [mapping("rack-a", "first"), mapping("rack-b", "second")], annotation)
    annotations = obj["metadata"]["annotations"]
    for name, note in annotations.items():
        if "second" in note:
            annotations[name] = note.replace("rack-b", "rack-a")

    api.create(obj)

    stored = api.get(obj, version=NEW)["spec"]["failureDomainDataTemplates"]
    assert stored == [mapping("rack-a", "first")]


@either_annotation
@pytest.mark.parametrize("subresource", [None, "status"])
def test_a_forged_annotation_changes_nothing_on_update(
    api, placed_machine, annotation, subresource
):
    elsewhere = placed_machine | {"status": {"failureDomain": "forged"}}
    notes = (
        notes_of(across(elsewhere)) if annotation == "ours" else {UPSTREAM: json.dumps(elsewhere)}
    )

    api.patch(
        placed_machine, {"metadata": {"annotations": notes}}, version=OLD, subresource=subresource
    )

    assert api.get(placed_machine)["status"] == placed_machine["status"]


@pytest.mark.parametrize("garbage", ["{", "", "[1]", '{"spec": 7}', "[" * 5000], ids=range(5))
def test_unreadable_annotations_are_dropped(api, namespace, garbage):
    obj = across(new_template(namespace))
    obj["metadata"]["annotations"] = dict.fromkeys([*notes_of(obj), PACKED], garbage)

    api.create(obj)
    api.apply(obj, "old")

    [stored] = api.list(obj, version=NEW)
    assert stored["spec"] == obj["spec"]
    assert not any(map(is_note, stored["metadata"].get("annotations", {})))


def noise(size, encode=base64.b16encode):
    return encode(random.Random(size).randbytes(size)).decode()[:size]


@pytest.mark.parametrize("write", [merge_patch, replace_without_annotations])
@pytest.mark.parametrize(
    "annotations",
    [
        pytest.param(lambda: {"big": noise(270 * 1024)}, id="one value"),
        pytest.param(lambda: {f"k{n}": noise(270 + n % 9) for n in range(1024)}, id="many values"),
    ],
)
def test_270_kib_of_template_metadata_lists_and_survives(api, namespace, annotations, write):
    template = new_template(namespace, metadata=TEMPLATE_METADATA | {"annotations": annotations()})
    api.create(template)

    assert len(api.list(template, version=OLD)) == 1
    write(api, template)

    assert api.get(template)["spec"] == template["spec"] | {"nodeReuse": True}


def test_a_write_that_would_lose_data_is_refused_but_deletion_is_not(api, namespace):
    too_much = {"annotations": {"big": noise(400 * 1024, base64.b64encode)}}
    template = new_template(namespace, metadata=too_much)
    template["metadata"]["finalizers"] = ["example.com/hold"]
    api.create(template)

    assert len(api.list(template, version=OLD)) == 1
    with pytest.raises(Refused, match="this write would lose some; write it as v1beta2"):
        merge_patch(api, template)
    assert api.get(template)["spec"] == template["spec"]

    backup = exported(api, template)
    backup["metadata"]["name"] = "copy"
    api.create(backup, dryRun="All")
    assert any("did not fit" in warning for warning in api.warnings)

    api.delete(template)
    api.patch(template, {"metadata": {"finalizers": None}}, version=OLD)
    assert api.list(template) == []
