"""Packed conversion notes are compressed, so a small object can read as a very large one."""

from collections.abc import Iterator

from keelhook.conversion import notes
from keelhook.objects.fields import ANNOTATIONS
from keelhook.webhooks.model.faults import Fault, Reason
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.kinds import METAL3_KINDS
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import quote

#: v1beta2 allows no longer string in any field that has notes.
_LONGEST_TEXT = 512
#: The densest packs that conversion writes, of short and alike notes, unfold about 20 times.
_MOST_COMPRESSION = 64
_PACK = ANNOTATIONS / notes.PACKED


def packed_notes_fit_their_fields(view: View, context: Context) -> Iterator[Fault]:
    """Packed conversion notes may not restore more than their fields can hold.

    Each read in v1beta1 unfolds the annotation `keelhook.io/note1.packed`. A forged one would
    make an object of a few kilobytes cost the API server megabytes, at every tenant's expense.
    So a pack may unfold to 64 times its size, hold 256 KiB of values, and restore no string of
    over 512 characters. A pack that the stored object already has is left alone.
    """
    request = context.request
    pack = _PACK.read(request.object)
    if not isinstance(pack, str) or (request.old and _PACK.read(request.old) == pack):
        return
    if excess := _excess(pack):
        fix = "remove this annotation"
        if request.written_version != request.version:
            fix = f"shorten what you wrote in {request.written_version}"
        yield Fault(_PACK, f"{excess}; {fix}", Reason.TOO_LONG)


def _excess(pack: str) -> str | None:
    most = _MOST_COMPRESSION * len(pack)
    if notes.unfolded_size(pack, most + 1) > most:
        return f"these {len(pack):,} bytes unfold to over {_MOST_COMPRESSION} times as many"
    packed = notes.unpack(pack)
    if (size := sum(map(len, packed.values()))) > notes.ANNOTATION_LIMIT:
        return f"it would restore {size:,} bytes, and {notes.ANNOTATION_LIMIT:,} is the most"
    for name, note in packed.items():
        if len(note) > _LONGEST_TEXT and (length := _longest_text(note)) > _LONGEST_TEXT:
            return (
                f"its note {quote(name)} would restore {length:,} characters "
                f"to a field that holds {_LONGEST_TEXT}"
            )
    return None


def _longest_text(note: str) -> int:
    value = notes.decode(note)
    # No step restores anything deeper than a list or mapping of scalars.
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    parts = parts if isinstance(parts, list) else [parts]
    return max((len(part) for part in parts if isinstance(part, str)), default=0)


RULES = (
    Rule(
        "packed-notes",
        View,
        packed_notes_fit_their_fields,
        tuple(Target(kind) for kind in METAL3_KINDS),
        inputs=Inputs((_PACK,)),
    ),
)
