"""What a stored object becomes when a manifest is applied to it.

The manifest's values win, and its lists replace the stored ones. A field that it lacks is removed
only if the manifest's own writer set it: what a controller filled in stays.
"""

from typing import Any

from keelhook.objects.fields import ROOT, map_at
from keelhook.objects.paths import Json, items_at

#: Sets of fields, in the form of `managedFields[].fieldsV1`.
_FieldSets = list[Json]


def applied(manifest: Json, stored: Json, *, whole: bool = True) -> Json:
    """A manifest that is not `whole` is a patch, which removes a field only with a null."""
    managers = [
        map_at(ROOT / "fieldsV1", entry)
        for entry in items_at(stored, "metadata", "managedFields")
        if not entry.get("subresource")
    ]
    # Whether that is kubectl, Helm or a GitOps agent, it owns more of the manifest than any other.
    writer = max(managers, key=lambda fields: _owned_count(manifest, fields), default={})
    if not whole or not _owned_count(manifest, writer):
        writer = {}
    return _merged(manifest, stored, writer, [each for each in managers if each is not writer])


def _owned_count(manifest: Any, fields: Json) -> int:
    if not isinstance(manifest, dict):
        return int(bool(fields))  # A keyed list is owned item by item.
    return sum(
        # "." stands for the mapping itself, and a field with nothing below it is owned whole.
        ("." in owned or not owned) + _owned_count(value, owned)
        for key, value in manifest.items()
        if (owned := fields.get(f"f:{key}")) is not None
    )


def _merged(manifest: Json, stored: Json, own: Json, others: _FieldSets) -> Json:
    merged = {}
    for key, old in stored.items():
        name, new = f"f:{key}", manifest.get(key)
        theirs = [fields[name] for fields in others if name in fields]
        if isinstance(old, dict) and isinstance(new, dict):
            # A mapping that is owned without its fields is atomic: it is replaced as a whole.
            atomic = own.get(name) == {} and not theirs
            merged[key] = new if atomic else _merged(new, old, own.get(name, {}), theirs)
        elif key in manifest:
            continue
        elif name not in own:
            merged[key] = old
        elif isinstance(old, dict) and own[name]:
            # Labels and annotations that a mutating webhook added have no owner, and stay.
            shared = theirs or key in ("labels", "annotations")
            if shared and (rest := _merged({}, old, own[name], theirs)):
                merged[key] = rest
        elif theirs:
            merged[key] = old
    return merged | {
        key: value
        for key, value in manifest.items()
        if key not in merged and (value is not None or key not in stored)
    }
