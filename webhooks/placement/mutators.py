"""The placing mutator, and the one that reports a machine's domain in its status."""

from keelhook.objects.fields import Field
from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import Reads
from keelhook.webhooks.model.kinds import (
    BARE_METAL_HOST,
    METAL3_DATA_CLAIM,
    METAL3_MACHINE,
    METAL3_MACHINE_TEMPLATE,
)
from keelhook.webhooks.model.rule import UPDATE, Context, Mutator
from keelhook.webhooks.placement.machine import Machine, domain_of
from keelhook.webhooks.placement.placing import place


def report_domain(obj: Json, context: Context) -> None:
    """Sets a Metal3Machine's `status.failureDomain` to the label of its host.

    An unlabelled host reports none. Where the CRD lacks the field, the API server drops it.
    """
    host, status = Machine.of(obj).host, obj.get("status")
    if not host or not isinstance(status, dict):
        return
    home = context.request.namespace
    domain = domain_of(context.cluster.get(BARE_METAL_HOST, host, home, fresh=True))
    if domain:
        status["failureDomain"] = domain
    elif domain is not None:
        status.pop("failureDomain", None)


# A host is always read afresh, so its watch need keep nothing for these.
_HOSTS = Reads(BARE_METAL_HOST, metadata_only=True, fields=())

MUTATORS = (
    Mutator(
        "placement",
        place,
        (METAL3_MACHINE,),
        reads=(
            _HOSTS,
            Reads(METAL3_MACHINE_TEMPLATE),
            Reads(METAL3_DATA_CLAIM, metadata_only=True),
            # An Event about a new machine needs the uid that it gets after admission.
            Reads(METAL3_MACHINE, metadata_only=True),
        ),
    ),
    Mutator(
        "placement-status",
        report_domain,
        (METAL3_MACHINE,),
        operations=(UPDATE,),
        subresources=("status",),
        fails_open=True,
        needs_field=Field.at("status.failureDomain"),
        reads=(_HOSTS,),
    ),
)
