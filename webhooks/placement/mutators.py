"""The placing mutator, and the one that reports a machine's domain in its status."""

from keelhook.objects.fields import ANNOTATIONS, Field
from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import Reads
from keelhook.webhooks.model.kinds import (
    BARE_METAL_HOST,
    METAL3_DATA_CLAIM,
    METAL3_MACHINE,
    METAL3_MACHINE_TEMPLATE,
)
from keelhook.webhooks.model.rule import UPDATE, Context, Mutator
from keelhook.webhooks.placement.carried import CARRIED_ANNOTATION
from keelhook.webhooks.placement.machine import (
    FOLLOWED,
    HOST_ANNOTATION,
    PAUSED_ANNOTATION,
    Machine,
    domain_of,
)
from keelhook.webhooks.placement.placing import place
from keelhook.webhooks.placement.record import RECORD_ANNOTATION

_DELETION = Field.at("metadata.deletionTimestamp")


def report_domain(obj: Json, context: Context) -> None:
    """Sets a Metal3Machine's `status.failureDomain` to the label of its host.

    An unlabelled host reports none. Where the CRD lacks the field, the API server drops it.
    A machine that is being deleted keeps what it has.
    """
    host, status = Machine.of(obj).host, obj.get("status")
    if not host or not isinstance(status, dict) or _DELETION.read(obj):
        return
    home = context.request.namespace
    domain = domain_of(context.cluster.get(BARE_METAL_HOST, host, home, fresh=True))
    if domain:
        status["failureDomain"] = domain
    elif domain is not None:
        status.pop("failureDomain", None)


# A host is always read afresh, so its watch need keep nothing for these.
_HOSTS = Reads(BARE_METAL_HOST, metadata_only=True, fields=())

_INPUTS = (
    *FOLLOWED,
    ANNOTATIONS / RECORD_ANNOTATION,
    ANNOTATIONS / CARRIED_ANNOTATION,
    Field.at("spec.providerID"),
)
# Until a placed machine has settled, any write lets placing catch up with the host's label and
# the claim, or give it a mapping to carry. One that merely waits for a host needs neither.
_MAY_CATCH_UP = f"""oldObject.metadata.?annotations[?'{RECORD_ANNOTATION}'].hasValue()
&& !has(oldObject.metadata.deletionTimestamp)
&& oldObject.?spec.?providerID.orValue('') == ''
&& !oldObject.?status.?renderedData.?name.hasValue()
&& oldObject.?status.?initialization.?provisioned.orValue(false) != true
&& ('{HOST_ANNOTATION}' in oldObject.metadata.annotations
  || !('{CARRIED_ANNOTATION}' in oldObject.metadata.annotations)
  || oldObject.metadata.annotations['{RECORD_ANNOTATION}'].contains('"host"'))"""
_RESUMES_WAITING = f"""oldObject.metadata.?annotations[?'{PAUSED_ANNOTATION}'].hasValue()
&& !object.metadata.?annotations[?'{PAUSED_ANNOTATION}'].hasValue()
&& oldObject.?spec.?providerID.orValue('') == ''"""
_HAS_A_HOST = f"""object.metadata.?annotations[?'{HOST_ANNOTATION}'].hasValue()
&& !has(object.metadata.deletionTimestamp)"""

MUTATORS = (
    Mutator(
        "placement",
        place,
        (METAL3_MACHINE,),
        inputs=_INPUTS,
        sent_if=f"({_MAY_CATCH_UP}) || ({_RESUMES_WAITING})",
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
        inputs=(),
        sent_if=_HAS_A_HOST,
        reads=(_HOSTS,),
    ),
)
