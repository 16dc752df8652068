"""What one conversion carries along: the notes that came in, and those that will go out."""

from typing import Any

from keelhook.conversion import notes
from keelhook.conversion.paths import Json, Place


class Trip:
    __slots__ = ("going_up", "incoming", "kept", "outgoing", "upstream")

    def __init__(self, going_up: bool, incoming: notes.Notes, upstream: Json | None) -> None:
        #: Up is from v1beta1 to v1beta2.
        self.going_up = going_up
        self.incoming = incoming
        #: The object in upstream's annotation, when upstream made the last conversion.
        self.upstream = upstream
        self.outgoing: list[tuple[Place, Any]] = []
        self.kept: list[tuple[Place, bool]] = []

    def recall(self, place: Place) -> Any:
        """What the target version had here, unchecked, or NO_NOTE."""
        if not self.incoming:
            return notes.NO_NOTE
        note = self.incoming.get(notes.name_for("v1beta2" if self.going_up else "v1beta1", place))
        return notes.NO_NOTE if note is None else notes.decode(note)

    def keep(self, place: Place, value: Any, *, lost: bool = False) -> None:
        """Note what the target version cannot hold; `lost` if that is more than a spelling."""
        self.outgoing.append((place, value))
        self.kept.append((place, lost))

    def note(self, place: Place, value: Any) -> None:
        """Note a part of something that is reported as a whole."""
        self.outgoing.append((place, value))

    def report_lost(self, place: Place) -> None:
        self.kept.append((place, True))

    def written(self) -> notes.Notes:
        version = "v1beta1" if self.going_up else "v1beta2"
        return {notes.name_for(version, at): notes.encode(value) for at, value in self.outgoing}
