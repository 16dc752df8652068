"""Objects that are created only because they are moved or restored from a backup."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import wraps
from inspect import getdoc
from typing import TypeVar

from keelhook.objects.fields import LABELS
from keelhook.objects.paths import items_at, key_of
from keelhook.webhooks.model.faults import Fault
from keelhook.webhooks.model.rule import Context, Request
from keelhook.webhooks.model.views import View

V = TypeVar("V", bound=View)
Check = Callable[[V, Context], Iterable[Fault]]

_VELERO_RESTORE = LABELS / "velero.io/restore-name"
_EXCUSE = "the object is being moved or restored"
_IN_THE_REFERENCE = "An object that `clusterctl move` or a Velero restore creates is only warned."


def is_moved_or_restored(request: Request) -> bool:
    """Any client can pass for these two, so no rule that guards a tenant's border may ask."""
    if request.old is not None or request.stored:
        return False
    if _VELERO_RESTORE.read(request.object):
        return True
    # The API server has already entered the creator here. clusterctl removes its entry afterwards.
    entries = items_at(request.object, "metadata", "managedFields")
    return any(key_of(entry, "manager") == "clusterctl" for entry in entries)


def tolerated_in_a_move(check: Check[V]) -> Check[V]:
    """For a mistake that the provider's own webhook admits, and that harms only its owner.

    A running cluster may hold one, such as an immutable template that was replaced but never
    deleted. Refusing its copy would stop a move half-way, with the cluster paused.
    """

    @wraps(check)
    def tolerant(view: V, context: Context) -> Iterable[Fault]:
        is_moved = None  # Looked up at the first fault, since most objects have none.
        for fault in check(view, context):
            if is_moved is None:
                is_moved = is_moved_or_restored(context.request)
            yield replace(fault, excuse=_EXCUSE, excuse_lasts=True) if is_moved else fault

    tolerant.__doc__ = f"{getdoc(check)}\n\n{_IN_THE_REFERENCE}"
    return tolerant
