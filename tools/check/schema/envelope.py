"""The fields that every object has, as the API server judges them before any webhook."""

from collections.abc import Iterator

from keelhook.objects import names
from keelhook.objects.fields import API_VERSION, METADATA, ROOT, Field, map_at, text_at
from keelhook.objects.paths import Json, items_at
from keelhook.webhooks.model.faults import Fault, Reason
from keelhook.webhooks.model.metadata import KEEPS_UNKNOWN, form_faults
from keelhook.webhooks.model.wording import quote

_OWNER_FIELDS = ("apiVersion", "kind", "name", "uid")
_TEXT: Json = {"type": "string"}
_BOOLEAN: Json = {"type": "boolean"}
_INTEGER: Json = {"type": "integer"}
_TIME: Json = {"type": "string", "format": "date-time"}
_TEXT_MAP: Json = {"type": "object", "additionalProperties": _TEXT}
_OWNER: Json = {
    "type": "object",
    "required": [*_OWNER_FIELDS],
    "properties": {
        **dict.fromkeys(_OWNER_FIELDS, _TEXT | {"minLength": 1}),
        **dict.fromkeys(("controller", "blockOwnerDeletion"), _BOOLEAN),
    },
}
#: The fields that every object has, whatever its CRD says.
ENVELOPE: Json = {
    "apiVersion": _TEXT,
    "kind": _TEXT,
    "metadata": {
        "type": "object",
        "properties": {
            **dict.fromkeys(("name", "generateName", "namespace"), _TEXT),
            **dict.fromkeys(("uid", "resourceVersion", "selfLink"), _TEXT),
            **dict.fromkeys(("labels", "annotations"), _TEXT_MAP),
            **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), _TIME),
            **dict.fromkeys(("generation", "deletionGracePeriodSeconds"), _INTEGER),
            "finalizers": {"type": "array", "items": _TEXT},
            "ownerReferences": {"type": "array", "items": _OWNER},
            "managedFields": {"type": "array", "items": {"type": "object", KEEPS_UNKNOWN: True}},
        },
    },
}


def identity_faults(obj: Json, at: Field, *, stored: bool) -> Iterator[Fault]:
    """The name, namespace and owners of a custom resource, or of an object embedded in one."""
    metadata = map_at(METADATA, obj)
    name_form = names.dns_subdomain if at == ROOT and not stored else _path_segment
    forms = {
        "name": name_form,
        "generateName": names.as_prefix(name_form),
        "namespace": names.dns_label,
    }
    for key, form in forms.items():
        if metadata.get(key):
            yield from form_faults(at / METADATA / key, metadata[key], form)
    owners = at / METADATA / "ownerReferences"
    controlled = False
    for index, owner in enumerate(items_at(metadata, "ownerReferences")):
        if api_version := text_at(API_VERSION, owner):
            yield from form_faults(owners.item(index) / "apiVersion", api_version, _api_version)
        if (ROOT / "controller").read(owner) is True:
            if controlled:
                yield Fault(owners.item(index), "is a second controller; keep one")
            controlled = True


def type_faults(embedded: Json, at: Field) -> Iterator[Fault]:
    """The `apiVersion` and `kind` of an object inside another."""
    for key, form in (("apiVersion", _api_version), ("kind", _kind)):
        if embedded.get(key, "") == "":
            yield Fault(at / key, "is required; add it", Reason.REQUIRED)
        else:
            yield from form_faults(at / key, embedded[key], form)


def late_finalizers(obj: Json, old: Json) -> Iterator[Fault]:
    if (METADATA / "deletionTimestamp").read(old):
        held = items_at(old, "metadata", "finalizers")
        for index, finalizer in enumerate(items_at(obj, "metadata", "finalizers")):
            if finalizer not in held:
                message = f"{quote(finalizer)} cannot be added while the object is being deleted"
                yield Fault((METADATA / "finalizers").item(index), message, Reason.FORBIDDEN)


def _kind(text: str) -> str:
    return names.dns_1035_label(text.lower()) and 'must be a letter, then letters, digits and "-"'


def _api_version(text: str) -> str:
    malformed = text.count("/") > 1 or text.endswith("/")
    return 'must be a version, or a group, "/" and a version' if malformed else ""


def _path_segment(text: str) -> str:
    malformed = text in (".", "..") or "/" in text or "%" in text
    return 'must not hold "/" or "%", nor be "." or ".."' if malformed else ""
