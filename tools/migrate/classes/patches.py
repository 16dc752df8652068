"""Goes through a class's patches in the order in which Cluster API applies them."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from keelhook.conversion import Table
from keelhook.objects.fields import Field
from keelhook.objects.paths import Json, Path, items_at, key_of, value_at
from keelhook.tools.migrate.classes import go, pointers
from keelhook.tools.migrate.classes.assembly import Variant
from keelhook.tools.migrate.classes.by_hand import ByHand, condition_of
from keelhook.tools.migrate.classes.history import ALWAYS, History, Unread, starts_with
from keelhook.tools.migrate.classes.operations import OperationConverter, Replacement
from keelhook.tools.migrate.classes.slots import Slot, selects, slots_of
from keelhook.tools.migrate.classes.values import ValueConverter, is_argument_list
from keelhook.tools.migrate.classes.variables import ClusterValues, empty_values
from keelhook.tools.migrate.classes.zeros import ZeroCheck
from keelhook.tools.migrate.migration import Migration, MigrationProblem, Outcome
from keelhook.webhooks.model.wording import quote

#: For a kind and a name: the templates of the run that the class may mean.
FindTemplates = Callable[[str, str], list[Json]]


class Definition(NamedTuple):
    #: In the class.
    at: Path
    table: Table
    selector: Json
    #: Those that have a path, by index.
    operations: dict[int, Json]
    enabled_if: str


class _Copy(NamedTuple):
    """A template as one slot uses it."""

    slot: Slot
    #: None if the run does not have it.
    template: Json | None
    history: History


def definitions_of(cluster_class: Json, migration: Migration) -> Iterator[Definition]:
    """Those that select a kind which is converted, in its source version."""
    for index, patch in enumerate(items_at(cluster_class, "spec", "patches")):
        for number, definition in enumerate(items_at(patch, "definitions")):
            if table := migration.table_for(value_at(definition, ("selector",))):
                operations = {
                    step: each
                    for step, each in enumerate(items_at(definition, "jsonPatches"))
                    if isinstance(pointer := value_at(each, ("path",)), str) and pointer[:1] == "/"
                }
                at = ("spec", "patches", index, "definitions", number)
                enabled_if = _enabled_if(patch.get("enabledIf"))
                yield Definition(at, table, definition["selector"], operations, enabled_if)


def _enabled_if(written: Any) -> str:
    return ALWAYS if written in (None, True, "true") else str(written).strip()


@dataclass(slots=True)
class Attempt:
    """Converts the definitions for every kind that is not pinned. Paths start at the class."""

    cluster_class: Json
    migration: Migration
    find_templates: FindTemplates
    #: Those of the run that use the class.
    clusters: ClusterValues
    pinned: Collection[str]
    #: What takes the place of each definition.
    variants: dict[Path, list[Variant]] = field(default_factory=dict)
    #: The patches that must be off while a variable is empty, by index.
    new_conditions: dict[int, str] = field(default_factory=dict)
    #: For each kind: the operations that need a person, and why.
    failures: dict[str, dict[Path, str]] = field(default_factory=dict)
    warnings: list[MigrationProblem] = field(default_factory=list)
    #: The moves within each operation.
    moves: dict[Path, dict[Path, Path]] = field(default_factory=dict)
    _copies: list[_Copy] = field(default_factory=list)
    _definitions: list[Definition] = field(default_factory=list)
    _empty_values: Json = field(default_factory=dict)

    def run(self) -> None:
        self._empty_values = empty_values(self.clusters)
        found = definitions_of(self.cluster_class, self.migration)
        self._definitions = [each for each in found if each.table.kind not in self.pinned]
        tables = {each.table.kind: each.table for each in self._definitions}
        for slot in slots_of(self.cluster_class):
            if table := tables.get(slot.kind):
                self._copies += self._copies_for(slot, table)
        for position in range(len(self._definitions)):
            self._convert_definition(position)

    def _copies_for(self, slot: Slot, table: Table) -> list[_Copy]:
        """A template's file may be in any version of the kind, whichever the class reads it in."""
        target, registry = self.migration.target_of(table), self.migration.registry
        return [
            _Copy(slot, each, History(registry.convert(each, target, notes=False).object))
            for each in self.find_templates(slot.kind, slot.template_name)
            if (own := registry.find(each["apiVersion"], slot.kind)) and own.group == table.group
        ] or [_Copy(slot, None, History(Unread.EXISTENCE))]

    def _convert_definition(self, position: int) -> None:
        definition = self._definitions[position]
        kind = definition.table.kind
        copies = [each for each in self._copies if selects(definition.selector, each.slot)]
        # A patch file of a Kustomize overlay has definitions, but not the class's references.
        copies = copies or [_Copy(Slot("", "", (), kind, ""), None, History(Unread.EXISTENCE))]
        results: list[dict[int, Replacement]] = [{} for _ in copies]
        for step in definition.operations:
            at = (*definition.at, "jsonPatches", step)
            try:
                replacements = self._convert_operation(position, step, copies)
            except ByHand as why:
                self.failures.setdefault(kind, {})[*at, "path"] = str(why)
            else:
                for result, replacement in zip(results, replacements, strict=True):
                    result[step] = replacement
        variants = self.variants[definition.at] = []
        for copy, result in zip(copies, results, strict=True):
            alike = next((each for each in variants if each.replacements == result), None)
            if alike is None:
                variants.append(alike := Variant([], result))
            if copy.slot not in alike.slots:
                alike.slots.append(copy.slot)

    def _convert_operation(
        self, position: int, step: int, copies: list[_Copy]
    ) -> list[Replacement]:
        definition = self._definitions[position]
        at, operation = (*definition.at, "jsonPatches", step), definition.operations[step]
        index, replacements = int(definition.at[2]), []
        for copy in copies:
            values = self._values(definition, operation, copy.template)
            parents = (values.renamed[:length] for length in range(1, len(values.renamed)))
            if copy.template is None and any(map(definition.table.omits_if_empty, parents)):
                name = f" {quote(copy.slot.template_name)}" if copy.slot.template_name else ""
                raise ByHand(
                    f"its new form depends on the {definition.table.kind}{name} that it patches; "
                    "give the whole class and its templates to one run"
                )
            self._switch_off_while_empty(definition, operation, values)
            converter = OperationConverter(
                operation,
                values,
                copy.history,
                self.new_conditions.get(index, definition.enabled_if),
                self._filled_later(position, step, copy.slot) if "value" in operation else [],
                any(map(_generates_patches, self._patches[:index])),
            )
            replacements.append(converter.convert())
            patch_name = key_of(self._patches[index], "name")
            zeros = ZeroCheck(values, self.clusters, patch_name, converter.enabled_if)
            if self.migration.going_up:
                replacements[-1].operations[:] = map(
                    zeros.without_zeros, replacements[-1].operations
                )
            self.moves[at] = values.migration.moves
            self.warnings += (it._replace(path=(*at, *it.path)) for it in values.migration.problems)
        _agree_on_add(replacements)
        for number in range(1, len(copies)):
            slot = copies[number].slot
            if slot == copies[number - 1].slot and replacements[number] != replacements[number - 1]:
                raise ByHand(
                    f"the run has several {slot.kind} named {quote(slot.template_name)}, which "
                    "need different patches; convert the class with only its own"
                )
        return replacements

    @property
    def _patches(self) -> list[Any]:
        return items_at(self.cluster_class, "spec", "patches")

    def _values(
        self, definition: Definition, operation: Json, template: Json | None = None
    ) -> ValueConverter:
        inner = self.migration.fresh()
        if template:
            inner.what_to_set = lambda _, setting: self.migration.what_to_set(template, setting)
        variables = items_at(self.cluster_class, "spec", "variables")
        return ValueConverter(definition.table, inner, variables, pointers.parse(operation["path"]))

    def _filled_later(self, position: int, step: int, slot: Slot) -> list[Path]:
        """For a placeholder such as `files: []`: the paths below it that are sure to be written."""
        own = self._definitions[position]
        if own.operations[step]["value"] not in ([], {}):
            return []
        placeholder = pointers.parse(own.operations[step]["path"])
        return [
            path
            for later in self._definitions[position:]
            if selects(later.selector, slot)
            and self.new_conditions.get(int(later.at[2]), later.enabled_if)
            in (ALWAYS, own.enabled_if)
            for number, operation in later.operations.items()
            if (later is not own or number > step)
            and starts_with(path := pointers.parse(operation["path"]), placeholder)
            and self._writes_something(later, operation)
        ]

    def _writes_something(self, definition: Definition, operation: Json) -> bool:
        values = self._values(definition, operation)
        if operation.get("op") != "add" or self._untested_empty_variable(
            definition, operation, values
        ):
            return False
        try:
            written = [each.path for each in values.assignments(operation) if each.source]
        except ByHand:
            written = []
        return is_argument_list(values.table, values.path[:-1]) or (
            values.path in written and values.renamed == values.path
        )

    def _untested_empty_variable(
        self, definition: Definition, operation: Json, values: ValueConverter
    ) -> str | None:
        if not self.migration.going_up or is_argument_list(values.table, values.path[:-1]):
            return None
        name = values.empty_variable(operation, self._empty_values)
        is_tested = name and re.search(rf"\.{re.escape(name)}\b", definition.enabled_if)
        return None if is_tested else name

    def _switch_off_while_empty(
        self, definition: Definition, operation: Json, values: ValueConverter
    ) -> None:
        """v1beta1 took an empty value for an absent one, and v1beta2 refuses it."""
        index = int(definition.at[2])
        name = self._untested_empty_variable(definition, operation, values)
        if name is None or index in self.new_conditions:
            return
        siblings = [each for each in self._definitions if each.at[2] == index]
        test = go.variable(name)
        if len(siblings) < len(self._patches[index]["definitions"]) or not all(
            self._does_nothing_while_empty(each, other, name)
            for each in siblings
            for other in each.operations.values()
        ):
            raise ByHand(
                f"the variable {quote(name)} is empty for some Clusters, and "
                f"{self.migration.version} refuses an empty {Field.of(values.renamed)}; "
                f"move this operation to a patch with enabledIf: '{go.enabled_if(test)}'"
            )
        if definition.enabled_if != ALWAYS:
            test = go.call("and", condition_of(definition.enabled_if), test)
        self.new_conditions[index] = go.enabled_if(test)

    def _does_nothing_while_empty(self, definition: Definition, operation: Json, name: str) -> bool:
        values = self._values(definition, operation)
        return self._untested_empty_variable(definition, operation, values) == name and all(
            copy.history.possibilities(values.renamed, definition.enabled_if) == {False}
            for copy in self._copies
            if selects(definition.selector, copy.slot)
        )


def report_extensions(cluster_class: Json, at: Path, migration: Migration) -> None:
    references = (value_at(cluster_class, slot.path) for slot in slots_of(cluster_class))
    if not any(
        migration.table_for(each) and (each["apiVersion"], each["kind"]) not in migration.pinned
        for each in references
    ):
        return
    for index, patch in enumerate(items_at(cluster_class, "spec", "patches")):
        if isinstance(value_at(patch, ("external",)), dict):
            message = (
                f"the extension will be given {migration.version} templates; make sure it can cope"
            )
            migration.report(Outcome.WARNING, (*at, "spec", "patches", index, "external"), message)


def _generates_patches(patch: Any) -> bool:
    keys = ("generateExtension", "generatePatchesExtension")
    return any(isinstance(value_at(patch, ("external", key)), str) for key in keys)


def _agree_on_add(replacements: list[Replacement]) -> None:
    """`add` also overwrites, so templates need no separate definitions just for that."""
    operations = [each for replacement in replacements for each in replacement.operations]
    added = {each["path"] for each in operations if each.get("op") == "add"}
    for each in operations:
        if each.get("op") == "replace" and each["path"] in added:
            each["op"] = "add"
