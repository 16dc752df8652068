"""One replacement, with all that it does in the builds of the run."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from keelhook.objects.documents.document import is_manifest
from keelhook.objects.paths import Json, Names, same
from keelhook.tools.migrate.differences import differences_in, is_inside_reworked
from keelhook.tools.migrate.kustomize import field_paths, operations
from keelhook.tools.migrate.kustomize.drafts import DraftField
from keelhook.tools.migrate.kustomize.objects import (
    UNKNOWN,
    DoesNotApply,
    Effect,
    ObjectConverter,
    as_json,
    describe,
)
from keelhook.tools.migrate.kustomize.resources import Resources, Selector
from keelhook.tools.migrate.kustomize.targets import (
    KustomizeTarget,
    report_old_fields,
    unseen_message,
    why_unseen,
)
from keelhook.tools.migrate.migration import Outcome
from keelhook.webhooks.model.wording import quote

_DEFAULT_PATH = "metadata.name"


class FieldCopy(NamedTuple):
    """One value on its way to one object."""

    effect: Effect
    #: None where the value is written in the replacement, or is not known.
    source: Json | None
    value: Any


class ReplacementEntry:
    def __init__(
        self,
        place: DraftField,
        objects: ObjectConverter,
        target_at: Callable[[DraftField, Selector], KustomizeTarget],
    ) -> None:
        self._place, self._objects, self._target_at = place, objects, target_at
        self._source_path = field_paths.split(
            (place / "source" / "fieldPath").text or _DEFAULT_PATH
        )
        self._source_options = (place / "source" / "options").value
        self._sources: dict[int, Json] = {}
        #: For each item of a target's `fieldPaths`.
        self._copies: dict[DraftField, list[FieldCopy]] = defaultdict(list)

    def apply(self, resources: Resources) -> None:
        source, value = self._read(resources)
        for target in (self._place / "targets").items():
            selector, selected = self._select(target / "select", resources)
            for reject in (target / "reject").items():
                if Selector.of(reject.value) != Selector():
                    rejected = set(self._select(reject, resources)[1])
                    selected = [key for key in selected if key not in rejected]
            if reason := why_unseen(selector, resources, selected):
                for field in _fields(target):
                    self._report_unseen(field, selector, reason)
            for key in selected:
                obj = self._objects.derive(resources[key].value, resources[key].as_written)
                for field in _fields(target):
                    steps = field_paths.split(field.text or _DEFAULT_PATH)
                    try:
                        after = field_paths.write(obj, steps, value, (target / "options").value)
                    except DoesNotApply:
                        self._report_unseen(field, selector, f"{describe(obj)} lacks the field")
                        continue
                    if not is_manifest(after):
                        # Kustomize will refuse it.
                        continue
                    report_old_fields(field, Effect(obj, after), self._objects)
                    self._copies[field].append(FieldCopy(Effect(obj, after), source, value))
                    obj = self._objects.derive(after, obj)
                resources.update(key, obj)

    def convert(self) -> bool:
        """Returns whether it still has a target."""
        if not self._convert_source():
            return True
        targets = (self._place / "targets").items()
        idle = [target for target in targets if not self._convert_target(target)]
        if targets and len(idle) == len(targets):
            return False
        for target in idle:
            target.remove()
        return True

    def _select(self, place: DraftField, resources: Resources) -> tuple[Selector, list[int]]:
        is_source = place.path[-1] == "source"
        selector = Selector.of(place.value)._replace(knows_every_name=True, is_literal=is_source)
        return selector, self._target_at(place, selector).select(resources)

    def _read(self, resources: Resources) -> tuple[Json | None, Any]:
        if (self._place / "sourceValue").value is not None:
            return None, (self._place / "sourceValue").text
        selector, selected = self._select(self._place / "source", resources)
        if len(selected) == 1:
            source = resources[selected[0]].value
            with contextlib.suppress(DoesNotApply):
                value = field_paths.read_source_value(
                    source, self._source_path, self._source_options
                )
                return self._sources.setdefault(id(source), source), value
        reason = resources.unseen or "the build has no one source with this field"
        self._report_unseen(self._place / "source" / "fieldPath", selector, reason)
        return None, UNKNOWN

    def _report_unseen(self, field: DraftField, selector: Selector, reason: str) -> None:
        run, steps = self._objects.run, field_paths.split(field.text)
        for table in self._objects.tables_for(selector):
            target, path = run.target_of(table), field_paths.as_path(steps)
            new = field_paths.renamed(steps, table, target)
            is_entry = is_inside_reworked(table, path, target) and (0 not in path) == run.going_up
            if new != steps:
                edit = f"write {quote(field_paths.join(new))}"
                edit += ", for a value in the new form" * bool(differences_in(table, path, target))
            elif is_entry:
                edit = "name the entry as [name=NAME].value" if run.going_up else "name the entry"
            else:
                continue
            field.report(Outcome.BY_HAND, unseen_message(reason, run.version, edit))
            return

    def _new_steps(self, steps: Names, obj: Json, *, is_target: bool) -> Names:
        if not (table := self._objects.run.table_for(obj)):
            return steps
        steps = field_paths.renamed(steps, table, self._objects.run.target_of(table))
        return field_paths.reshaped(steps, self._objects.convert(obj), is_target=is_target)

    def _convert_source(self) -> bool:
        field, sources = self._place / "source" / "fieldPath", list(self._sources.values())
        if not sources:
            return True
        written = self._source_path
        self._source_path = self._new_steps(written, sources[0], is_target=False)
        for source in sources:
            try:
                self._new_value(source)
            except DoesNotApply:
                problem = f"{describe(source)} has no such field in {self._objects.run.version}"
                fix = "take the value from another field, or write it in the targets"
                field.report(Outcome.BY_HAND, f"{problem}; {fix}")
                return False
        if self._source_path != written:
            field.set(field_paths.join(self._source_path))
        return True

    def _new_value(self, source: Json) -> Any:
        converted = self._objects.convert(source)
        return field_paths.read_source_value(converted, self._source_path, self._source_options)

    def _convert_target(self, target: DraftField) -> bool:
        """Returns whether it still has a field."""
        kept = {field: self._convert_field(field, target) for field in _fields(target)}
        for field, is_kept in kept.items():
            if any(kept.values()) and not is_kept:
                field.remove()
        return any(kept.values())

    def _convert_field(self, field: DraftField, target: DraftField) -> bool:
        if not (copies := self._copies.get(field)):
            return True
        steps, options = field_paths.split(field.text or _DEFAULT_PATH), (target / "options").value
        creating = {**(options if isinstance(options, dict) else {}), "create": True}
        for paths in self._proposals(steps, copies[0].effect.after):
            if not self._suits(paths, options, copies):
                # A placeholder such as `host: ""` is gone from the converted object.
                if not self._suits(paths, creating, copies):
                    continue
                (target / "options" / "create").set(True)
            if not paths:
                field.report(
                    Outcome.WARNING,
                    f"this is left out, since it would do nothing in {self._objects.run.version}",
                )
            elif paths != [steps]:
                field.set(field_paths.join(paths[0]))
                field.insert_after([field_paths.join(each) for each in paths[1:]])
            return bool(paths)
        self._report_mismatch(field, steps, copies)
        return True

    def _proposals(self, steps: Names, obj: Json) -> Iterator[list[Names]]:
        yield [self._new_steps(steps, obj, is_target=True)]
        yield [steps]
        if table := self._objects.run.table_for(obj):
            # A field may have become two.
            target = self._objects.run.target_of(table)
            writes = table.convert_field(field_paths.as_path(steps), "1s", target).writes
            yield [field_paths.with_items(each.path, steps) for each in writes]
        yield []

    def _suits(self, paths: Sequence[Names], options: Any, copies: Sequence[FieldCopy]) -> bool:
        for (before, after), source, old_value in copies:
            obj = self._objects.convert(before)
            value = old_value if source is None else self._new_value(source)
            try:
                for steps in paths:
                    obj = field_paths.write(obj, steps, value, options)
            except DoesNotApply:
                return False
            if not same(obj, self._objects.convert(after)):
                return False
        return True

    def _report_mismatch(
        self, field: DraftField, steps: Names, copies: Sequence[FieldCopy]
    ) -> None:
        before, after = copies[0].effect
        needed = list(
            operations.between(self._objects.convert(before), self._objects.convert(after))
        )
        new = quote(field_paths.join(self._new_steps(steps, after, is_target=True)))
        problem = f"no replacement from this source does the same in {self._objects.run.version}"
        fix = (
            f"give {describe(before)} a placeholder at {new} and copy a value of that form to it, "
            f"or patch it with {as_json(needed)}"
        )
        field.report(Outcome.BY_HAND, f"{problem}; {fix}")


def _fields(target: DraftField) -> list[DraftField]:
    """With no `fieldPaths`, an empty place stands for the default."""
    return (target / "fieldPaths").items() or [target / "fieldPaths" / 0]
