"""Puts the converted operations back into the class, and says where each written one has gone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from keelhook.objects.paths import Json, Path, items_at, value_at
from keelhook.tools.migrate.classes.operations import Replacement
from keelhook.tools.migrate.classes.slots import Slot, resources_matching


class Variant(NamedTuple):
    """A definition, as some of the templates that it selects need it."""

    slots: list[Slot]
    #: By the index of the operation.
    replacements: dict[int, Replacement]


@dataclass(slots=True)
class Assembly:
    variants: Mapping[Path, list[Variant]]
    new_conditions: Mapping[int, str]
    moves_within_operations: Mapping[Path, Mapping[Path, Path]]
    #: The target apiVersion of each kind.
    api_versions: Mapping[str, str]
    #: From the class as written to the new one.
    moves: dict[Path, Path] = field(default_factory=dict)

    def patches(self, written: list[Any]) -> list[Any]:
        patches: list[Any] = []
        taken = {str(value_at(patch, ("name",))) for patch in written}
        for index, patch in enumerate(written):
            at: Path = ("spec", "patches", index)
            definitions = items_at(patch, "definitions")
            patches += self._preparing_patches(patch, at, taken)
            now: Path = ("spec", "patches", len(patches))
            if definitions:
                if not (converted := self._definitions(definitions, at, now)):
                    continue
                patch = {**patch, "definitions": converted}
            if index in self.new_conditions:
                patch = {**patch, "enabledIf": self.new_conditions[index]}
            self.moves[at] = now
            patches.append(patch)
        return patches

    def _definitions(self, written: list[Any], at: Path, now: Path) -> list[Any]:
        definitions: list[Any] = []
        for number, definition in enumerate(written):
            old = (*at, "definitions", number)
            if old not in self.variants:
                self.moves[old] = (*now, "definitions", len(definitions))
                definitions.append(definition)
            for variant in self.variants.get(old, ()):
                new = (*now, "definitions", len(definitions))
                operations, moves = self._operations(definition, variant, old, new)
                if items_at(definition, "jsonPatches") and not operations:
                    continue
                if old not in self.moves:
                    self.moves.update({old: new, **moves})
                selector = self._selector(definition, old, variant)
                changed = {"jsonPatches": operations} if operations else {}
                definitions.append({**definition, "selector": selector, **changed})
        return definitions

    def _operations(
        self, definition: Json, variant: Variant, old: Path, new: Path
    ) -> tuple[list[Any], dict[Path, Path]]:
        operations: list[Any] = []
        moves = {}
        for step, operation in enumerate(items_at(definition, "jsonPatches")):
            replacement = variant.replacements.get(step, Replacement([operation], heir=0))
            if replacement.heir is not None:
                source = (*old, "jsonPatches", step)
                moves[source] = (*new, "jsonPatches", len(operations) + replacement.heir)
                for before, after in self.moves_within_operations.get(source, {}).items():
                    moves[*source, *before] = (*moves[source], *after)
            operations += replacement.operations
        return operations, moves

    def _selector(self, definition: Json, at: Path, variant: Variant) -> Json:
        selector = definition["selector"]
        selector = {**selector, "apiVersion": self.api_versions[selector["kind"]]}
        if len(self.variants[at]) == 1:
            return dict(selector)
        return {**selector, "matchResources": resources_matching(variant.slots)}

    def _preparing_patches(self, patch: Any, at: Path, taken: set[str]) -> list[Json]:
        patches: list[Json] = []
        for enabled_if, selector, operation in self._preparations(patch, at):
            if not patches or patches[-1]["enabledIf"] != enabled_if:
                names = (f"{patch.get('name')}-parents{f'-{n}' if n > 1 else ''}" for n in count(1))
                taken.add(name := next(each for each in names if each not in taken))
                patches.append(
                    {
                        "name": name,
                        "description": "Adds what the next patch writes into, where it is missing.",
                        "enabledIf": enabled_if,
                        "definitions": [],
                    }
                )
            definitions = patches[-1]["definitions"]
            if not definitions or definitions[-1]["selector"] != selector:
                definitions.append({"selector": selector, "jsonPatches": []})
            definitions[-1]["jsonPatches"].append(operation)
        return patches

    def _preparations(self, patch: Any, at: Path) -> Iterator[tuple[str, Json, Json]]:
        for number, definition in enumerate(items_at(patch, "definitions")):
            place = (*at, "definitions", number)
            for variant in self.variants.get(place, ()):
                for replacement in variant.replacements.values():
                    for enabled_if, operation in replacement.preparations:
                        yield enabled_if, self._selector(definition, place, variant), operation
