"""The annotation in which a machine carries its placement, and the same in words."""

import msgspec

from keelhook.objects.fields import ANNOTATIONS, text_at
from keelhook.objects.paths import Json
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.placement.decision import Why
from keelhook.webhooks.placement.entries import CLUSTER_NAME
from keelhook.webhooks.placement.machine import CLUSTER_LABEL

RECORD_ANNOTATION = "keelhook.io/placement"
#: A replica stops placing a machine whose record has a higher version than its own, but ignores
#: members that it does not know. So a new member that is optional leaves the version as it is.
VERSION = 1
_RECORD = ANNOTATIONS / RECORD_ANNOTATION


class PlacementRecord(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    """Holds names and no namespace, so that a forged one cannot point outside the machine's."""

    version: int
    reason: Why
    domain: str = ""
    data_template: str = ""
    default: str = ""
    host: str = ""
    template: str = ""
    #: Whom it was written for: these tell a copy, and a moved machine, from the original.
    machine: str = ""
    uid: str = ""
    lacks_cluster_label: bool = False

    @property
    def is_of_a_later_release(self) -> bool:
        return self.version > VERSION

    def text(self) -> str:
        return msgspec.json.encode(self).decode()


class _Versioned(msgspec.Struct):
    version: int


def record_of(machine: Json) -> PlacementRecord | None:
    """None if absent or garbled. A later Keelhook's record reads as LEFT_ALONE."""
    text = text_at(_RECORD, machine)
    if not text:
        return None
    try:
        version = msgspec.json.decode(text, type=_Versioned).version
        if version > VERSION:
            return PlacementRecord(version, Why.LEFT_ALONE)
        return msgspec.json.decode(text, type=PlacementRecord)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


_CAUSES = {
    Why.HOST: "host {host} is in failure domain {domain}",
    Why.FAILURE_DOMAIN: "the machine is assigned to failure domain {domain}; its host will decide",
    Why.HOST_SELECTOR: "the machine selects hosts in failure domain {domain}; its host will decide",
    Why.AWAITING_HOST: "the machine has no failure domain yet; its host will decide",
    Why.DOMAIN_UNMAPPED: "Metal3MachineTemplate {template} does not map failure domain {domain}",
    Why.HOST_UNLABELLED: "host {host} has no failure domain label",
    Why.HOST_NOT_FOUND: "there is no host {host} in the machine's namespace",
    Why.TEMPLATE_GONE: "Metal3MachineTemplate {template} does not exist",
    Why.MAPPING_UNUSABLE: (
        "the mapping of Metal3MachineTemplate {template} is faulty; `keelhook audit` says how"
    ),
    Why.LEFT_ALONE: "the machine was paused before it was ever placed",
}
_NO_CLUSTER_LABEL = (
    f"the entry for failure domain {{domain}} holds {CLUSTER_NAME}, "
    f"but the machine has no label {CLUSTER_LABEL}"
)


def in_words(record: PlacementRecord) -> str:
    wording = _NO_CLUSTER_LABEL if record.lacks_cluster_label else _CAUSES[record.reason]
    cause = wording.format(
        host=quote(record.host), domain=quote(record.domain), template=quote(record.template)
    )
    if not record.data_template:
        return f"using no data template: {cause}"
    which = "data template" if record.reason.is_mapped else "the default data template"
    return f"using {which} {quote(record.data_template)}: {cause}"
