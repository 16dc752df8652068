"""What there is to do for one kind in one version, worked out once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from keelhook.conversion import Registry, Table
from keelhook.objects.fields import Field
from keelhook.objects.kinds import Kind
from keelhook.webhooks.engine.judging import ViewRules
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.inputs import only_removes_finalizers
from keelhook.webhooks.model.rule import CREATE, UPDATE, Mutator, Request, Rule
from keelhook.webhooks.model.views import View


class KindRules(Struct, frozen=True):
    #: The kind's conversion table, if it has one.
    table: Table | None
    #: The same, where requests come in its old version and must be converted first.
    converter: Table | None
    #: Whether any rule knows the kind, for whichever operation.
    known: bool
    cluster_scoped: bool
    on_create: tuple[ViewRules, ...]
    on_update: tuple[ViewRules, ...]
    on_stored: tuple[ViewRules, ...]
    mutators: tuple[Mutator, ...]

    def rules_for(self, request: Request) -> tuple[ViewRules, ...]:
        if request.old is not None:
            return self.on_update
        return self.on_stored if request.stored else self.on_create

    def table_if_written_old(self, request: Request) -> Table | None:
        table = self.table
        return table if table and request.written_version == table.old_version else None

    def mutators_for(self, request: Request) -> list[Mutator]:
        if request.old is not None and only_removes_finalizers(request.object, request.old):
            return []  # The API server does not send these, and other callers get the same result.
        by_old_client = not self.converter and self.table_if_written_old(request)
        return [
            mutator
            for mutator in self.mutators
            if request.operation in mutator.operations
            and request.subresource in mutator.subresources
            and (by_old_client or not mutator.old_clients_only)
        ]


def rules_of_kind(
    catalog: Catalog, registry: Registry, group: str, version: str, name: str
) -> KindRules:
    rules, mutators = catalog.rules, catalog.mutators
    table = registry.get(group, name)
    if table and version not in (table.old_version, table.new_version):
        table = None
    converter = table if table and version == table.old_version else None
    if converter:
        version = converter.new_version

    def is_it(kind: Kind, only: tuple[str, ...] = ()) -> bool:
        return (kind.group, kind.name) == (group, name) and version in (only or kind.versions)

    def places(rule: Rule[Any]) -> Iterator[Field]:
        yield from (target.at for target in rule.targets if is_it(target.kind, target.versions))
        if rule.adopts is not None:
            yield from rule.adopts(group, version, name)

    placed = [(rule, at) for rule in rules for at in places(rule)]
    kinds = [target.kind for rule in rules for target in rule.targets if is_it(target.kind)]
    return KindRules(
        table=table,
        converter=converter,
        known=bool(placed),
        cluster_scoped=any(not kind.namespaced for kind in kinds),
        on_create=_by_view(placed, {CREATE}),
        on_update=_by_view(placed, {UPDATE}),
        on_stored=_by_view(placed, {CREATE, UPDATE}),
        mutators=tuple(mutator for mutator in mutators if any(map(is_it, mutator.kinds))),
    )


def _by_view(
    placed: Iterable[tuple[Rule[Any], Field]], operations: set[str]
) -> tuple[ViewRules, ...]:
    sharing: defaultdict[tuple[Field, type[View]], list[Rule[Any]]] = defaultdict(list)
    for rule, at in placed:
        if operations <= set(rule.operations):
            sharing[at, rule.view].append(rule)
    return tuple(
        ViewRules(at, view, tuple(rules), getattr(view, "has_nothing_to_judge", None))
        for (at, view), rules in sharing.items()
    )
