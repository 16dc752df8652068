"""One patch, inline or in a file, with all that it does in the builds of the run."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from keelhook.conversion import Table
from keelhook.objects.documents.document import is_manifest
from keelhook.objects.paths import Json, same
from keelhook.tools.migrate.kustomize import json_patches, merge_patches, operations
from keelhook.tools.migrate.kustomize.drafts import DraftField
from keelhook.tools.migrate.kustomize.merge_patches import Rewritten
from keelhook.tools.migrate.kustomize.objects import (
    UNKNOWN,
    DoesNotApply,
    Effect,
    ObjectConverter,
)
from keelhook.tools.migrate.kustomize.resources import Resources, Selector
from keelhook.tools.migrate.kustomize.splitting import Need, Use, split
from keelhook.tools.migrate.kustomize.targets import report_old_fields, unseen_message, why_unseen
from keelhook.tools.migrate.migration import Outcome

#: How many objects a message gives an edit for.
_SHOWN = 3


@dataclass(slots=True)
class Patch:
    place: DraftField
    objects: ObjectConverter
    #: By the id of the object before, since many overlays may patch the same one.
    _effects: dict[int, Effect] = field(default_factory=dict)
    _uses: list[Use] = field(default_factory=list)
    #: The kinds that it may apply to.
    _tables: dict[Table, None] = field(default_factory=dict)
    #: For each of those with objects that are not known: why they are not.
    _unseen: dict[Table, str] = field(default_factory=dict)

    def apply(
        self,
        resources: Resources,
        selector: Selector,
        selected: list[int],
        entry: DraftField,
        *,
        is_last: bool,
    ) -> None:
        tables = self.objects.tables_for(selector)
        self._tables.update(dict.fromkeys(tables))
        if reason := why_unseen(selector, resources, selected):
            self._unseen.update(dict.fromkeys(tables, reason))
        for key in selected:
            before, patch = resources[key].value, self.place.value
            after: Json | None
            try:
                if isinstance(patch, list):
                    after = operations.apply(before, patch)
                else:
                    after = merge_patches.apply(before, patch, (entry / "options").value)
            except DoesNotApply:
                continue
            if after is not None:
                if not is_manifest(after):
                    continue
                effect = self._effects.setdefault(id(before), Effect(before, after))
                self._uses.append(Use.of(entry, effect, resources, is_last))
                for obj in effect:
                    self.objects.derive(obj, resources[key].as_written)
                after = effect.after
            resources.update(key, after)

    def convert(self) -> None:
        effects = list(self._effects.values())
        self.place.draft.is_merge_patch = isinstance(self.place.value, dict)
        self._report_unseen()
        for effect in effects:
            report_old_fields(self.place, effect, self.objects)
        if not effects:
            self._write(self._without_objects())
        elif rewritten := self._sort.translate(self.place.value, effects, self.objects):
            self._write(rewritten)
            self._report_unknown_values(rewritten.patch)
        else:
            self._convert_separately(effects)

    @property
    def _sort(self) -> Any:
        """The module for this sort of patch."""
        return json_patches if isinstance(self.place.value, list) else merge_patches

    def _alone(self, table: Table | None) -> Rewritten:
        rewritten: Rewritten = self._sort.translate_alone(self.place.value, table, self.objects)
        return rewritten

    def _without_objects(self) -> Rewritten:
        own = self.objects.run.table_for(self.place.value)
        if isinstance(self.place.value, dict):
            return self._alone(own)
        kinds = {(table.group, table.kind) for table in self._tables}
        return self._alone(next(iter(self._tables)) if len(kinds) == 1 else None)

    def _write(self, rewritten: Rewritten) -> None:
        self.place.set(rewritten.patch)
        self.place.draft.moves.update(rewritten.moves)
        for message in rewritten.warnings:
            self.place.report(Outcome.WARNING, message)

    def _report_unseen(self) -> None:
        written, run = self.place.value, self.objects.run
        for table, reason in self._unseen.items():
            is_converted = isinstance(written, dict) and written.get("apiVersion") == run.target_of(
                table
            )
            if not is_converted and not same(new := self._alone(table).patch, written):
                edit = self._sort.advice(written, new)
                self.place.report(Outcome.BY_HAND, unseen_message(reason, run.version, edit))
                return

    def _report_unknown_values(self, new: Any) -> None:
        if UNKNOWN in json.dumps(new):
            problem = "this must repeat a value that a replacement sets, and that is not known"
            self.place.report(Outcome.BY_HAND, f'{problem}; write it in place of "{UNKNOWN}"')

    def _convert_separately(self, effects: list[Effect]) -> None:
        written = self.place.value
        own = {id(each): self._sort.translate(written, [each], self.objects) for each in effects}
        if all(own.values()):
            needs = [Need(use, own[id(use.effect)].patch) for use in self._uses]
            by_text = {json.dumps(each.patch): each for each in own.values()}
            commonest = Counter(json.dumps(need.patch) for need in needs).most_common(1)[0][0]
            # An inline patch stays with its entry, which keeps the first object.
            is_inline = bool((self._uses[0].entry / "patch").text)
            shared = own[id(effects[0])] if is_inline else by_text[commonest]
            if split(needs, shared.patch, self.objects):
                self._write(shared)
                self._report_unknown_values([each.patch for each in own.values()])
                return
        edits = {
            self._sort.advice(written, rewritten.patch): use.where
            for use in self._uses
            if (rewritten := own[id(use.effect)]) and not same(rewritten.patch, written)
        }
        fixes = "; ".join(f"for {name}, {edit}" for edit, name in [*edits.items()][:_SHOWN])
        problem = f"no one patch does this to all of its objects in {self.objects.run.version}"
        self.place.report(Outcome.BY_HAND, f"{problem}, so give each its own: {fixes}")
        self._write(self._without_objects())
