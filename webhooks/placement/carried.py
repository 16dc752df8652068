"""The copy of its template's mapping that a machine carries until its placement is frozen.

Cluster API deletes a control plane's old template as soon as it has made the new one, even while
a machine of the old one waits for a host.
"""

import msgspec

from keelhook.objects.fields import ANNOTATIONS, text_at
from keelhook.objects.paths import Json
from keelhook.webhooks.placement.entries import Mapping, MappingEntry

#: Apart from the record, since a replica of an earlier release would drop it from there.
CARRIED_ANNOTATION = "keelhook.io/placement-mapping"

_CARRIED = ANNOTATIONS / CARRIED_ANNOTATION
_VERSION = 1
#: As long as the mapping annotation may be.
_LONGEST_TEXT = 32 * 1024


class _Carried(msgspec.Struct, rename="camel"):
    """Holds names and no namespace, so that a forged one cannot point outside the machine's."""

    version: int
    template: str
    #: By failure domain. A faulty entry has "", so that it stays faulty.
    data_templates: dict[str, str]


_decode = msgspec.json.Decoder(_Carried).decode


def carried_text(template: str, mapping: Mapping, home: str) -> str | None:
    """The annotation's text, or None if the mapping is empty or too long to carry."""
    names: dict[str, str] = {}
    for entry in mapping.entries:
        if entry.failure_domain:
            name = entry.usable_name(home)
            if names.setdefault(entry.failure_domain, name) != name:
                names[entry.failure_domain] = ""
    text = msgspec.json.encode(_Carried(_VERSION, template, names))
    return text.decode() if names and len(text) <= _LONGEST_TEXT else None


def carried_mapping(machine: Json, template: str) -> Mapping | None:
    """None if it is absent, garbled, of a later version or of another template."""
    text = text_at(_CARRIED, machine)
    if not 0 < len(text) <= _LONGEST_TEXT:
        return None
    try:
        carried = _decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    if (carried.version, carried.template) != (_VERSION, template):
        return None
    # Whoever creates a machine can write this text, and `namespace/name` is no name.
    entries = [
        MappingEntry(domain, "" if "/" in name else name)
        for domain, name in carried.data_templates.items()
    ]
    return Mapping(_CARRIED, entries)
