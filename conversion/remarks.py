"""What a person has to be told about a conversion."""

from enum import Enum
from typing import Any, NamedTuple

from keelhook.objects.paths import Names, Path

#: The message for a loss with no more to say. Whoever has the object at hand can be more exact.
NO_PLACE = "the target version cannot hold this"


class Impact(Enum):
    #: Worth knowing, though the object does what it did.
    WARNING = "warning"
    #: The target version cannot hold something that had an effect.
    LOST = "lost"
    #: The value could not be read, so it stands unconverted in the target version's field.
    BY_HAND = "by hand"
    #: The field overrode another object. It is lost unless that object says the same.
    OVERRIDE = "override"


class OverriddenField(NamedTuple):
    """A value in an object of another kind."""

    kind: str
    path: Names
    value: Any


class Remark(NamedTuple):
    #: In the source object.
    path: Path
    impact: Impact
    #: Says why, and what to do. It quotes nothing from the object.
    message: str
    #: For an override: what the other object must say.
    overridden: OverriddenField | None = None
