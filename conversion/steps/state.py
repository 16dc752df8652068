"""What one conversion carries along: the notes that came in, and those that will go out."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from keelhook.conversion import notes
from keelhook.conversion.remarks import Impact, Remark, Setting
from keelhook.objects.paths import ItemKey, Json, KeyedPath, key_of


class State(Struct):
    #: The versions, without their group.
    source: str
    target: str
    #: Up is from the old version to the new.
    going_up: bool
    incoming: notes.Notes
    #: The object in upstream's annotation, when upstream made the last conversion.
    upstream: Json | None
    partial: bool
    outgoing: list[tuple[KeyedPath, Any]] = []
    kept: list[tuple[KeyedPath, bool]] = []

    # Only the steps of a SpecTable use the rest.
    remarks: list[tuple[KeyedPath, Remark]] = []
    #: The required fields that got a filler.
    filled: list[KeyedPath] = []
    #: The object's own.
    namespace: Any = None
    #: The table's `Steps.rename`.
    rename: Callable[[Any, bool], Any] = lambda path, going_up: path

    def is_whole(self, place: KeyedPath) -> bool:
        """Whether an absent field here is unset. In a patch it is only unchanged, outside lists."""
        return not self.partial or any(isinstance(part, ItemKey) for part in place)

    def recall(self, place: KeyedPath) -> Any:
        """What the target version had here, unchecked, or NO_NOTE."""
        if not self.incoming:
            return notes.NO_NOTE
        note = self.incoming.get(notes.name_for(self.target, place))
        return notes.NO_NOTE if note is None else notes.decode(note)

    def keep(self, place: KeyedPath, value: Any, *, lost: bool = False) -> None:
        """Note what the target version cannot hold; `lost` if that is more than a spelling."""
        self.outgoing.append((place, value))
        self.kept.append((place, lost))

    def note(self, place: KeyedPath, value: Any) -> None:
        """Note a part of something that is reported as a whole."""
        self.outgoing.append((place, value))

    def report_lost(self, place: KeyedPath) -> None:
        self.kept.append((place, True))

    def remark(
        self, place: KeyedPath, impact: Impact, message: str, setting: Setting | None = None
    ) -> None:
        self.remarks.append((place, Remark((), impact, message, setting)))

    def stored(self, place: KeyedPath) -> Any:
        """What the cluster stores for this field, according to upstream's annotation, or None."""
        node: Any = self.upstream or None
        for part in self.rename(place, True) if node else ():
            if isinstance(part, ItemKey):
                items = node if isinstance(node, list) else ()
                alike = [item for item in items if key_of(item, part.field) == part.key]
                node = alike[part.repeat] if part.repeat < len(alike) else None
            else:
                node = node.get(part) if isinstance(node, dict) else None
        return node

    def written(self) -> notes.Notes:
        return {notes.name_for(self.source, at): notes.encode(value) for at, value in self.outgoing}
