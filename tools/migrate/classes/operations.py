"""Turns one JSON patch operation into those that do the same to the converted template."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from keelhook.objects.fields import Field
from keelhook.objects.paths import ABSENT, Json, Path, value_at, with_value
from keelhook.tools.migrate.classes import arguments, go, pointers
from keelhook.tools.migrate.classes.by_hand import ByHand, condition_of
from keelhook.tools.migrate.classes.history import ALWAYS, Case, History, starts_with
from keelhook.tools.migrate.classes.values import (
    Assignment,
    ValueConverter,
    is_argument_list,
    literal,
)
from keelhook.tools.migrate.differences import differences_in, is_inside_reworked
from keelhook.tools.migrate.migration import Migration, Outcome
from keelhook.webhooks.model.wording import quote

_TEMPLATE_SPEC = ("spec", "template", "spec")
_TEMPLATE = ("valueFrom", "template")


class Preparation(NamedTuple):
    """Adds a parent that only some Clusters lack, so it needs a patch with its own condition."""

    enabled_if: str
    operation: Json


@dataclass(slots=True)
class Replacement:
    """What takes the place of an operation."""

    operations: list[Json] = field(default_factory=list)
    #: Which of them keeps the comments.
    heir: int | None = None
    preparations: list[Preparation] = field(default_factory=list)


def check_path(values: ValueConverter, pointer: str) -> None:
    """For anything but one argument of a list."""
    table, path, migration = values.table, values.path, values.migration
    target = migration.target_of(table)
    is_argument = any(is_argument_list(table, path[:n]) for n in range(len(path)))
    if is_inside_reworked(table, path, target) and not (is_argument or table.drops(path, target)):
        raise ByHand(
            f"{quote(pointer)} leads into a field that differs in {migration.version}; "
            "write all of that field in one operation"
        )
    known = next((path[:n] for n, part in enumerate(path) if "${" in str(part)), None)
    if known is not None and differences_in(table, known, target):
        raise ByHand(
            f"{quote(pointer)} may name a field that differs in {migration.version}; "
            "write the path without a ${VARIABLE}"
        )
    source = migration.source_of(table)
    for other, _ in table.differences(source) if values.renamed == path else ():
        # The target has this field, and beside it one of its own that stands for the same.
        if other[:-1] == path[:-1] and other != path == table.rename_path(other, source):
            message = (
                f"a template that sets this gains {Field.of(other)}; patch both, so they agree"
            )
            migration.report(Outcome.WARNING, ("path",), message)


@dataclass(slots=True)
class OperationConverter:
    """For one operation and one template. It adds what the operation does to the history."""

    operation: Json
    values: ValueConverter
    history: History
    enabled_if: str
    #: The paths, in the source version, to which later operations are sure to add.
    filled_later: Sequence[Path]
    #: An earlier patch is an extension's, which may have written anything.
    follows_extension: bool
    _replacement: Replacement = field(default_factory=Replacement)

    def convert(self) -> Replacement:
        table, path = self.values.table, self.values.path
        if not is_argument_list(table, path[:-1]):
            check_path(self.values, self.operation["path"])
            for assignment in self._assignments():
                self._apply(assignment)
                self.history.record(self.enabled_if, assignment.path, assignment.value)
        elif self._migration.going_up:
            self._set_argument(path)
        else:
            entry = arguments.as_map_entry(path[:-1], self.operation)
            self._warn(
                "a map has no order, so the cluster sorts this in, which can replace machines"
            )
            self._apply(entry)
            self.history.record(self.enabled_if, entry.path, entry.value)
        if not self._replacement.operations and not self._migration.problems:
            self._warn(f"this is left out, since it would do nothing in {self._migration.version}")
        return self._replacement

    @property
    def _migration(self) -> Migration:
        return self.values.migration

    def _assignments(self) -> list[Assignment]:
        table, path, renamed = self.values.table, self.values.path, self.values.renamed
        assignments = self.values.assignments(self.operation)
        value = self.operation.get("value")
        is_filled = any(starts_with(later[:-1], path) for later in self.filled_later)
        if assignments and value in ([], {}) and is_filled:
            # The placeholder is gone by the time the API server sees the result.
            form = dict if self._migration.going_up else list
            is_reshaped = is_argument_list(table, path) and isinstance(value, form)
            assignments = [literal(renamed, ([] if value == {} else {}) if is_reshaped else value)]
        return [*assignments, *self._removals_elsewhere(assignments)] if assignments else []

    def _removals_elsewhere(self, assignments: list[Assignment]) -> Iterator[Assignment]:
        """Writing a block cleared all that it held, including fields that have moved out of it."""
        table, path, renamed = self.values.table, self.values.path, self.values.renamed
        written = {each.path for each in assignments}
        for old, new in table.moved_fields(self._migration.target_of(table)):
            was_inside, is_inside = starts_with(old, path), starts_with(new, renamed)
            if was_inside == is_inside or (was_inside and new in written):
                continue
            if True not in self._possibilities(new):
                continue
            if is_inside:
                raise ByHand(
                    f"it would overwrite {Field.of(new)}, which was {Field.of(old)}; "
                    f"patch the fields of {Field.of(path)} one by one"
                )
            yield literal(new, ABSENT)

    def _set_argument(self, path: Path) -> None:
        if isinstance(path[-1], int):
            raise ByHand(f"{Field.of(path[:-1])} is a map in v1beta1; end the path with a name")
        self._check_no_extension(path[:-1])
        value = arguments.entry_value(self.operation)
        assignment, repeats_others = arguments.set_entry(self.history, self.enabled_if, path, value)
        if repeats_others:
            self._warn(
                "this writes the whole list, to keep it sorted; "
                "when you change its other arguments elsewhere, change them here too"
            )
        self._apply(assignment, op="add")
        self.history.record(self.enabled_if, path, value)
        if not assignment.source:
            self.history.record(self.enabled_if, assignment.path, ABSENT)

    def _apply(self, assignment: Assignment, op: str | None = None) -> None:
        path, written_op = assignment.path, self.operation.get("op")
        if not assignment.source:
            self._remove(path)
            return
        self._add_parents(path)
        may_be_absent = False in self._possibilities(path) or path != self.values.renamed
        if written_op == "replace" and may_be_absent:
            op = "add"
        self._append(_rewritten(self.operation, op or written_op, assignment))

    def _append(self, operation: Json) -> None:
        if self._replacement.heir is None:
            self._replacement.heir = len(self._replacement.operations)
        self._replacement.operations.append(operation)

    def _add_parents(self, path: Path) -> None:
        """The converted template holds nothing empty, and `add` makes no parents."""
        end = next((n for n, part in enumerate(path) if part in (0, "-")), len(path) - 1)
        handled: list[Case] = []
        for parent in (path[:length] for length in range(1, end + 1)):
            cases = self.history.presence(parent, self.enabled_if)
            found = {case.value for case in cases}
            is_new = self.values.path[: len(parent)] != parent
            if None in found and (is_new or False in found):
                raise ByHand(
                    f"it needs {Field.of(parent)}, and a variable decides whether that is there; "
                    "have the earlier operation patch its fields one by one"
                )
            if False not in found or cases == handled:
                continue
            self._check_no_extension(parent)
            skeleton = self._skeleton(parent, path, end)
            operation = {"op": "add", "path": pointers.spell(parent), "value": skeleton}
            if found == {False}:
                self._replacement.operations.append(operation)
                break
            self._replacement.preparations.append(Preparation(self._unless(cases), operation))
            handled = cases
        for filler in self.values.fillers():
            if False in self._possibilities(filler.path):
                self.history.record(self.enabled_if, filler.path, filler.value)

    def _skeleton(self, parent: Path, path: Path, end: int) -> Any:
        skeleton = with_value({}, path[len(parent) : end], [] if path[end] in (0, "-") else {})
        for filler in self.values.fillers():
            inside = filler.path[len(parent) :]
            if starts_with(filler.path, parent) and value_at(skeleton, inside) is ABSENT:
                skeleton = with_value(skeleton, inside, filler.value)
        return skeleton

    def _unless(self, presence: list[Case]) -> str:
        """An `enabledIf` for the Clusters that get this patch, and lack the field."""
        absent = ""
        for enabled_if, is_present in reversed(presence[:-1]):
            term = condition_of(enabled_if)
            function, term = ("and", go.call("not", term)) if is_present else ("or", term)
            absent = go.call(function, term, absent) if absent else term
        if self.enabled_if != ALWAYS:
            absent = go.call("and", condition_of(self.enabled_if), absent)
        return go.enabled_if(absent)

    def _remove(self, path: Path) -> None:
        found = self._possibilities(path)
        if found == {False}:
            self._check_no_extension(path)
            return
        if found != {True} and not (self.operation.get("op") == "remove" and False not in found):
            raise ByHand(
                f"{self._migration.version} needs {Field.of(path)} removed, but only some Clusters "
                "have it; delete this operation, and set the field only where it is wanted"
            )
        while self._is_last_field(path):
            path = path[:-1]
        self._append(_rewritten(self.operation, "remove", Assignment(path, {})))
        self.history.record(self.enabled_if, path, ABSENT)

    def _is_last_field(self, path: Path) -> bool:
        """Whether removing it would leave an empty parent, which v1beta2 refuses."""
        parent = path[:-1]
        if not self._migration.going_up or len(parent) <= len(_TEMPLATE_SPEC):
            return False
        if not self.values.table.omits_if_empty(parent):
            return False
        if (names := self.history.names(parent, self.enabled_if)) is None:
            return False
        others = [self._possibilities((*parent, name)) for name in names if name != path[-1]]
        if others and {True} not in others:
            raise ByHand(
                f"it leaves {Field.of(parent)} empty for some Clusters, which is refused; "
                "delete this operation, and set the field only where it is wanted"
            )
        return not others

    def _possibilities(self, path: Path) -> set[bool | None]:
        return self.history.possibilities(path, self.enabled_if)

    def _check_no_extension(self, path: Path) -> None:
        if self.follows_extension:
            raise ByHand(
                f"its new form depends on what an earlier external patch writes to "
                f"{Field.of(path)}; move this patch ahead of the external ones"
            )

    def _warn(self, message: str) -> None:
        self._migration.report(Outcome.WARNING, ("path",), message)


def _rewritten(operation: Json, op: Any, assignment: Assignment) -> Json:
    rest = {key: value for key, value in operation.items() if key not in ("value", "valueFrom")}
    path = pointers.spell(assignment.path, like=operation["path"])
    result = {**rest, **({"op": op} if op else {}), "path": path, **assignment.source}
    old, new = (value_at(each, _TEMPLATE) for each in (operation, result))
    if isinstance(old, str) and isinstance(new, str) and old.endswith("\n") != new.endswith("\n"):
        # The file's `|` or `|-` stays, and decides how the text ends.
        return dict(with_value(result, _TEMPLATE, new.rstrip("\n") + "\n" * old.endswith("\n")))
    return result
