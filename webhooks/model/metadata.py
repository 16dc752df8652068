"""An object's `metadata`, which the API server judges alike for every kind and no CRD describes."""

from collections.abc import Iterator
from typing import Any

from keelhook.conversion.notes import ANNOTATION_LIMIT
from keelhook.objects import names
from keelhook.objects.fields import METADATA, ROOT, Field, map_at
from keelhook.objects.paths import Json, items_at
from keelhook.webhooks.model.faults import Fault, Reason
from keelhook.webhooks.model.wording import quote

KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"


def label_faults(obj: Json, at: Field = ROOT) -> Iterator[Fault]:
    """Labels, annotations and finalizers. `at` is where an embedded object stands."""
    labels, annotations, finalizers = (
        at / METADATA / name for name in ("labels", "annotations", "finalizers")
    )
    for key, value in map_at(METADATA / "labels", obj).items():
        yield from form_faults(labels / key, key, names.qualified_name, "the key ")
        yield from form_faults(labels / key, value, names.label_value)
    size = 0
    for key, value in map_at(METADATA / "annotations", obj).items():
        yield from form_faults(annotations / key, key, _annotation_key, "the key ")
        size += len(f"{key}{value}".encode(errors="replace"))
    if size > ANNOTATION_LIMIT:
        message = f"must have at most {ANNOTATION_LIMIT:,} bytes in all, not {size:,}"
        yield Fault(annotations, message, Reason.TOO_LONG)
    given = items_at(obj, "metadata", "finalizers")
    for index, finalizer in enumerate(given):
        yield from form_faults(finalizers.item(index), finalizer, names.qualified_name)
    if "orphan" in given and "foregroundDeletion" in given:
        yield Fault(finalizers, 'has both "orphan" and "foregroundDeletion"; keep one')


def form_faults(where: Field, text: Any, form: names.Complaint, what: str = "") -> Iterator[Fault]:
    if isinstance(text, str) and (complaint := form(text)):
        yield Fault(where, f"{what}{quote(text)} {complaint}", value=text)


def _annotation_key(text: str) -> str:
    return names.qualified_name(text.lower())
