"""Protects what only v1beta2 can hold from clients that write v1beta1.

That data reaches such a client as notes, which it may drop, or bring back stale from an export.
"""

from keelhook import conversion
from keelhook.conversion import V1BETA1, V1BETA2, added_paths, is_incomplete, is_note
from keelhook.conversion.paths import take
from keelhook.webhooks import managed_fields
from keelhook.webhooks.cluster import ReadFailed
from keelhook.webhooks.fields import ANNOTATIONS, Field, Json, map_at
from keelhook.webhooks.kinds import METAL3_CLUSTER, METAL3_CLUSTER_TEMPLATE, METAL3_KINDS
from keelhook.webhooks.rule import Context, Mutator, Request

_DELETION = Field.at("metadata.deletionTimestamp")
_CLUSTER_SPECS = {
    METAL3_CLUSTER.name: Field.at("spec"),
    METAL3_CLUSTER_TEMPLATE.name: Field.at("spec.template.spec"),
}

_NO_ROOM = (
    "v1beta1 cannot carry all of this object's v1beta2 fields in 256 KiB of annotations, "
    "so this write would lose some; write it as v1beta2"
)


def keep_v1beta2_fields(obj: Json, context: Context) -> None:
    """A write in v1beta1 leaves the fields that only v1beta2 has, and their managers, alone."""
    request = context.request
    added = added_paths(request.kind)
    # A manager that owned a note would conflict with every v1beta2 change to its field.
    managed_fields.disown_annotations(obj, is_note)
    if request.old is None:
        # The API server drops a new object's status, and nothing may bring part of it back.
        for path in added:
            if path[0] == "status":
                take(obj, path)
        return

    restored = _with_stored_notes(obj, request.old, request)
    loses_data = is_incomplete(request.old) or _convert(restored, V1BETA1, request).left_out
    if loses_data and not _DELETION.read(obj):
        raise ReadFailed(_NO_ROOM)
    obj.clear()
    obj.update(restored)
    managed_fields.give_back(obj, request.old, added, V1BETA2)


def _with_stored_notes(obj: Json, old: Json, request: Request) -> Json:
    """What the client would have written, had it passed the stored object's notes on."""
    stored = _convert(old, V1BETA1, request).object
    written = _convert(obj, V1BETA1, request, notes=False).object
    notes = {key: note for key, note in map_at(ANNOTATIONS, stored).items() if is_note(key)}
    if notes:
        annotations = notes | map_at(ANNOTATIONS, written)
        written["metadata"] = map_at(Field.at("metadata"), written) | {"annotations": annotations}
        # Notes about status last only while there is one. Outside /status, the API server
        # ignores the client's and takes the stored one.
        if "status" in stored:
            written["status"] = (
                written.get("status", {}) if request.subresource else stored["status"]
            )
    if spec := _CLUSTER_SPECS.get(request.kind):
        _follow_cloud_provider_edit(map_at(spec, written), map_at(spec, stored))
    return _convert(written, V1BETA2, request).object


def _follow_cloud_provider_edit(spec: Json, before: Json) -> None:
    """A client that knows only noCloudProvider sends the other flag back as it read it."""
    enabled, disabled = spec.get("cloudProviderEnabled"), spec.get("noCloudProvider")
    only_old_flag_changed = disabled != before.get("noCloudProvider") and enabled == before.get(
        "cloudProviderEnabled"
    )
    if only_old_flag_changed and isinstance(disabled, bool) and enabled is not None:
        spec["cloudProviderEnabled"] = not disabled


def _convert(obj: Json, to: str, request: Request, *, notes: bool = True) -> conversion.Converted:
    source = V1BETA2 if to == V1BETA1 else V1BETA1
    return conversion.convert(obj | {"apiVersion": source, "kind": request.kind}, to, notes=notes)


MUTATORS = (
    Mutator(
        "keep-v1beta2-fields",
        keep_v1beta2_fields,
        METAL3_KINDS,
        subresources=("", "status"),
        old_clients_only=True,
    ),
)
