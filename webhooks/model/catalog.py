"""A checked set of rules and mutators. Configuration, registrations and RBAC follow from it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import Struct

from keelhook.objects.errors import UserError
from keelhook.objects.fields import LABELS
from keelhook.objects.kinds import Kind
from keelhook.objects.names import DNS_LABEL
from keelhook.objects.paths import Json
from keelhook.webhooks.model import shape
from keelhook.webhooks.model.cluster import Reads
from keelhook.webhooks.model.kinds import NAMESPACE_KIND
from keelhook.webhooks.model.rule import AnyRule, Mutator, Rule, ShapeRule
from keelhook.webhooks.model.wording import nearest, quote

#: An id is also the key of an audit annotation, which the API server drops unless it looks so.
_RULE_ID = re.compile(f"(?=.{{1,63}}$){DNS_LABEL}")


class Detail(Struct, frozen=True):
    """Something worth knowing about a manifest that is no finding. curl's answer shows it."""

    key: str
    kind: Kind
    describe: Callable[[Json], Any]


@dataclass(frozen=True)
class Catalog:
    """Rules and mutators, in the order in which they run. A repeated id raises UserError."""

    rules: Sequence[Rule[Any]]
    mutators: Sequence[Mutator] = ()
    details: Sequence[Detail] = ()
    #: They compare stored objects, so `audit` and `placement` run them and the engine does not.
    stored_checks: Sequence[ShapeRule] = ()
    #: All that the configuration can set and `explain` can describe.
    by_id: Mapping[str, AnyRule] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        by_id: dict[str, AnyRule] = {}
        rules: tuple[AnyRule, ...] = (*shape.RULES, *self.rules, *self.stored_checks)
        for rule in rules:
            if rule.id in by_id:
                raise UserError(f"the rule id {quote(rule.id)} is already taken; choose another")
            by_id[rule.id] = rule
        object.__setattr__(self, "by_id", by_id)

    def with_rules(self, rules: Sequence[Rule[Any]]) -> "Catalog":
        """This catalog, with more rules after its own."""
        for rule in rules:
            if not _RULE_ID.fullmatch(rule.id):
                raise UserError(
                    f"{quote(rule.id)} cannot be a rule id; "
                    "use up to 63 lower-case letters, digits and hyphens"
                )
        return replace(self, rules=(*self.rules, *rules))

    def why_no_rule(self, rule_id: str) -> str:
        """What to tell someone who gave an id that is not in the catalog."""
        meant = nearest(rule_id, self.by_id)
        hint = f"did you mean {quote(meant)}?" if meant else "`keelhook explain` lists them"
        return f"{quote(rule_id)} is no rule; {hint}"

    def judged_kinds(self) -> tuple[Kind, ...]:
        return tuple({target.kind: None for rule in self.rules for target in rule.targets})

    def kinds_read(self) -> tuple[Reads, ...]:
        """One entry for each kind that anything reads, covering the needs of all its readers."""
        # The engine reads namespaces' labels to choose modes.
        wanted = [Reads(NAMESPACE_KIND, watch=True, metadata_only=True, fields=(LABELS,))]
        wanted += [reads for rule in self.rules for reads in rule.reads]
        wanted += [reads for mutator in self.mutators for reads in mutator.reads]
        merged: dict[Kind, Reads] = {}
        for reads in wanted:
            other = merged.get(reads.kind, reads)
            fields = None
            if reads.fields is not None and other.fields is not None:
                fields = tuple(dict.fromkeys(other.fields + reads.fields))
            merged[reads.kind] = Reads(
                reads.kind,
                watch=reads.watch or other.watch,
                metadata_only=reads.metadata_only and other.metadata_only,
                fields=fields,
            )
        return tuple(merged.values())
