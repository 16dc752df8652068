"""Repairs to `metadata.managedFields`, which the API server works out before admission."""

from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec

from keelhook.conversion import Table, is_note
from keelhook.objects.paths import Json, Names, items_at, put, read, take

_ENTRIES = ("metadata", "managedFields")
_ANNOTATIONS = ("fieldsV1", "f:metadata", "f:annotations")


def disown_notes(obj: Json) -> None:
    """A manager that owned a note would conflict with every v1beta2 change to its field."""
    emptied = set()
    for entry in _entries(obj):
        owned = _annotations(entry)
        others = {key: held for key, held in owned.items() if not _is_note(key)}
        if len(others) == len(owned):
            continue
        if others.keys() - {"."}:
            put(entry, _ANNOTATIONS, others)
        else:
            take(entry, _ANNOTATIONS)
        if "fieldsV1" not in entry:
            emptied.add(id(entry))
    if emptied:
        entries = read(obj, _ENTRIES)
        entries[:] = [entry for entry in entries if id(entry) not in emptied]


def give_back(
    obj: Json, old: Json, table: Table, path: Names, notes_of: Callable[[Any], set[str]]
) -> None:
    """Return the field at `path`, which only v1beta2 has, to its managers in `old`.

    `notes_of` names the annotations that carry a value of that field in v1beta1. That costs a
    conversion, so it is called only when a v1beta1 applier holds the field, and at most twice.
    """
    entries = read(obj, _ENTRIES)
    if not isinstance(entries, list):
        return
    field, value = ("fieldsV1", *(f"f:{name}" for name in path)), read(old, path)
    current = {_identity(entry): entry for entry in _entries(obj)}
    all_notes = cache(lambda: {f"f:{note}" for note in notes_of(value)})

    def owns_field(entry: Json) -> bool:
        return entry.get("apiVersion") == table.new_api_version and read(entry, field) is not None

    def notes_of_share(entry: Json) -> set[str]:
        """The notes of this manager's entries, and those that list the keys of their maps or lists.

        Holding the latter makes it conflict with a manager that adds or removes another key.
        Without them, that manager's apply could take this one's entries along.
        """
        share = _owned_part(value, read(entry, field))
        return all_notes() & {f"f:{note}" for note in notes_of(share)}

    # Only the writer can have changed version, whatever a forged list of managers says.
    writer_found = False
    for before in _entries(old):
        identity = _identity(before)
        # The API server drops an entry that is left with nothing, and so does `disown_notes`.
        entry = current.get(identity) or {**before, "fieldsV1": {}}
        if entry.get("apiVersion") != table.old_api_version:
            if owns_field(before):
                put(entry, field, read(before, field))
        elif entry.get("operation") == "Apply":
            # An applier has one entry, in the version that it used last. While that is v1beta1,
            # it holds its field as notes, so that it can remove it once it returns to v1beta2.
            if owns_field(before) and not writer_found:
                held, writer_found = sorted(notes_of_share(before)), True
            else:
                held = [key for key in _annotations(before) if _is_note(key) and key in all_notes()]
            if held:
                put(entry, _ANNOTATIONS, _annotations(entry) | {key: {} for key in held})
        if entry.get("fieldsV1") and identity not in current:
            entries.append(entry)


def _owned_part(value: Any, owned: Any) -> Any:
    """The part of a value that `owned`, a manager's tree of fields, names."""
    if not isinstance(owned, dict) or not owned:
        return value
    if isinstance(value, dict):
        names = (name for name in value if f"f:{name}" in owned)
        return {name: _owned_part(value[name], owned[f"f:{name}"]) for name in names}
    if isinstance(value, list):
        return [item for item in value if any(key in owned for key in _possible_keys(item))]
    return value


def _possible_keys(item: Any) -> list[str]:
    """How `managedFields` may name a list item. Each of our lists is keyed by one text field."""
    fields = item.items() if isinstance(item, dict) else ()
    return [
        f"k:{msgspec.json.encode({name: text}).decode()}"
        for name, text in fields
        if isinstance(text, str)
    ]


def _annotations(entry: Json) -> Json:
    """The annotations that a manager owns, each named `f:KEY`."""
    owned = read(entry, _ANNOTATIONS)
    return owned if isinstance(owned, dict) else {}


def _is_note(owned_key: str) -> bool:
    return is_note(owned_key.removeprefix("f:"))


def _entries(obj: Json) -> list[Json]:
    return [each for each in items_at(obj, *_ENTRIES) if isinstance(each, dict)]


def _identity(entry: Json) -> tuple[str, ...]:
    """The API server keeps one entry for each applier, but one for each version of an updater."""
    operation = entry.get("operation")
    version = None if operation == "Apply" else entry.get("apiVersion")
    parts = entry.get("manager"), operation, entry.get("subresource") or "", version
    # As text, since a part of the wrong type may not be hashable.
    return tuple(map(str, parts))
