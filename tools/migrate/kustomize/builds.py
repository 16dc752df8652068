"""Replays each kustomization in Kustomize's order, to learn what its patches meet and do."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from keelhook.objects.documents.document import Document
from keelhook.objects.documents.reader import ReadError
from keelhook.objects.paths import same
from keelhook.tools.migrate.kustomize import field_specs, metadata
from keelhook.tools.migrate.kustomize.drafts import Place
from keelhook.tools.migrate.kustomize.files import TreeFiles, is_file, kustomization_in, real
from keelhook.tools.migrate.kustomize.objects import ObjectConverter
from keelhook.tools.migrate.kustomize.patches import Patch
from keelhook.tools.migrate.kustomize.replacements import Replacement
from keelhook.tools.migrate.kustomize.resources import Resource, Resources, Selector
from keelhook.tools.migrate.kustomize.targets import Target
from keelhook.tools.migrate.migration import Outcome
from keelhook.webhooks.model.wording import quote

MAX_DEPTH = 100
#: Bases that include each other twice over multiply at every level.
MAX_OBJECTS = 200_000
MAX_COMPONENTS = 10_000
_REMOTE = re.compile(r"[\w+]+://|git::|[\w.-]+@|github\.com[/:]")


class Kustomization(NamedTuple):
    path: Path
    root: Place


class Builds:
    def __init__(self, files: TreeFiles, objects: ObjectConverter) -> None:
        self._files, self._objects = files, objects
        #: By the real path of the kustomization's folder.
        self.finished: dict[Path, tuple[Kustomization, Resources]] = {}
        #: The folders that another kustomization names.
        self.included: set[Path] = set()
        #: The ids of the documents that are resources.
        self._resources: set[int] = set()
        self._open: list[Path] = []
        self._components_applied = 0
        self._targets: dict[Place, Target] = {}
        self._patches: dict[Place, Patch] = {}
        self._replacements: dict[Place, Replacement] = {}

    def build(self, kustomization: Kustomization, unseen: str = "") -> Resources:
        folder = real(kustomization.path.parent)
        if folder not in self.finished:
            if not self._open:
                self._components_applied = 0
            resources = Resources()
            resources.unseen = unseen
            self._accumulate(kustomization, resources)
            self.finished[folder] = (kustomization, resources)
        return self.finished[folder][1]

    def convert(self) -> None:
        """Edits the drafts. Call it once every build is done, since builds share files."""
        for target in self._targets.values():
            target.convert()
        for place, patch in self._patches.items():
            patch.convert()
            is_resource = id(place.draft.document) in self._resources
            if is_resource and not same(place.draft.value, self._objects.convert(place.value)):
                problem = "this is a resource and a patch, which convert differently"
                place.report(Outcome.BY_HAND, f"{problem}; give each a file of its own")
            self._objects.forget()
        for place, replacement in self._replacements.items():
            if not replacement.convert():
                if place.path:
                    place.remove()
                else:
                    message = "this has no field left to set; remove it from each kustomization"
                    place.report(Outcome.BY_HAND, message)
            self._objects.forget()

    def _accumulate(self, kustomization: Kustomization, resources: Resources) -> None:
        root = kustomization.root
        self._open.append(real(kustomization.path.parent))
        for entry in (*(root / "resources").items(), *(root / "bases").items()):
            self._add_resources(entry, kustomization, resources)
        metadata.generate(root, resources)
        for key in ("helmCharts", "helmChartInflationGenerator", "generators"):
            if (root / key).value:
                resources.unseen = f"the build runs {key}"
        resources.has_schema |= bool((root / "openapi" / "path").text)
        for entry in (root / "components").items():
            if component := self._kustomization_at(entry, kustomization, resources):
                self._components_applied += 1
                self._accumulate(component, resources)
        self._transform(kustomization, resources)
        self._convert_settings(kustomization)
        self._open.pop()

    def _add_resources(self, entry: Place, owner: Kustomization, resources: Resources) -> None:
        if is_file(owner.path.parent / entry.text):
            for document in self._read(entry, owner):
                self._resources.add(id(document))
                objects = (manifest.value for manifest in document.manifests())
                resources.extend(Resource.of(obj, document) for obj in objects)
        elif base := self._kustomization_at(entry, owner, resources):
            built = self.build(base)
            if len(resources) + len(built) > MAX_OBJECTS:
                entry.report(Outcome.BY_HAND, f"a build may hold at most {MAX_OBJECTS} objects")
                return
            resources.extend(built)
            resources.unseen = resources.unseen or built.unseen
            resources.has_schema |= built.has_schema

    def _kustomization_at(
        self, entry: Place, owner: Kustomization, resources: Resources
    ) -> Kustomization | None:
        folder = owner.path.parent / entry.text
        if not entry.text or not (path := kustomization_in(folder)):
            what = "is remote" if _REMOTE.match(entry.text) else "is not found"
            resources.unseen = f"{quote(entry.text)} {what}"
            return None
        if real(folder) in self._open:
            entry.report(Outcome.BY_HAND, "this includes itself, so it cannot be built")
        elif len(self._open) >= MAX_DEPTH or self._components_applied >= MAX_COMPONENTS:
            limits = f"{MAX_DEPTH} levels and {MAX_COMPONENTS} components"
            entry.report(Outcome.BY_HAND, f"a build may have at most {limits}")
        elif places := self._files.places(self._read(entry, owner, path)):
            self.included.add(real(folder))
            return Kustomization(real(folder) / path.name, places[0])
        return None

    def _read(
        self, entry: Place, owner: Kustomization, path: Path | None = None
    ) -> Sequence[Document]:
        path = path or owner.path.parent / entry.text
        if not is_file(path):
            entry.report(
                Outcome.WARNING, f"{quote(entry.text)} is not found, so it is not converted"
            )
            return []
        self._files.link(owner.path, path)
        try:
            return self._files.read(path, entry)
        except ReadError as error:
            entry.report(Outcome.BY_HAND, f"{quote(entry.text)} cannot be read: {error.message}")
            return []

    def _documents(self, entry: Place, owner: Kustomization, *, is_inline: bool) -> list[Place]:
        if not is_inline:
            return self._files.places(self._read(entry, owner))
        if (places := entry.documents()) is None:
            entry.report(Outcome.BY_HAND, "this is not YAML or JSON, so it cannot be converted")
        return places or []

    def _file_or_inline(self, entry: Place, owner: Kustomization) -> list[Place]:
        is_inline = "\n" in entry.text or entry.text.startswith("{")
        return self._documents(entry, owner, is_inline=is_inline)

    def _transform(self, owner: Kustomization, resources: Resources) -> None:
        root = owner.root
        for entry in (root / "patchesStrategicMerge").items():
            self._patch(self._file_or_inline(entry, owner), entry, resources)
        for entry in (root / "patches").items():
            self._patch_entry(entry, owner, resources)
        metadata.transform(root, resources)
        for entry in (root / "patchesJson6902").items():
            self._patch_entry(entry, owner, resources)
        self._replace(root / "replacements", owner, resources)
        for entry in (root / "transformers").items():
            for transformer in self._transformers(entry, owner):
                self._run_transformer(transformer, owner, resources)

    def _transformers(self, entry: Place, owner: Kustomization) -> list[Place]:
        if not kustomization_in(owner.path.parent / entry.text):
            return self._file_or_inline(entry, owner)
        if not (folder := self._kustomization_at(entry, owner, Resources())):
            return []
        origins = {id(each.origin): each.origin for each in self.build(folder)}
        return self._files.places([*origins.values()])

    def _run_transformer(self, config: Place, owner: Kustomization, resources: Resources) -> None:
        match (config / "apiVersion").text, (config / "kind").text:
            case "builtin", "PatchTransformer" | "PatchJson6902Transformer":
                self._patch_entry(config, owner, resources)
            case "builtin", "PatchStrategicMergeTransformer":
                for entry in (*(config / "paths").items(), config / "patches"):
                    if entry.text:
                        self._patch(self._file_or_inline(entry, owner), entry, resources)
            case "builtin", "ReplacementTransformer":
                self._replace(config / "replacements", owner, resources)
            case "builtin", _:
                field_specs.convert_field_specs(config / "fieldSpecs", self._objects)

    def _patch_entry(self, entry: Place, owner: Kustomization, resources: Resources) -> None:
        if isinstance(entry.value, str):
            # Before version 5, `patches` could be a list of files.
            self._patch(self._file_or_inline(entry, owner), entry, resources)
        for key in ("path", "patch", "jsonOp"):
            if (entry / key).text:
                patches = self._documents(entry / key, owner, is_inline=key != "path")
                self._patch(patches, entry, resources)

    def _patch(self, patches: list[Place], entry: Place, resources: Resources) -> None:
        own_targets = [Selector.for_own_target(place.value) for place in patches]
        last_for = dict(zip(own_targets, patches, strict=True))
        for place, own_target in zip(patches, own_targets, strict=True):
            if isinstance((entry / "target").value, dict):
                selector = Selector.of((entry / "target").value)
                selected = self._target_at(entry / "target", selector).select(resources)
            elif isinstance(place.value, dict):
                selector = own_target
                selected = resources.select(selector)
            else:
                continue
            if isinstance(place.value, dict | list):
                patch = self._patches.setdefault(place, Patch(place, self._objects))
                patch.apply(
                    resources, selector, selected, entry, is_last=last_for[own_target] == place
                )

    def _replace(self, entries: Place, owner: Kustomization, resources: Resources) -> None:
        for entry in entries.items():
            places = [entry]
            if (entry / "path").text:
                roots = self._documents(entry / "path", owner, is_inline=False)
                places = [place for root in roots for place in root.items() or [root]]
            for place in places:
                if place not in self._replacements:
                    self._replacements[place] = Replacement(place, self._objects, self._target_at)
                self._replacements[place].apply(resources)

    def _target_at(self, place: Place, selector: Selector) -> Target:
        if place not in self._targets:
            self._targets[place] = Target(place, selector, self._objects)
        return self._targets[place]

    def _convert_settings(self, owner: Kustomization) -> None:
        for entry in (owner.root / "configurations").items():
            for root in self._documents(entry, owner, is_inline=False):
                field_specs.convert_field_specs(root, self._objects)
        for labels in (owner.root / "labels").items():
            field_specs.convert_field_specs(labels / "fields", self._objects)
        for variable in (owner.root / "vars").items():
            field_specs.convert_variable(variable, self._objects)
