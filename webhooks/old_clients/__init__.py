"""Protects stored objects from clients that write v1beta1, and from files that spell zeros anew."""

from functools import partial

from keelhook.conversion import METAL3, Registry
from keelhook.webhooks.model.kinds import METAL3_KINDS
from keelhook.webhooks.model.rule import UPDATE, Mutator
from keelhook.webhooks.old_clients.restoring import keep_v1beta2_fields
from keelhook.webhooks.old_clients.stored_zeros import MAY_RESPELL, keep_stored_zeros


def mutators_for(registry: Registry) -> tuple[Mutator, ...]:
    """Protection for each Metal3 kind that has a table."""
    kinds = tuple(kind for kind in METAL3_KINDS if registry.get(kind.group, kind.name))
    keep_fields = partial(keep_v1beta2_fields, registry)
    keep_zeros = partial(keep_stored_zeros, registry)
    return (
        Mutator(
            "keep-v1beta2-fields",
            keep_fields,
            kinds,
            subresources=("", "status"),
            old_clients_only=True,
        ),
        Mutator(
            "keep-stored-zeros",
            keep_zeros,
            kinds,
            operations=(UPDATE,),
            inputs=(),
            sent_if=MAY_RESPELL,
        ),
    )


MUTATORS = mutators_for(METAL3)
