"""Tell the faults that an update brings from those that the object already had."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import msgspec

from keelhook.webhooks.model.faults import Fault


def offending_value(fault: Fault, part: Any) -> Any:
    return fault.field.read(part) if fault.value is None else fault.value


class Ratchet:
    """The old object's faults. Each excuses one new fault, so a third duplicate is still new."""

    def __init__(self, old_faults: Iterable[Fault] = (), old_part: Any = None) -> None:
        self._unused = Counter(_identity(fault, old_part) for fault in old_faults)

    def excuses(self, fault: Fault, part: Any) -> bool:
        if not self._unused:
            return False
        identity = _identity(fault, part)
        self._unused[identity] -= 1
        return self._unused[identity] >= 0


def _identity(fault: Fault, part: Any) -> Hashable:
    value = msgspec.json.encode(offending_value(fault, part), order="sorted", enc_hook=repr)
    return fault.field, fault.reason, value
