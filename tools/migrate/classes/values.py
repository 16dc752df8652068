"""Converts what one operation writes: its `value`, its variable or its template."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from keelhook.conversion import Table
from keelhook.conversion.single_field import FieldWrite
from keelhook.objects.fields import Field
from keelhook.objects.paths import ABSENT, Json, Path, value_at, walk, with_value
from keelhook.tools.migrate.classes import go
from keelhook.tools.migrate.classes.by_hand import ByHand
from keelhook.tools.migrate.classes.history import Unread, starts_with
from keelhook.tools.migrate.classes.optional_arguments import with_argument_lists
from keelhook.tools.migrate.classes.templates import known_parts, read_outline, rewrite_template
from keelhook.tools.migrate.classes.variables import EMPTY_VALUES, may_hold, schema_of
from keelhook.tools.migrate.differences import differences_in
from keelhook.tools.migrate.migration import Migration, Outcome
from keelhook.tools.migrate.objects import convert_fields
from keelhook.webhooks.model.wording import quote

#: Stands for a value that only a Cluster knows.
_ANY_VALUE = "${keelhook}"
#: A patch that copies one of these into the field that overrode it says nothing new.
_OVERRIDDEN_BUILTINS = {
    "clusterName": {"builtin.cluster.name"},
    "dnsDomain": {"builtin.cluster.network.serviceDomain"},
    "kubernetesVersion": {
        f"builtin.{owner}.version" for owner in ("controlPlane", "machineDeployment", "machinePool")
    },
}


class Assignment(NamedTuple):
    #: In the target version.
    path: Path
    #: The operation's `value` or `valueFrom`, under that key. Empty to leave the field out.
    source: Json
    #: As much of the value as the file shows.
    value: Any = ABSENT


def literal(path: Path, value: Any) -> Assignment:
    return Assignment(path, {} if value is ABSENT else {"value": value}, value)


def printed(path: Path, template: str, value: Any = Unread.CONTENT) -> Assignment:
    return Assignment(path, {"valueFrom": {"template": template}}, value)


def variable_of(operation: Any) -> str | None:
    """The variable whose value the operation writes as it is."""
    name, text = (value_at(operation, ("valueFrom", key)) for key in ("variable", "template"))
    if isinstance(text, str):
        return go.printed_variable(text)
    return name if isinstance(name, str) else None


def is_argument_list(table: Table, path: Path) -> bool:
    return path in table.value_lists


@lru_cache(maxsize=1024)
def _trial(table: Table, path: Path, value: str | int, api_version: str) -> tuple[FieldWrite, ...]:
    return tuple(table.convert_field(path, value, api_version).writes)


@dataclass(slots=True)
class ValueConverter:
    """For one path of one kind."""

    table: Table
    #: Takes the warnings, and the moves within a `value`.
    migration: Migration
    variables: list[Any]
    #: In the source version.
    path: Path
    #: The same path in the target version.
    renamed: Path = field(init=False)

    def __post_init__(self) -> None:
        self.renamed = self.table.rename_path(self.path, self._target)

    def assignments(self, operation: Json) -> list[Assignment]:
        """What the operation amounts to in the target. Nothing, for a field that it lacks."""
        if "value" in operation:
            return self._from_value(operation["value"])
        name = variable_of(operation)
        if name and (special := self._from_variable(name)) is not None:
            return special
        if isinstance(text := value_at(operation, ("valueFrom", "template")), str):
            return self._from_template(text)
        if name:
            self._check_variable(name)
            return [Assignment(self.renamed, {"valueFrom": operation["valueFrom"]}, Unread.CONTENT)]
        return [] if self._is_dropped else [Assignment(self.renamed, {})]

    def fillers(self) -> list[FieldWrite]:
        """What the target requires in the parents of this field."""
        return [each for each in self._trial(_ANY_VALUE) if each.is_filler]

    def empty_variable(self, operation: Json, set_by_clusters: Json) -> str | None:
        """The variable that is known to be empty for some Clusters, where the target refuses it."""
        name, shape, leaf_path = variable_of(operation), None, tuple[Any, ...]()
        text = value_at(operation, ("valueFrom", "template"))
        if not name and isinstance(text, str) and (outline := read_outline(text)):
            shape = outline.document.value
            leaves = [each for each in walk(shape) if not isinstance(each[1], dict)]
            if len(leaves) == 1 and isinstance(leaves[0][1], str):
                leaf_path = leaves[0][0]
                name = go.printed_variable(outline.unmasked(leaves[0][1]))
        if not name or self._is_dropped:
            return None
        value = set_by_clusters.get(name, value_at(schema_of(name, self.variables), ("default",)))
        if value not in EMPTY_VALUES:
            return None
        writes = self._writes(with_value(shape, leaf_path, value), self.migration.fresh())
        return name if all(each.value is ABSENT for each in writes) else None

    @property
    def _target(self) -> str:
        return self.migration.target_of(self.table)

    @property
    def _is_dropped(self) -> bool:
        return self.table.drops(self.path, self._target)

    def _trial(self, value: str | int) -> tuple[FieldWrite, ...]:
        """What a sample value becomes."""
        return _trial(self.table, self.path, value, self._target)

    def _from_value(self, value: Any) -> list[Assignment]:
        inner = self.migration.fresh()
        writes = self._writes(value, inner)
        self._pass_on_problems(inner)
        for old, new in inner.moves.items():
            self.migration.moves["value", *old] = ("value", *new)
        return [literal(each.path, each.value) for each in map(self._unless_hollow, writes)]

    def _unless_hollow(self, write: FieldWrite) -> FieldWrite:
        """Going down, empty blocks would keep their new names. They only made room."""
        if self.migration.going_up or not isinstance(write.value, dict):
            return write
        back = self.table.convert_field(write.path, write.value, self.table.new_api_version).writes
        return FieldWrite(write.path, ABSENT) if all(it.value is ABSENT for it in back) else write

    def _from_variable(self, name: str) -> list[Assignment] | None:
        """For the fields that need more than a new name, and whose value can be computed."""
        going_up = self.migration.going_up
        if going_up and is_argument_list(self.table, self.path):
            return [printed(self.renamed, go.arguments_of(name))]
        if name in _OVERRIDDEN_BUILTINS.get(str(self.path[-1]), ()) and self._is_dropped:
            return []
        old, new, template = ("1s", 1, go.seconds_of) if going_up else (1, "1s", go.duration_of)
        writes = [each for each in self._trial(old) if not each.is_filler]
        if writes and all(each.value == new for each in writes):
            return [printed(each.path, template(name)) for each in writes]
        if not writes:
            self._explain_dropped()
            return []
        return None

    def _from_template(self, text: str) -> list[Assignment]:
        if self._is_dropped:
            self._explain_dropped()
            return []
        differs = differences_in(self.table, self.path, self._target)
        outline = read_outline(text)
        converted = rewrite_template(text, self.migration, self._in_place)
        if converted is None and not differs:
            return [printed(self.renamed, text)]
        if outline and converted is None and self.migration.going_up:
            value = outline.document.value
            maps = [at for at, _ in walk(value) if is_argument_list(self.table, (*self.path, *at))]
            wanted = self._in_place(value, self.migration.fresh())
            converted = with_argument_lists(outline, maps, wanted) if maps else None
        if outline is None or converted is None:
            raise self._unconvertible_template()
        inner = self.migration.fresh()
        writes = self._writes(outline.document.value, inner)
        # What an action may print is judged later, with the conditions around it.
        shown = with_value({}, self.path, known_parts(outline.document.value))
        inner.problems[:] = (
            each
            for each in inner.problems
            if each.outcome is not Outcome.WARNING or value_at(shown, each.path) != Unread.CONTENT
        )
        self._pass_on_problems(inner)
        if outline.has_branches and len(writes) > 1:
            raise self._unconvertible_template()
        assignments = []
        for path, value, _ in writes:
            known = Unread.CONTENT if outline.has_branches else known_parts(value)
            if path == self.renamed:
                assignments.append(printed(path, converted, known))
            elif known == value:
                assignments.append(literal(path, value))
            else:
                assignments.append(printed(path, outline.unmasked(str(value))))
        return assignments

    def _unconvertible_template(self) -> ByHand:
        return ByHand(
            f"its template must print {Field.of(self.path)} as {self.migration.version} has it; "
            "patch each field that differs on its own, from a value or a variable, "
            "with enabledIf in place of `if`",
        )

    def _check_variable(self, name: str) -> None:
        """Clusters supply a variable's value, so only its schema says what it may hold."""
        schema = schema_of(name, self.variables)
        for inner in differences_in(self.table, self.path, self._target):
            if may_hold(schema, inner):
                fix = "patch its fields one by one" if inner else "change the variable"
                raise ByHand(
                    f"the variable {quote(name)} sets {Field.of((*self.path, *inner))}, which "
                    f"differs in {self.migration.version}; {fix}, or use valueFrom.template"
                )

    def _explain_dropped(self) -> None:
        for remark in self.table.convert_field(self.path, _ANY_VALUE, self._target).remarks:
            if setting := remark.overridden:
                raise ByHand(
                    f"{remark.message}; set it in each {setting.kind}, and delete this operation"
                )
        self._from_value(_ANY_VALUE)

    def _pass_on_problems(self, inner: Migration) -> None:
        for outcome, path, message in inner.problems:
            if outcome is not Outcome.WARNING:
                raise ByHand(f"{Field.of(path)}: {message}; then take that field out of the patch")
            self.migration.report(outcome, ("path",), f"{Field.of(path)}: {message}")

    def _in_place(self, value: Any, migration: Migration) -> Any:
        writes = self._writes(value, migration)
        return next((each.value for each in writes if each.path == self.renamed), ABSENT)

    def _writes(self, value: Any, migration: Migration) -> list[FieldWrite]:
        """Converts the value as part of an object that holds nothing else."""
        obj = with_value({}, self.path, value)
        if not isinstance(obj, dict):
            return [FieldWrite(self.renamed, value)]
        typed = {**obj, "apiVersion": migration.source_of(self.table), "kind": self.table.kind}
        migration.what_to_set = self.migration.what_to_set
        convert_fields(typed, (), migration)
        migration.moves = {
            old[len(self.path) :]: new[len(self.renamed) :]
            for old, new in migration.moves.items()
            if len(old) > len(self.path) and starts_with(new, self.renamed)
        }
        found = self.table.convert_field(self.path, value, self._target).writes
        writes = [each for each in found if not each.is_filler]
        if writes and all(each.path != self.renamed for each in writes):
            # All that the value held has moved elsewhere, and what was here is still overwritten.
            writes.insert(0, FieldWrite(self.renamed, ABSENT))
        return writes
