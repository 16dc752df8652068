"""Protects what only v1beta2 can hold from clients that write v1beta1.

That data reaches such a client as notes, which it may drop, or bring back stale from an export.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from keelhook.conversion import Converted, Registry, Table, is_incomplete, is_note
from keelhook.conversion.metal3 import CLUSTER_SPEC_AT
from keelhook.conversion.notes import ANNOTATION_LIMIT, UPSTREAM
from keelhook.objects.fields import ANNOTATIONS, Field, map_at
from keelhook.objects.paths import Json, Names, put, read, take
from keelhook.webhooks.model.rule import Context, Notice, Refusal, Request
from keelhook.webhooks.old_clients import managed_fields

_DELETION = Field.at("metadata.deletionTimestamp")
_ANNOTATIONS = ("metadata", "annotations")

_NO_ROOM = (
    "v1beta1 cannot carry all of this object's v1beta2 fields in 256 KiB of annotations, "
    "so this write would lose some; write it as v1beta2"
)
_ARRIVED_INCOMPLETE = (
    "part of this object did not fit in the 256 KiB of annotations that carry it between "
    "v1beta1 and v1beta2; read it back as v1beta2 and check it"
)


def keep_v1beta2_fields(registry: Registry, obj: Json, context: Context) -> list[Notice]:
    """A write in v1beta1 leaves the fields that only v1beta2 has, and their managers, alone."""
    request = context.request
    table = registry.get(request.group, request.kind)
    if table is None:
        return []
    managed_fields.disown_notes(obj)
    if request.old is None:
        # The API server drops a new object's status, and no note may bring part of it back.
        for path in table.added_paths:
            if path[0] == "status":
                take(obj, path)
    else:
        _restore(table, obj, request.old, request)
    return [Notice(_ARRIVED_INCOMPLETE)] if is_incomplete(request.object) else []


def _restore(table: Table, obj: Json, old: Json, request: Request) -> None:
    stored, written = _down(table, old).object, _down(table, obj)
    meant = _with_stored_notes(written.object, stored, request)
    lacks_room = bool(written.left_out)
    # Most clients pass the notes on, and then there is nothing to convert back.
    if lacks_room or _without_upstreams(meant) != _without_upstreams(written.object):
        restored = table.convert(meant, table.new_api_version).object
        lacks_room = _is_crowded(meant) and bool(_down(table, restored).left_out)
        obj.clear()
        obj.update(restored)
    # The API server takes both objects through v1beta1, so what finds no room there is gone.
    if (lacks_room or is_incomplete(old)) and not _DELETION.read(obj):
        raise Refusal(_NO_ROOM)
    for path in table.added_paths:
        if read(old, path) is not None:
            managed_fields.give_back(obj, old, table, path, partial(_notes_for, table, path))


def _down(table: Table, obj: Json) -> Converted:
    typed = obj | {"apiVersion": table.new_api_version, "kind": table.kind}
    return table.convert(typed, table.old_api_version)


def _is_crowded(obj: Json) -> bool:
    """Whether it is worth a conversion to find out if the notes still fit."""
    annotations = map_at(ANNOTATIONS, obj)
    return len(msgspec.json.encode(annotations)) > ANNOTATION_LIMIT // 2


def _notes_for(table: Table, path: Names, value: Any) -> set[str]:
    alone: Json = {}
    put(alone, path, value)
    return map_at(ANNOTATIONS, _down(table, alone).object).keys() - {UPSTREAM}


def _with_stored_notes(written: Json, stored: Json, request: Request) -> Json:
    """What the client would have written, had it passed the stored object's notes on."""
    meant = _without_annotations(written, is_note)
    notes = {key: note for key, note in map_at(ANNOTATIONS, stored).items() if is_note(key)}
    if notes:
        put(meant, _ANNOTATIONS, notes | map_at(ANNOTATIONS, meant))
        # Notes about status last only while there is one. Outside /status, the API server
        # ignores the client's and takes the stored one.
        if "status" in stored:
            meant["status"] = meant.get("status", {}) if request.subresource else stored["status"]
    if spec := CLUSTER_SPEC_AT.get(request.kind):
        _follow_cloud_provider_edit(meant, stored, spec)
    return meant


def _without_annotations(obj: Json, unwanted: Callable[[str], bool]) -> Json:
    """A shallow copy that lacks the unwanted annotations."""
    copy, annotations = dict(obj), map_at(ANNOTATIONS, obj)
    kept = {key: text for key, text in annotations.items() if not unwanted(key)}
    if len(kept) < len(annotations):
        put(copy, _ANNOTATIONS, kept)
        if not kept:
            del copy["metadata"]["annotations"]
    return copy


def _without_upstreams(obj: Json) -> Json:
    """Upstream's annotation repeats fields that the client may edit, and we never read it back."""
    return _without_annotations(obj, lambda key: key == UPSTREAM)


def _follow_cloud_provider_edit(written: Json, stored: Json, at: Names) -> None:
    """A client that knows only noCloudProvider sends the other flag back as it read it."""
    spec, before = (map_at(Field(at), each) for each in (written, stored))
    enabled, disabled = spec.get("cloudProviderEnabled"), spec.get("noCloudProvider")
    only_old_flag_changed = disabled != before.get("noCloudProvider") and enabled == before.get(
        "cloudProviderEnabled"
    )
    if only_old_flag_changed and isinstance(disabled, bool) and enabled is not None:
        put(written, (*at, "cloudProviderEnabled"), not disabled)
