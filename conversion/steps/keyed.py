"""Steps for a v1beta1 map that became a list of named items."""

from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.steps.base import Step
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import ItemKey, Json, KeyedPath


class MapToList(Step):
    """`{a: {x: 1}}` becomes `[{name: a, x: 1}]`. Only the order of the keys is noted."""

    reshapes = True
    #: The field that v1beta2 keys the list by, and that it is sorted by where no order is noted.
    _key = "name"
    _is_order = staticmethod(shapes.texts)

    def __init__(self, name: str) -> None:
        self._name = self.up_trigger = self.down_trigger = name
        self.old = self.new = (name,)
        self.unique_by = self._key

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        entries = node.get(self._name)
        if not isinstance(entries, dict):
            return
        here = (*at, self._name)
        items = self._sorted(self._items(entries, here, state))
        order = state.recall(here)
        if self._is_order(order):
            rank = {key: position for position, key in enumerate(order)}
            items.sort(key=lambda item: rank.get(item[self._key], len(order)))
        node[self._name] = items

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        items = node.get(self._name)
        if not isinstance(items, list):
            return
        here = (*at, self._name)
        usable = [item for item in items if self._is_usable(item)]
        node[self._name] = self._entries(usable, here, state)
        if len({item[self._key] for item in usable}) < len(items):
            state.report_lost(here)
        order = [item[self._key] for item in usable]
        if order != sorted(order):
            state.keep(here, order)

    def _sorted(self, items: list[Json]) -> list[Json]:
        return sorted(items, key=lambda item: (item[self._key], item["name"]))

    def _is_usable(self, item: Any) -> bool:
        return isinstance(item, dict) and isinstance(item.get("name"), str)

    def _items(self, entries: Json, here: KeyedPath, state: State) -> list[Json]:
        items = []
        for name, entry in entries.items():
            if not isinstance(entry, dict):
                if entry is not None:
                    state.report_lost((*here, name))
                entry = {}
            items.append({"name": name} | entry | {"name": str(name)})
        return items

    def _entries(self, items: list[Json], here: KeyedPath, state: State) -> Json:
        return {
            item["name"]: {field: value for field, value in item.items() if field != "name"}
            for item in items
        }


class ValuesToList(MapToList):
    """`{a: X}` becomes `[{name: a, value: X}]`. A map cannot say "no value", so it gets `{}`."""

    def _items(self, entries: Json, here: KeyedPath, state: State) -> list[Json]:
        return [
            {"name": str(name)}
            if value is None or (value == {} and state.recall(_entry(here, name)) is None)
            else {"name": str(name), "value": value}
            for name, value in entries.items()
        ]

    def _entries(self, items: list[Json], here: KeyedPath, state: State) -> Json:
        entries = {}
        for index, item in enumerate(items):
            name, value = item["name"], item.get("value")
            if value is None:
                state.keep((*here, ItemKey(index, name)), None)
            entries[name] = {} if value is None else value
        return entries


class IndexesToList(MapToList):
    """`{a: 1}` becomes `[{name: a, index: 1}]`, keyed by index.

    Each side has entries that the other cannot hold: an index beyond 32 bits, and a name with
    several indexes, of which the map shows the last.
    """

    _key = "index"
    _is_order = staticmethod(shapes.list_of(shapes.int32))
    _is_too_large = staticmethod(shapes.map_of(lambda n: shapes.int64(n) and not shapes.int32(n)))

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        super().up(node, at, state)
        # v1beta2 forbids an empty list, which an empty map or only large indexes would give.
        if node.get(self._name) == []:
            del node[self._name]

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
        if len(held) < len(entries) or not entries:
            withheld = {str(name): n for name, n in entries.items() if shapes.int64(n)}
            withheld = {name: n for name, n in withheld.items() if name not in held}
            state.keep(here, withheld, lost=bool(entries))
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
            state.report_lost(here)
        return {name: every[-1] for name, every in indexes.items()}


def _entry(here: KeyedPath, name: Any) -> KeyedPath:
    return (*here, ItemKey(name, str(name)))
