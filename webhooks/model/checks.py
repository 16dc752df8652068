"""Checks that rules of several providers share."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from keelhook.objects.fields import ROOT, Field, text_at
from keelhook.objects.variables import holds_variable
from keelhook.webhooks.model.faults import Fault, NotChecked, Reason
from keelhook.webhooks.model.rule import Context
from keelhook.webhooks.model.wording import quote

NO_NAMESPACE = "the object's own namespace is not known"


def variable_in(part: Any, *keys: str) -> str:
    """The ${VARIABLE} written for one of these keys, or "".

    A view reads it as absent where it expects no text. As the value of a fault about that
    absence, it turns the fault into "not checked".
    """
    return next(filter(holds_variable, (text_at(ROOT / key, part) for key in keys)), "")


def namespace_is_known(context: Context) -> bool:
    home = context.request.namespace
    return bool(home) and not holds_variable(home)


def stays_in_namespace(
    where: Field, wanted: str, name: str, context: Context
) -> Iterator[Fault | NotChecked]:
    """`wanted`, the namespace of `name` written at `where`, is empty or the object's own."""
    home = context.request.namespace
    if not wanted or wanted == home:
        return
    if namespace_is_known(context):
        message = f"{quote(wanted)} is another namespace; use {quote(home)} or leave it out"
        yield Fault(where, message, Reason.FORBIDDEN, foreign_object(wanted, name))
    else:
        yield NotChecked(where, NO_NAMESPACE)


def foreign_object(namespace: str, name: str) -> Hashable:
    """A fault's value, such that reaching for a second object of that namespace is a new fault."""
    # A variable in the namespace must show, and one in the name must not excuse the fault.
    return namespace if holds_variable(namespace) else (namespace, name)


def repeats(keys: Iterable[Hashable]) -> Iterator[tuple[int, int]]:
    """For each key that came before: its index, and the first one's. None is no key."""
    firsts: dict[Hashable, int] = {}
    for index, key in enumerate(keys):
        if key is not None and (first := firsts.setdefault(key, index)) != index:
            yield index, first
