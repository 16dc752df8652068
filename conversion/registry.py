"""The tables that a program converts with, found by group and kind."""

from collections.abc import Iterable, Iterator
from typing import Any

from keelhook.conversion.converted import Converted
from keelhook.conversion.table import Table
from keelhook.objects.paths import Json


class Registry:
    """A kind has one table for each old version, and they all lead to the same new version.

    The first of them is the kind's own, and should be that of its latest old version. The others
    only lead up: nobody goes back further than one version.
    """

    def __init__(self, tables: Iterable[Table]) -> None:
        self._tables = list(tables)
        self._by_kind: dict[tuple[str, str], list[Table]] = {}
        self._by_version: dict[tuple[str, str], Table] = {}
        for table in self._tables:
            name = f"{table.kind}.{table.group}"
            alike = self._by_kind.setdefault((table.group, table.kind), [])
            if self.find(table.old_api_version, table.kind):
                raise ValueError(f"{name} has two conversion tables for {table.old_version}")
            if alike and alike[0].new_version != table.new_version:
                raise ValueError(f"the conversion tables of {name} lead to different versions")
            alike.append(table)
            self._by_version[table.old_api_version, table.kind] = table
            self._by_version.setdefault((table.new_api_version, table.kind), table)

    def __iter__(self) -> Iterator[Table]:
        return iter(self._tables)

    def __contains__(self, api_version_and_kind: object) -> bool:
        return api_version_and_kind in self._by_version

    def get(self, group: str, kind: str) -> Table | None:
        """The kind's own table."""
        alike = self._by_kind.get((group, kind))
        return alike[0] if alike else None

    def find(self, api_version: Any, kind: Any) -> Table | None:
        """The table that converts an object with these fields, whatever their types."""
        if isinstance(api_version, str) and isinstance(kind, str):
            return self._by_version.get((api_version, kind))
        return None

    @property
    def versions(self) -> list[str]:
        """Every version that something can be converted to, without its group."""
        return sorted({each for table in self for each in self._targets(table)})

    def towards(self, version: str) -> "Registry":
        """The tables that convert to this version, up or down."""
        return Registry(it for it in self if version in self._targets(it))

    def _targets(self, table: Table) -> tuple[str, ...]:
        is_own = table is self.get(table.group, table.kind)
        return (table.old_version, table.new_version) if is_own else (table.new_version,)

    def installable(self) -> "Registry":
        """The kinds whose CRDs may have Keelhook as their conversion webhook."""
        return Registry(table for table in self if table.installable)

    def of_kind(self, kind: Any) -> Table:
        """The first table of this kind in any group. Raises ValueError if there is none."""
        for table in self:
            if table.kind == kind:
                return table
        kinds = ", ".join(sorted({table.kind for table in self}))
        raise ValueError(f"cannot convert kind {kind!r}; the kinds are {kinds}")

    def convert(
        self, obj: Json, api_version: str, *, notes: bool = True, partial: bool = False
    ) -> Converted:
        """As `Table.convert`. Raises ValueError only for a kind or a version with no table."""
        kind, source = obj.get("kind"), obj.get("apiVersion")
        # A table of that kind can say which versions there are.
        table = self.find(source, kind) or self.of_kind(kind)
        return table.convert(obj, api_version, notes=notes, partial=partial, known=self)
