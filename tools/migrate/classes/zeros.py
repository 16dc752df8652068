"""Zeros that a patch may write where the cluster stores nothing.

While a class read its templates as v1beta1, conversion took them out. Now they would be stored,
and a template that differs by a `false` replaces machines. An empty value is refused.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from keelhook.objects.fields import Field
from keelhook.objects.paths import ABSENT, Json, Path, key_of, same, value_at, walk, with_value
from keelhook.tools.migrate.classes import go, pointers
from keelhook.tools.migrate.classes.branches import printouts
from keelhook.tools.migrate.classes.by_hand import ByHand
from keelhook.tools.migrate.classes.values import ValueConverter, is_argument_list
from keelhook.tools.migrate.classes.variables import ClusterValues, schema_of
from keelhook.tools.migrate.differences import differences_in, is_inside_reworked
from keelhook.tools.migrate.migration import Outcome
from keelhook.webhooks.model.wording import quote

_ZEROS: tuple[Any, ...] = (False, 0, "", [], {})
_FIELD_LINE = re.compile(r"^( +)(\w+): +(\{\{ [^{}\n]*+(?<!-)\}\}) *$", re.M)
_MOVES_THE_DOT = re.compile(r"\b(?:range|with)\b")


@dataclass(slots=True)
class ZeroCheck:
    """For the operations that take the place of one, going up."""

    values: ValueConverter
    clusters: ClusterValues
    patch_name: str
    enabled_if: str

    def without_zeros(self, operation: Json) -> Json:
        """The operation, with an `if` round each line that needs one. Raises ByHand."""
        table = self.values.table
        rule = table.zero_rule
        if "valueFrom" not in operation or (rule and rule.applies_to_every_write):
            return operation
        at = table.rename_path(pointers.parse(operation["path"]), table.old_api_version)
        name, text = (value_at(operation, ("valueFrom", key)) for key in ("variable", "template"))
        if isinstance(name, str):
            self._check_variable(name, at, "")
        if not isinstance(text, str):
            return operation
        text = self._with_guards(text, at)
        for printout in printouts(text):
            for path, value in walk(printout.value, at):
                if self._is_left_out(path, value):
                    self._hold("can print", value, path, "have it print nothing there")
                if found := printout.action_of(value):
                    self._check_action(*found, path)
        return dict(with_value(operation, ("valueFrom", "template"), text))

    def _with_guards(self, text: str, at: Path) -> str:
        """Only in the items of a list: they stay filled, and no later patch reaches into them."""
        needed: dict[tuple[str, str], bool] = {}
        for printout in printouts(text):
            for path, value in walk(printout.value, at):
                if found := printout.action_of(value):
                    line = str(path[-1]), found[0]
                    is_in_item = len(path) > len(at) and isinstance(path[-2], int)
                    is_needed = is_in_item and self._needs_guard(*found, path)
                    needed[line] = needed.get(line, True) and is_needed

        def guarded(line: re.Match[str]) -> str:
            indent, key, action = line.groups()
            if not needed.get((key, action)):
                return line[0]
            test = go.variable(_variable_in(action) or "")
            return f"{indent}{{{{ if {test} }}}}\n{line[0]}\n{indent}{{{{ end }}}}"

        return _FIELD_LINE.sub(guarded, text)

    def _needs_guard(self, action: str, conditions: str, path: Path) -> bool:
        name = _variable_in(action)
        if not name or self._is_tested(name, conditions) or _MOVES_THE_DOT.search(conditions):
            return False
        schema = schema_of(name, self.values.variables)
        if key_of(schema, "type") == "boolean":
            return self._is_left_out(path, False)
        known = (given for _, given in self._known_values(name, schema, path))
        return ([], path) in known and self._is_left_out(path, [])

    def _check_action(self, action: str, conditions: str, path: Path) -> None:
        name = _variable_in(action)
        if name and not _MOVES_THE_DOT.search(conditions):
            self._check_variable(name, path, conditions)
        if self._is_flag(path) and not (name and self._is_tested(name, conditions)):
            self._hold("can print", False, path, "print that field only under `if`, as true")

    def _is_tested(self, name: str, conditions: str) -> bool:
        return bool(re.search(rf"\.{re.escape(name)}\b(?!\.)", f"{self.enabled_if} {conditions}"))

    def _check_variable(self, name: str, at: Path, conditions: str) -> None:
        is_tested = self._is_tested(name, conditions)
        schema = schema_of(name, self.values.variables)
        guard = f"write that field only under `if {go.variable(name)}`, or in a patch so enabled"
        for origin, given in self._known_values(name, schema, at):
            for path, value in walk(*given):
                if not (is_tested and path == at) and self._is_left_out(path, value):
                    fix = guard if path == at else f"take it out of {origin}"
                    self._hold(f"gets, from {origin},", value, path, fix)
            self._check_spelling(origin, *given)
        for path, inner in _fields(schema, at):
            if inner.get("type") != "boolean" or not self._is_left_out(path, False):
                continue
            if path == at and not is_tested:
                self._hold(f"can get, from the variable {quote(name)},", False, path, guard)
            elif path != at and not self.clusters:
                fix = "give the class's Clusters to this run, to show that none sets that"
                self._hold(f"can get, from the variable {quote(name)},", False, path, fix)
            elif path != at:
                message = (
                    f"a Cluster that is not in this run must not set {Field.of(path[len(at) :])} "
                    f"to false in the variable {quote(name)}, or its machines are replaced"
                )
                self.values.migration.report(Outcome.WARNING, ("path",), message)

    def _check_spelling(self, origin: str, value: Any, at: Path) -> None:
        """Conversion also respelt some values that have the same form in both versions."""
        table, target = self.values.table, self.values.table.new_api_version
        if not value or value is ABSENT or differences_in(table, at, target):
            return
        if is_inside_reworked(table, at, target):
            return
        renamed = table.rename_path(at, target)
        for path, stored, _ in table.convert_field(at, value, target).writes:
            if path == renamed and stored is not ABSENT and not same(stored, value):
                raise ByHand(
                    f"the patch {quote(self.patch_name)} gets {Field.of(at)} from {origin}, and "
                    "the cluster stores it otherwise, which would replace machines; "
                    f"write it there as {json.dumps(stored)}"
                )

    def _known_values(
        self, name: str, schema: Any, at: Path
    ) -> Iterator[tuple[str, tuple[Any, Path]]]:
        """Where each comes from, and the value with the place that it is written to."""
        root, *steps = re.findall(r"[^.\[\]]+", name) or [""]
        inside = tuple(int(step) if step.isdecimal() else step for step in steps)
        declared = value_at(schema_of(root, self.values.variables), ("default", *inside))
        yield f"the default of the variable {quote(root)}", (declared, at)
        for path, inner in _fields(schema, at):
            yield f"a default of the variable {quote(root)}", (inner.get("default"), path)
        for cluster, variables in self.clusters.items():
            for value in variables.get(root, ()):
                origin = f"the variable {quote(root)} of the Cluster {quote(cluster)}"
                yield origin, (value_at(value, inside), at)

    def _is_left_out(self, path: Path, value: Any) -> bool:
        table = self.values.table
        if not any(same(value, zero) for zero in _ZEROS) or isinstance(path[-1], int):
            return False
        # An argument may be empty, and its name is the user's.
        if any(is_argument_list(table, path[:length]) for length in range(len(path))):
            return False
        path = tuple(0 if isinstance(part, int) else part for part in path)
        renamed = table.rename_path(path, table.new_api_version)
        writes = table.convert_field(path, value, table.new_api_version).writes
        return any(each.path == renamed and each.value is ABSENT for each in writes)

    def _is_flag(self, path: Path) -> bool:
        """Without an outline, a rule that drops every `false` does so whatever the field's type."""
        other = (*path[:-1], "anyOtherField")
        return self._is_left_out(path, False) and not self._is_left_out(other, False)

    def _hold(self, how: str, value: Any, path: Path, fix: str) -> None:
        raise ByHand(
            f"the patch {quote(self.patch_name)} {how} {json.dumps(value)} for {Field.of(path)}, "
            f"where nothing is stored; v1beta2 would refuse that, or replace machines; {fix}"
        )


def _variable_in(action: str) -> str | None:
    plain = re.sub(r"\|\s*n?indent \d+", "", action).replace("toYaml", "toJson")
    return go.printed_variable(plain)


def _fields(schema: Any, at: Path) -> Iterator[tuple[Path, Json]]:
    """A schema and those inside it, each with the place that its value is written to."""
    if isinstance(schema, dict):
        yield at, schema
        yield from _fields(schema.get("items"), (*at, 0))
        properties = schema.get("properties")
        for name, inner in properties.items() if isinstance(properties, dict) else ():
            yield from _fields(inner, (*at, name))
