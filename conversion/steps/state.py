"""What one conversion carries along: the notes that came in, and what it could not take over.

A step only says what the target version cannot hold. Whether that becomes a note or a remark to a
person is decided by whoever asked for the conversion.
"""

from collections.abc import Callable, Container
from typing import Any, NamedTuple

from msgspec import Struct

from keelhook.conversion import notes
from keelhook.conversion.remarks import NO_PLACE, Impact, OverriddenField
from keelhook.objects.paths import ItemKey, Json, KeyedPath, key_of
from keelhook.objects.variables import holds_variable


class Leftover(NamedTuple):
    #: A field that both versions have is named as in the old one, whichever way the steps run.
    place: KeyedPath
    #: None for a mere spelling, an order, an empty value or a filler.
    impact: Impact | None
    #: Whether notes, if they are written, bring it back.
    is_noted: bool
    message: str = NO_PLACE
    overridden: OverriddenField | None = None


class State(Struct):
    #: The versions, without their group.
    source: str
    target: str
    #: Up is from the old version to the new.
    going_up: bool
    #: The result may go to an API server that checks nothing, and must be able to come back.
    reversible: bool
    writes_notes: bool
    incoming: notes.Notes
    #: The object in upstream's annotation, when upstream made the last conversion.
    upstream: Json | None
    partial: bool
    #: The object's own.
    namespace: Any
    #: The table's `Steps.rename`.
    rename: Callable[[Any, bool], Any]
    #: Each apiVersion and kind that is sure to exist.
    known: Container[tuple[str, str]] = ()
    outgoing: list[tuple[KeyedPath, Any]] = []
    leftovers: list[Leftover] = []
    #: The fields that got a value only because the target version expects one.
    filled: list[KeyedPath] = []

    def is_whole(self, place: KeyedPath) -> bool:
        """Whether an absent field here is unset. In a patch it is only unchanged, outside lists."""
        return not self.partial or any(isinstance(part, ItemKey) for part in place)

    def leaves_unread(self, value: Any) -> bool:
        """Whether a value that cannot be read stays for a person to convert, or is left out."""
        return not self.reversible or (not self.writes_notes and holds_variable(value))

    def recall(self, place: KeyedPath) -> Any:
        """What the target version had here, unchecked, or NO_NOTE."""
        if not self.incoming:
            return notes.NO_NOTE
        note = self.incoming.get(notes.name_for(self.target, place))
        return notes.NO_NOTE if note is None else notes.decode(note)

    def keep(
        self,
        place: KeyedPath,
        value: Any,
        impact: Impact | None = None,
        message: str = NO_PLACE,
        overridden: OverriddenField | None = None,
    ) -> None:
        """The target version cannot hold this. Give `impact` if it is more than a spelling."""
        if impact or self.reversible:
            self.outgoing.append((place, value))
            self.leftovers.append(Leftover(place, impact, True, message, overridden))

    def note(self, place: KeyedPath, value: Any) -> None:
        """With `mention`, for what is noted in other pieces than it is reported in."""
        self.outgoing.append((place, value))

    def mention(self, place: KeyedPath, impact: Impact | None, message: str = NO_PLACE) -> None:
        self.leftovers.append(Leftover(place, impact, True, message))

    def remark(
        self,
        place: KeyedPath,
        impact: Impact,
        message: str = NO_PLACE,
        overridden: OverriddenField | None = None,
    ) -> None:
        """Something that no note can make good."""
        self.leftovers.append(Leftover(place, impact, False, message, overridden))

    def stored(self, place: KeyedPath) -> Any:
        """What the cluster stores for this field, according to upstream's annotation, or None."""
        return self.stored_at(self.rename(place, True)) if self.upstream else None

    def stored_at(self, place: KeyedPath) -> Any:
        """The same, for a place that is named as in the new version."""
        node: Any = self.upstream
        for part in place:
            if isinstance(part, ItemKey):
                items = node if isinstance(node, list) else ()
                alike = [item for item in items if key_of(item, part.field) == part.key]
                node = alike[part.repeat] if part.repeat < len(alike) else None
            else:
                node = node.get(part) if isinstance(node, dict) else None
        return node

    def written(self) -> notes.Notes:
        return {notes.name_for(self.source, at): notes.encode(value) for at, value in self.outgoing}
