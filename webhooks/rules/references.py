"""References that must stay in their object's namespace."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from keelhook.webhooks.checks import holds_variable, stays_in_namespace
from keelhook.webhooks.fields import Field
from keelhook.webhooks.rule import Context, Fault, NotChecked


def is_local(
    where: Field, namespace: str, name: str, context: Context
) -> Iterator[Fault | NotChecked]:
    """`namespace`, written at `where`, is empty or the object's own."""
    for result in stays_in_namespace(where, namespace, context):
        if isinstance(result, Fault):
            yield replace(result, value=foreign_object(namespace, name))
        else:
            yield result


def foreign_object(namespace: str, name: str) -> Hashable:
    """A fault's value, such that reaching for a second object of that namespace is a new fault."""
    # A variable in the namespace must show, and one in the name must not excuse the fault.
    return namespace if holds_variable(namespace) else (namespace, name)
