"""Tell the faults that an update brings from those that the object already had."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import msgspec

from keelhook.objects.fields import Field
from keelhook.objects.paths import Json
from keelhook.webhooks.model.faults import Fault, NotChecked
from keelhook.webhooks.model.rule import Request

#: What a rule would find if this object were being created.
AsCreated = Callable[[Json], Iterable[Fault | NotChecked]]


def offending_value(fault: Fault, part: Any) -> Any:
    return fault.field.read(part) if fault.value is None else fault.value


class Ratchet:
    """The old object's faults. Each tolerates one new fault, so a third duplicate is still new."""

    def __init__(self) -> None:
        self._unused: Counter[Hashable] = Counter()
        self._lost_excuses: dict[Hashable, str] = {}

    @classmethod
    def of(cls, request: Request, at: Field, as_created: AsCreated) -> "Ratchet":
        """A fault that came in on an excuse is new again once an update takes the excuse away.

        Otherwise a writer could make up an excuse, and drop it with the next write.
        """
        ratchet = cls()
        if request.old is None:
            return ratchet

        def identified(obj: Json) -> Iterator[tuple[Hashable, Fault]]:
            part = at.read(obj)
            faults = (each for each in as_created(obj) if isinstance(each, Fault))
            return ((_identity(fault, part), fault) for fault in faults)

        excuses: dict[Hashable, str] = {}
        for identity, fault in identified(request.old):
            ratchet._unused[identity] += 1
            if fault.excuse and not fault.excuse_lasts:
                excuses[identity] = fault.excuse
        if excuses:
            kept = {identity for identity, fault in identified(request.object) if fault.excuse}
            ratchet._lost_excuses = {key: why for key, why in excuses.items() if key not in kept}
        return ratchet

    def lost_excuse(self, fault: Fault, part: Any) -> str:
        """The excuse that this fault had before the update and now lacks, or ""."""
        return self._lost_excuses.get(_identity(fault, part), "") if self._lost_excuses else ""

    def tolerates(self, fault: Fault, part: Any) -> bool:
        if not self._unused:
            return False
        identity = _identity(fault, part)
        self._unused[identity] -= 1
        return self._unused[identity] >= 0


def _identity(fault: Fault, part: Any) -> Hashable:
    value = msgspec.json.encode(offending_value(fault, part), order="sorted", enc_hook=repr)
    return fault.field, fault.reason, value
