"""The tables that a program converts with, found by group and kind."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from keelhook.conversion.table import Converted, Table
from keelhook.objects.paths import Json


class Registry:
    def __init__(self, tables: Iterable[Table]) -> None:
        self._tables: dict[tuple[str, str], Table] = {}
        self._by_version: dict[tuple[str, str], Table] = {}
        for table in tables:
            if self.get(table.group, table.kind):
                raise ValueError(f"{table.kind}.{table.group} has two conversion tables")
            self._tables[table.group, table.kind] = table
            for api_version in (table.old_api_version, table.new_api_version):
                self._by_version[api_version, table.kind] = table

    def __iter__(self) -> Iterator[Table]:
        return iter(self._tables.values())

    def get(self, group: str, kind: str) -> Table | None:
        return self._tables.get((group, kind))

    def find(self, api_version: Any, kind: Any) -> Table | None:
        """The table that converts an object with these fields, whatever their types."""
        if isinstance(api_version, str) and isinstance(kind, str):
            return self._by_version.get((api_version, kind))
        return None

    def installable(self) -> "Registry":
        """The kinds whose CRDs may have Keelhook as their conversion webhook."""
        return Registry(table for table in self if table.installable)

    def of_kind(self, kind: Any) -> Table:
        """The first table of this kind in any group. Raises ValueError if there is none."""
        for table in self:
            if table.kind == kind:
                return table
        kinds = ", ".join(sorted(table.kind for table in self))
        raise ValueError(f"cannot convert kind {kind!r}; the kinds are {kinds}")

    def convert(
        self, obj: Json, api_version: str, *, notes: bool = True, partial: bool = False
    ) -> Converted:
        """As `Table.convert`. Raises ValueError only for a kind or a version with no table."""
        kind = obj.get("kind")
        # A table of that kind can say which versions there are.
        table = self.find(obj.get("apiVersion"), kind) or self.of_kind(kind)
        return table.convert(obj, api_version, notes=notes, partial=partial)


class GrowingRegistry(Registry):
    """Builds its other tables, none of them installable, at the first miss. Not for threads."""

    def __init__(self, tables: Iterable[Table], others: Callable[[], Iterable[Table]]) -> None:
        self._others: Callable[[], Iterable[Table]] | None = None
        super().__init__(tables)
        self._others = others

    def __iter__(self) -> Iterator[Table]:
        self._grow()
        return super().__iter__()

    def get(self, group: str, kind: str) -> Table | None:
        if super().get(group, kind) is None:
            self._grow()
        return super().get(group, kind)

    def find(self, api_version: Any, kind: Any) -> Table | None:
        if super().find(api_version, kind) is None:
            self._grow()
        return super().find(api_version, kind)

    def installable(self) -> Registry:
        return Registry(table for table in super().__iter__() if table.installable)

    def _grow(self) -> None:
        if others := self._others:
            self._others = None
            super().__init__([*super().__iter__(), *others()])
