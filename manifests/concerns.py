"""Which writes concern the rules and mutators, going by what each declares."""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

from keelhook.manifests.conditions import EVERY_WRITE, Concern, Write
from keelhook.manifests.served_apis import ServedApis
from keelhook.objects.fields import Field
from keelhook.objects.kinds import Kind
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.kinds import METAL3_KINDS
from keelhook.webhooks.model.rule import UPDATE, Mutator, Rule


def concern_of_rules(write: Write, catalog: Catalog, served: ServedApis) -> Concern:
    if write.operation != UPDATE:
        return EVERY_WRITE
    return _together(
        _of_rule(rule.inputs, at, write.kind, served)
        for rule in catalog.rules
        if UPDATE in rule.operations
        for at in _places(rule, write.kind)
    )


def concern_of_mutators(
    write: Write, mutators: Iterable[Mutator], served: ServedApis, *, old_client: str
) -> Concern:
    """`old_client` is the CEL that tells one, or "" where no other client is matched."""

    def concerns() -> Iterator[Concern]:
        for mutator in mutators:
            if mutator.old_clients_only and old_client:
                yield Concern(conditions=frozenset([old_client]))
            elif mutator.inputs is None or (mutator.inputs and write.operation != UPDATE):
                yield EVERY_WRITE
            else:
                yield _changing(mutator.inputs, write.kind, served)
                yield Concern(conditions=frozenset(filter(None, [mutator.sent_if])))

    return _together(concerns())


def _of_rule(inputs: Inputs | None, at: Field, kind: Kind, served: ServedApis) -> Concern:
    if inputs is None:
        return EVERY_WRITE
    concern = _changing(inputs.from_root(at), kind, served)
    return concern.of_old_clients() if inputs.old_clients_only else concern


def _places(rule: Rule[Any], kind: Kind) -> Iterator[Field]:
    """A rule runs wherever Keelhook sees its kind, even if it is another that registers it."""
    yield from (target.at for target in rule.targets if target.kind.crd_name == kind.crd_name)
    if rule.adopts is not None:
        for version in kind.versions:
            yield from rule.adopts(kind.group, version, kind.name)


def _changing(inputs: Iterable[Field], kind: Kind, served: ServedApis) -> Concern:
    fields = frozenset(inputs)
    if kind in served.old_only:
        # The inputs have the new version's names, and only `metadata` is the same in both.
        fields = frozenset(
            field if field.path[:1] == ("metadata",) else Field(field.segments[:1])
            for field in fields
        )
    return Concern(fields, notes=kind in served.old_only or (bool(fields) and kind in METAL3_KINDS))


def _together(concerns: Iterable[Concern]) -> Concern:
    return reduce(Concern.joined, concerns, Concern())
