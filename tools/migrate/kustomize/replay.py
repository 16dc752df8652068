"""Replays each kustomization in Kustomize's order, to learn what its patches meet and do."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from keelhook.objects.documents.document import Document
from keelhook.objects.documents.reader import ReadError
from keelhook.tools.kustomize.gitops import Delivery
from keelhook.tools.kustomize.kustomizations import is_file, kustomization_in, real
from keelhook.tools.kustomize.references import is_inline, is_remote, without_credentials
from keelhook.tools.migrate.kustomize import field_specs, metadata
from keelhook.tools.migrate.kustomize.drafts import DraftField
from keelhook.tools.migrate.kustomize.files import TreeFiles
from keelhook.tools.migrate.kustomize.objects import ObjectConverter
from keelhook.tools.migrate.kustomize.patches import Patch
from keelhook.tools.migrate.kustomize.replacements import ReplacementEntry
from keelhook.tools.migrate.kustomize.resources import Resource, Resources, Selector
from keelhook.tools.migrate.kustomize.targets import KustomizeTarget
from keelhook.tools.migrate.migration import Outcome
from keelhook.webhooks.model.wording import quote

MAX_DEPTH = 100
#: Bases that include each other twice over multiply at every level.
MAX_OBJECTS = 50_000
MAX_COMPONENTS = 10_000


class Layer(NamedTuple):
    """A kustomization. Several folders may share one file through links."""

    #: Its real path.
    folder: Path
    root: DraftField
    #: The settings of a Flux or Argo CD object, whose lists are appended to the kustomization's.
    additions: DraftField | None = None

    def entries(self, key: str) -> list[DraftField]:
        added = (self.additions / key).items() if self.additions else []
        return [*(self.root / key).items(), *added]


class Replay:
    def __init__(self, files: TreeFiles, objects: ObjectConverter) -> None:
        self._files, self._objects = files, objects
        #: The folders that another kustomization names.
        self.included: set[Path] = set()
        self._finished: dict[Path, Resources] = {}
        self._open: list[Path] = []
        self._components_applied = 0
        self._entries: set[DraftField] = set()
        self._targets: dict[DraftField, KustomizeTarget] = {}
        self._patches: dict[DraftField, Patch] = {}
        self._replacements: dict[DraftField, ReplacementEntry] = {}

    def build(self, layer: Layer, unseen: str = "") -> Resources:
        if layer.folder not in self._finished:
            resources = Resources(unseen, layer.folder)
            self._accumulate(layer, resources)
            self._finished[layer.folder] = resources
        return self._finished[layer.folder]

    def deliver(self, delivery: Delivery, obj: DraftField) -> None:
        """Builds the folders of a Flux or Argo CD object, with its patches and components."""
        settings, path = (DraftField(obj.draft, obj.path + at) for at in delivery[:2])
        for build in delivery.builds:
            resources = Resources(folder=build.folder)
            if len(delivery.builds) == 1:
                resources.unmatched = "this selects nothing here, and may be for another repository"
            for name in build.additions.get("resources", ()):
                self._add_resources(path, build.folder / name, resources)
            # A folder with no kustomization gets a root with no fields.
            layer = self._layer_at(path, build.folder, resources) or Layer(build.folder, path)
            self._accumulate(layer._replace(additions=settings), resources)

    def patch_unknown_objects(self, entry: DraftField) -> None:
        """For a patch that no build has applied, such as one in a HelmRelease."""
        if entry in self._entries:
            return
        resources = Resources("no folder of this run is built with this patch")
        if entry.path[-2:-1] == ("patchesStrategicMerge",):
            self._patch([entry], entry, resources)
        elif isinstance((entry / "patch").value, list):
            self._patch([entry / "patch"], entry, resources)
        else:
            self._patch(self._inline(entry / "patch"), entry, resources)

    def convert(self) -> None:
        """Edits the drafts. Call it once every build is done, since builds share files."""
        for target in self._targets.values():
            target.convert()
        for patch in self._patches.values():
            patch.convert()
            self._objects.forget()
        for place, replacement in self._replacements.items():
            if not replacement.convert():
                if place.path:
                    place.remove()
                else:
                    message = "this has no field left to set; remove it from each kustomization"
                    place.report(Outcome.BY_HAND, message)
            self._objects.forget()

    def _accumulate(self, layer: Layer, resources: Resources) -> None:
        root = layer.root
        if not self._open:
            self._components_applied = 0
        self._open.append(layer.folder)
        # Kustomize refuses a base that is listed twice, so there is no need to follow it twice.
        entries = {each.text: each for key in ("resources", "bases") for each in layer.entries(key)}
        for name, entry in entries.items():
            self._add_resources(entry, layer.folder / name, resources)
        self._generate(layer, resources)
        for entry in layer.entries("components"):
            if component := self._layer_at(entry, layer.folder / entry.text, resources):
                self._components_applied += 1
                self._accumulate(component, resources)
        self._transform(layer, resources)
        for entry in (root / "configurations").items():
            for settings in self._in_file(entry, layer):
                field_specs.convert_field_specs(settings, self._objects)
        for labels in (root / "labels").items():
            field_specs.convert_field_specs(labels / "fields", self._objects)
        for variable in (root / "vars").items():
            field_specs.convert_variable(variable, self._objects)
        self._open.pop()
        if not self._open:
            self._files.note_overlaid(each.origin for each in resources if each.is_patched)

    def _add_resources(self, entry: DraftField, path: Path, resources: Resources) -> None:
        if is_file(path):
            for document in self._read(entry, path):
                objects = (manifest.value for manifest in document.manifests())
                resources.extend(Resource.of(obj, document) for obj in objects)
        elif base := self._layer_at(entry, path, resources):
            built = self.build(base)
            if built.is_too_large or len(resources) + len(built) > MAX_OBJECTS:
                entry.report(Outcome.BY_HAND, f"a build may hold at most {MAX_OBJECTS:,} objects")
                resources.give_up()
            resources.extend(built)
            resources.unseen = resources.unseen or built.unseen

    def _layer_at(self, entry: DraftField, folder: Path, resources: Resources) -> Layer | None:
        if is_remote(entry.text):
            resources.unseen = f"{quote(without_credentials(entry.text))} is remote"
        elif not (path := kustomization_in(folder)) or real(folder) in self._open:
            return None
        elif len(self._open) >= MAX_DEPTH or self._components_applied >= MAX_COMPONENTS:
            limits = f"{MAX_DEPTH} levels and {MAX_COMPONENTS:,} components"
            entry.report(Outcome.BY_HAND, f"a build may have at most {limits}")
        elif places := self._files.places(self._read(entry, path)):
            self.included.add(real(folder))
            return Layer(real(folder), places[0])
        return None

    def _read(self, entry: DraftField, path: Path) -> Sequence[Document]:
        try:
            return self._files.read(path, entry) if is_file(path) else []
        except ReadError as error:
            entry.report(Outcome.BY_HAND, f"{quote(entry.text)} cannot be read: {error.message}")
            return []

    def _in_file(self, entry: DraftField, owner: Layer) -> list[DraftField]:
        return self._files.places(self._read(entry, owner.folder / entry.text))

    def _inline(self, text: DraftField) -> list[DraftField]:
        if (places := text.documents()) is None:
            # An ApplicationSet's patch need not be YAML until its parameters are filled.
            target = DraftField(text.draft, (*text.path[:-1], "target")).value
            names_kind = any(table.kind in text.text for table in self._objects.run.registry)
            if self._objects.tables_for(Selector.of(target)) if target else names_kind:
                text.report(Outcome.BY_HAND, "this is not YAML or JSON, so it cannot be converted")
        return places or []

    def _file_or_inline(self, entry: DraftField, owner: Layer) -> list[DraftField]:
        return self._inline(entry) if is_inline(entry.text) else self._in_file(entry, owner)

    def _generate(self, layer: Layer, resources: Resources) -> None:
        for generator in (layer.root / "configMapGenerator").items():
            metadata.generate(generator, generator, resources)
        for settings in self._plugins("generators", layer):
            match (settings / "apiVersion").text, (settings / "kind").text:
                case "builtin", "ConfigMapGenerator":
                    metadata.generate(settings, settings / "metadata", resources)
                case _, kind if kind != "SecretGenerator":
                    resources.unseen = f"the build runs {quote(kind)}"
        for key in ("helmCharts", "helmChartInflationGenerator"):
            if (layer.root / key).value:
                resources.unseen = f"the build runs {key}"

    def _transform(self, owner: Layer, resources: Resources) -> None:
        for entry in (owner.root / "patchesStrategicMerge").items():
            self._patch(self._file_or_inline(entry, owner), entry, resources)
        for entry in owner.entries("patches"):
            self._patch_entry(entry, owner, resources)
        metadata.transform(owner.root, resources)
        for entry in (owner.root / "patchesJson6902").items():
            self._patch_entry(entry, owner, resources)
        self._replace(owner.root / "replacements", owner, resources)
        for settings in self._plugins("transformers", owner):
            self._run_transformer(settings, owner, resources)

    def _plugins(self, key: str, owner: Layer) -> list[DraftField]:
        places = []
        for entry in (owner.root / key).items():
            if layer := self._layer_at(entry, owner.folder / entry.text, Resources()):
                origins = {id(each.origin): each.origin for each in self.build(layer)}
                places += self._files.places([*origins.values()])
            else:
                places += self._file_or_inline(entry, owner)
        return places

    def _run_transformer(self, config: DraftField, owner: Layer, resources: Resources) -> None:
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
                metadata.run_transformer(config, resources)
                field_specs.convert_field_specs(config / "fieldSpecs", self._objects)

    def _patch_entry(self, entry: DraftField, owner: Layer, resources: Resources) -> None:
        if isinstance(entry.value, str):
            # Before version 5, `patches` could be a list of files.
            self._patch(self._file_or_inline(entry, owner), entry, resources)
        if (entry / "path").text:
            self._patch(self._in_file(entry / "path", owner), entry, resources)
        for key in ("patch", "jsonOp"):
            if (entry / key).text:
                self._patch(self._inline(entry / key), entry, resources)

    def _patch(self, patches: list[DraftField], entry: DraftField, resources: Resources) -> None:
        self._entries.add(entry)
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

    def _replace(self, entries: DraftField, owner: Layer, resources: Resources) -> None:
        for entry in entries.items():
            places = [entry]
            if (entry / "path").text:
                roots = self._in_file(entry / "path", owner)
                places = [place for root in roots for place in root.items() or [root]]
            for place in places:
                if place not in self._replacements:
                    self._replacements[place] = ReplacementEntry(
                        place, self._objects, self._target_at
                    )
                self._replacements[place].apply(resources)

    def _target_at(self, place: DraftField, selector: Selector) -> KustomizeTarget:
        if place not in self._targets:
            self._targets[place] = KustomizeTarget(place, selector, self._objects)
        return self._targets[place]
