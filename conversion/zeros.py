"""Which zeros an API's own converter leaves out going up, and what that means for each field.

It follows from Go's `omitempty` and `omitzero`: every `""`, `0`, `false`, `[]` and `{}` goes, from
the inside out, but for a few fields. An item of a list, or an entry of a map, never goes.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from keelhook.objects.paths import ItemKey, Names, key_of

#: A kind's fields in the new version, each with its zero. A block is a mapping of its own fields,
#: and a list of blocks is a list of one such mapping.
ZeroOutline = Mapping[str, Any]


@dataclass(frozen=True)
class ZeroRule:
    """A field is given by the end of its path in the new version, such as `routes.metric`.

    The items of a list do not count in a path, and a leading dot is the top of the object.
    """

    #: The zeros that go.
    zeros: tuple[Any, ...] = ("", 0, False, [], {})
    #: These keep their zero. What is inside them follows the rule.
    kept: tuple[str, ...] = ()
    #: These keep their zero too, though it says no more than leaving them out.
    filled: tuple[str, ...] = ()
    #: These are not touched at all.
    verbatim: tuple[str, ...] = ()
    #: Maps and lists that go if they are empty, and otherwise stay whole.
    user_data: tuple[str, ...] = ()
    #: Maps whose entries stay, though what is inside an entry follows the rule.
    maps_of_blocks: tuple[str, ...] = ()
    #: Blocks that go only if they were written as `{}`. One that held zeros stays, as `{}`.
    kept_if_emptied: tuple[str, ...] = ()
    #: A block that held an empty list or map stays as `{}`, and so do its parents.
    empty_lists_hold_blocks: bool = False
    #: The exceptions to that: upstream leaves these as `{}`, which its own schema refuses.
    never_empty: tuple[str, ...] = ()
    #: The provider's defaulter takes the same zeros out of what is written in the new version.
    applies_to_every_write: bool = False
    #: Fields that lose their 0 or false, whatever `zeros` says, since only the new version can
    #: tell it from absent. Upstream's annotation says whether the cluster stores it.
    new_pointers: Mapping[str, int | bool] = field(default_factory=dict)


class ListKey(NamedTuple):
    field: str
    #: The old version has a map in place of this list.
    was_map: bool = False


class ZeroField:
    """What a rule says about one field of one kind.

    With an outline, any other field passes through. A note may restore nothing but a declared
    field with its declared type, so an unknown field's zero could never come back.
    """

    def __init__(
        self,
        rule: ZeroRule,
        names: Names,
        outline: Any,
        keys: Mapping[Names, ListKey],
        old_name_of: Callable[[Names], str],
    ) -> None:
        """`outline` is this field's own part of the kind's, or None."""
        self._rule, self._names, self._keys, self._old_name_of = rule, names, keys, old_name_of
        self._dotted = "." + ".".join(names)
        self._zero_has_meaning = self._is_among(rule.kept)
        self.is_kept = self._zero_has_meaning or self._is_among(rule.filled)
        self.is_verbatim = self._is_among(rule.verbatim)
        self.is_user_data = self._is_among(rule.user_data)
        self.is_map_of_blocks = self._is_among(rule.maps_of_blocks)
        self.is_kept_if_emptied = self._is_among(rule.kept_if_emptied)
        self.key = keys.get(names, ListKey(""))
        #: The zeros of the fields directly inside this one that have become pointers.
        self.new_pointers = {
            name: zero
            for path, zero in rule.new_pointers.items()
            for parent, _, name in [path.rpartition(".")]
            if not parent or self._is_among((parent,))
        }
        self.zeros = rule.zeros
        self.old_name = names[-1] if names else ""
        #: None without an outline, where any field may be inside.
        self.children: dict[str, ZeroField] | None = None
        if outline is not None:
            self.zeros = (type(outline)(),)
            self.old_name = old_name_of(names) if names else ""
            inside = outline[0] if isinstance(outline, list) and outline else outline
            self.children = {name: self._child(name, inside[name]) for name in inside or ()}

    def child(self, name: Any) -> "ZeroField | None":
        return self._child(str(name), None) if self.children is None else self.children.get(name)

    def entry(self) -> "ZeroField":
        """Any entry of a map of blocks."""
        return self._child("*", None)

    def is_zero(self, value: Any) -> bool:
        # Python holds 0 and False equal; JSON does not.
        return not value and any(_sort(value) is type(zero) for zero in self.zeros)

    def is_unset(self, value: Any) -> bool:
        """Whether this value says no more than leaving the field out."""
        if value is None or self._zero_has_meaning:
            return value is None
        return self.is_zero(value) or self.holds_nothing(value)

    def holds_nothing(self, value: Any) -> bool:
        """Whether this is a block in which every field is unset."""
        if not (isinstance(value, dict) and self.is_zero({})):
            return False
        known = self.children or {}
        return all(name in known and known[name].is_unset(each) for name, each in value.items())

    def outlasts(self, contents: Mapping[str, Any]) -> bool:
        """Whether this block stays, as `{}`, when all of these contents have gone."""
        if self.is_kept_if_emptied or not self._rule.empty_lists_hold_blocks:
            return self.is_kept_if_emptied
        inside = ((self.child(name), value) for name, value in contents.items())
        return not self._is_among(self._rule.never_empty) and any(
            it == [] or (it == {} and child and (child.is_user_data or child.is_map_of_blocks))
            for child, it in inside
        )

    def keyed(self, items: list[Any], by_name: bool = False) -> Iterator[tuple[ItemKey, Any]]:
        """Each item with its key. `by_name` places it as the old version's map does."""
        seen: dict[str, int] = {}
        for index, item in enumerate(items):
            key = key_of(item, self.key.field)
            repeat = seen[key] = seen.get(key, -1) + 1
            yield ItemKey(key if by_name else index, key, repeat, self.key.field), item

    def _child(self, name: str, outline: Any) -> "ZeroField":
        return ZeroField(self._rule, (*self._names, name), outline, self._keys, self._old_name_of)

    def _is_among(self, paths: tuple[str, ...]) -> bool:
        dotted = self._dotted
        return dotted.endswith(paths) and any(
            dotted == path or dotted.endswith(f".{path}") for path in paths
        )


def _sort(value: Any) -> type | None:
    """The JSON type, also of a YAML library's own subclasses."""
    return next((each for each in (bool, int, str, list, dict) if isinstance(value, each)), None)
