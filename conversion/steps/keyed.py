"""Steps for a map that became a list of named items."""

from copy import copy
from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.remarks import NO_PLACE, Impact
from keelhook.conversion.steps.base import Step
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import ItemKey, Json, KeyedPath, key_of
from keelhook.objects.variables import holds_variable


class MapToList(Step):
    """`{a: {x: 1}}` becomes `[{name: a, x: 1}]`. Only the order of the keys is noted."""

    reshapes = True
    #: The field that v1beta2 keys the list by, and that it is sorted by where no order is noted.
    _key = "name"
    _is_order = staticmethod(shapes.texts)
    #: What the field takes: in the old version, then in the new.
    _forms = ("a map by name", "a list of named items")

    def __init__(self, name: str, *, if_reordered: str | None = None) -> None:
        """`if_reordered` warns of what a lost order leads to, where it matters."""
        self._name = self.up_trigger = self.down_trigger = name
        self.old = self.new = (name,)
        self.unique_by = self.item_key = self._key
        self._if_reordered = if_reordered

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        entries, here = node.get(self._name), (*at, self._name)
        if not isinstance(entries, dict):
            self._leave_unread(entries, here, state)
            return
        items = self._sorted(self._items(entries, here, state))
        order = self._order(entries, here, state)
        if self._is_order(order):
            rank = {key: position for position, key in enumerate(order)}
            items.sort(key=lambda item: rank.get(item[self._key], len(order)))
        if not entries:
            state.keep(here, {})
        if items:
            node[self._name] = items
        else:
            del node[self._name]

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        items, here = node.get(self._name), (*at, self._name)
        if items is None and state.recall(here) == {}:
            node[self._name] = {}
        if not isinstance(items, list):
            self._leave_unread(items, here, state)
            return
        usable = [item for item in items if self._is_usable(item)]
        if len(usable) < len(items) and state.leaves_unread(items):
            self._leave_unread(items, here, state)
            return
        node[self._name] = self._entries(usable, here, state)
        order = [item[self._key] for item in usable]
        is_lossy = len(set(order)) < len(items)
        if is_lossy:
            repeated = "a map keeps only the last value of a repeated name"
            state.remark(here, Impact.LOST, repeated if len(usable) == len(items) else NO_PLACE)
        if order != sorted(order):
            impact = Impact.WARNING if self._if_reordered and not is_lossy else None
            state.keep(here, order, impact, self._if_reordered or NO_PLACE)

    def _leave_unread(self, value: Any, here: KeyedPath, state: State) -> None:
        if value is not None:
            message = f"this is left as it is; {state.target} takes {self._forms[state.going_up]}"
            state.remark(here, Impact.BY_HAND, message)

    def _order(self, entries: Json, here: KeyedPath, state: State) -> Any:
        return state.recall(here)

    def _sorted(self, items: list[Json]) -> list[Json]:
        return sorted(items, key=lambda item: (item[self._key], item["name"]))

    def _is_usable(self, item: Any) -> bool:
        return isinstance(item, dict) and isinstance(item.get("name"), str)

    def _items(self, entries: Json, here: KeyedPath, state: State) -> list[Json]:
        items = []
        for name, entry in entries.items():
            if not isinstance(entry, dict):
                if entry is not None:
                    state.remark((*here, name), Impact.LOST)
                entry = {}
            items.append({"name": name} | entry | {"name": str(name)})
        return items

    def _entries(self, items: list[Json], here: KeyedPath, state: State) -> Json:
        return {
            item["name"]: {field: value for field, value in item.items() if field != "name"}
            for item in items
        }


class ValuesToList(MapToList):
    """`{a: X}` becomes `[{name: a, value: X}]`."""

    _forms = ("a map from name to value", "a list of name and value")

    def __init__(self, name: str, *, no_value: Any, if_reordered: str | None = None) -> None:
        """A map cannot say that an item has no value, so its entry gets `no_value`."""
        super().__init__(name, if_reordered=if_reordered)
        self._no_value = no_value

    def _order(self, entries: Json, here: KeyedPath, state: State) -> Any:
        # An export's map has lost the order of a list that was written in the new version.
        stored = state.stored(here)
        names = [key_of(item, "name") for item in stored] if isinstance(stored, list) else []
        return names if names and entries.keys() == set(names) else state.recall(here)

    def _items(self, entries: Json, here: KeyedPath, state: State) -> list[Json]:
        items = []
        for name, value in entries.items():
            if value == self._no_value and state.recall(_entry(here, name)) is None:
                items.append({"name": str(name)})
            elif value is not None:
                items.append({"name": str(name), "value": value})
            elif not state.is_whole(here):
                message = "a patch cannot remove one item of a list; give the whole list"
                state.remark((*here, name), Impact.LOST, message)
            if len(entries) > 1 and holds_variable(name):
                message = "the stored list is sorted by name; put this where its name belongs"
                state.remark((*here, name), Impact.WARNING, message)
        return items

    def _entries(self, items: list[Json], here: KeyedPath, state: State) -> Json:
        entries = {}
        for index, item in enumerate(items):
            name, value = item["name"], item.get("value")
            if value is None:
                state.keep((*here, ItemKey(index, name)), None)
            entries[name] = copy(self._no_value) if value is None else value
        return entries


class IndexesToList(MapToList):
    """`{a: 1}` becomes `[{name: a, index: 1}]`, keyed by index.

    Each side has entries that the other cannot hold: an index beyond 32 bits, and a name with
    several indexes, of which the map shows the last.
    """

    _key = "index"
    _is_order = staticmethod(shapes.list_of(shapes.int32))
    _is_too_large = staticmethod(shapes.map_of(lambda n: shapes.int64(n) and not shapes.int32(n)))

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        super().down(node, at, state)
        withheld = state.recall((*at, self._name))
        entries = node.get(self._name, {})
        if self._is_too_large(withheld) and isinstance(entries, dict):
            node[self._name] = withheld | entries

    def _is_usable(self, item: Any) -> bool:
        return super()._is_usable(item) and shapes.integer(item.get("index"))

    def _items(self, entries: Json, here: KeyedPath, state: State) -> list[Json]:
        held = {str(name): index for name, index in entries.items() if shapes.int32(index)}
        if len(held) < len(entries):
            withheld = {str(name): n for name, n in entries.items() if shapes.int64(n)}
            withheld = {name: n for name, n in withheld.items() if name not in held}
            state.keep(here, withheld, Impact.LOST)
        items = [{"name": name, "index": index} for name, index in held.items()]
        taken = set(held.values())
        for name, index in held.items():
            every = state.recall(_entry(here, name))
            if self._is_order(every) and every[-1:] == [index]:
                for hidden in every:
                    if hidden >= 0 and hidden not in taken:
                        taken.add(hidden)
                        items.append({"name": name, "index": hidden})
        return items

    def _entries(self, items: list[Json], here: KeyedPath, state: State) -> Json:
        indexes: dict[str, list[int]] = {}
        for item in items:
            indexes.setdefault(item["name"], []).append(item["index"])
        repeated = {name: every for name, every in indexes.items() if len(every) > 1}
        for name, every in repeated.items():
            state.note(_entry(here, name), every)
        if repeated:
            state.mention(here, Impact.LOST)
        return {name: every[-1] for name, every in indexes.items()}


def _entry(here: KeyedPath, name: Any) -> KeyedPath:
    return (*here, ItemKey(name, str(name)))
