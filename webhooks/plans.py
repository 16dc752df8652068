"""What there is to do for one kind in one version, worked out once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from keelhook.webhooks import versions
from keelhook.webhooks.fields import Field
from keelhook.webhooks.judging import Look
from keelhook.webhooks.kinds import Kind
from keelhook.webhooks.rule import CREATE, UPDATE, Mutator, Request, Rule
from keelhook.webhooks.views import View


@dataclass(frozen=True, slots=True)
class Plan:
    #: Requests are v1beta1, and must be raised first.
    converts: bool
    #: Whether any rule knows the kind, for whichever operation.
    known: bool
    cluster_scoped: bool
    on_create: tuple[Look, ...]
    on_update: tuple[Look, ...]
    on_stored: tuple[Look, ...]
    mutators: tuple[Mutator, ...]

    def looks_for(self, request: Request) -> tuple[Look, ...]:
        if request.old is not None:
            return self.on_update
        return self.on_stored if request.stored else self.on_create

    def mutators_for(self, request: Request) -> list[Mutator]:
        by_old_client = request.written_version == versions.OLD and not self.converts
        return [
            mutator
            for mutator in self.mutators
            if request.operation in mutator.operations
            and request.subresource in mutator.subresources
            and (by_old_client or not mutator.old_clients_only)
        ]


def make_plan(
    rules: Sequence[Rule[Any]], mutators: Sequence[Mutator], group: str, version: str, name: str
) -> Plan:
    converts = versions.is_old(group, version, name)
    if converts:
        version = versions.CURRENT

    def is_it(kind: Kind, only: tuple[str, ...] = ()) -> bool:
        return (kind.group, kind.name) == (group, name) and version in (only or kind.versions)

    def places(rule: Rule[Any]) -> Iterator[Field]:
        yield from (target.at for target in rule.targets if is_it(target.kind, target.versions))
        if rule.adopts is not None:
            yield from rule.adopts(group, version, name)

    placed = [(rule, at) for rule in rules for at in places(rule)]
    kinds = [target.kind for rule in rules for target in rule.targets if is_it(target.kind)]
    return Plan(
        converts=converts,
        known=bool(placed),
        cluster_scoped=any(not kind.namespaced for kind in kinds),
        on_create=_looks(placed, {CREATE}),
        on_update=_looks(placed, {UPDATE}),
        on_stored=_looks(placed, {CREATE, UPDATE}),
        mutators=tuple(mutator for mutator in mutators if any(map(is_it, mutator.kinds))),
    )


def _looks(placed: Iterable[tuple[Rule[Any], Field]], operations: set[str]) -> tuple[Look, ...]:
    sharing: defaultdict[tuple[Field, type[View]], list[Rule[Any]]] = defaultdict(list)
    for rule, at in placed:
        if operations <= set(rule.operations):
            sharing[at, rule.view].append(rule)
    return tuple(Look(at, view, tuple(rules)) for (at, view), rules in sharing.items())
