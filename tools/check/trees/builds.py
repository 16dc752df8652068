"""Builds the kustomizations among the inputs, and says which files that accounts for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from keelhook.objects.documents.sources import find_inputs
from keelhook.objects.paths import Json
from keelhook.tools.check.reading import Manifest, ManifestReader
from keelhook.tools.check.trees.files import TreeDocuments
from keelhook.tools.kustomize.kustomizations import Build, Kustomizations, find_kustomizations, real
from keelhook.tools.kustomize.references import PLUGIN_KEYS
from keelhook.tools.report.model import KUSTOMIZE_BUILD, Place, ReportedFinding
from keelhook.webhooks.model.verdict import Severity


class BuiltObject(NamedTuple):
    manifest: Manifest
    #: As Kustomize gave it, with its variables and its encrypted values.
    as_built: Json
    #: The real path of the file that defines it. None for a remote one.
    origin: Path | None
    #: That file is excluded, so the object serves only as a fact.
    is_excluded: bool


class BuiltTree(NamedTuple):
    folder: Path
    objects: list[BuiltObject]


@dataclass
class Forest:
    """All the Kustomize trees of one run."""

    files: TreeDocuments
    built: list[BuiltTree] = field(default_factory=list)
    #: Both hold real paths.
    _in_builds: set[Path] = field(default_factory=set)
    _in_failed_builds: set[Path] = field(default_factory=set)

    def is_built(self, path: Path) -> bool:
        return real(path) in self._in_builds

    def is_fragment(self, path: Path) -> bool:
        """For a file in no build that ran. What it lacks may come from another file."""
        return real(path) in self._in_failed_builds or self.files.is_patch(path)

    def build(
        self, paths: Sequence[Path], exclude: Sequence[str], reader: ManifestReader, *, fetch: bool
    ) -> None:
        kustomizations = self.files.kustomizations
        if not (folders := [*_tops(find_kustomizations(paths, exclude), kustomizations)]):
            return
        from keelhook.tools.kustomize import runner  # Most runs start no program.

        builds = [Build(folder, runner.WITH_ORIGINS) for folder in folders]
        results = runner.run_builds(builds, kustomizations, runner.BuildOptions(fetch=fetch))
        for result in runner.with_progress(results, len(builds), "Building"):
            folder = result.build.folder
            file = self.files.name_of_kustomization(folder)
            if result.failure:
                self._in_failed_builds |= kustomizations.needs(result.build).files
                is_broken = result.is_refused and not _may_need_programs(folder, kustomizations)
                reader.problems.append(_failure(result.failure, is_broken, Place(file)))
                continue
            self._in_builds |= kustomizations.needs(result.build).files
            objects = []
            filled = reader.fill_build(file, [*result.documents])
            for as_built, document in zip(result.documents, filled, strict=bool(filled)):
                origin = runner.take_origin(as_built.value, result.build)
                runner.take_origin(document.value, result.build)
                if manifest := reader.manifest(file, document, is_fragment=False):
                    is_excluded = bool(origin and exclude and self._is_excluded(origin, exclude))
                    objects.append(BuiltObject(manifest, as_built.value, origin, is_excluded))
            self.built.append(BuiltTree(folder, objects))

    def _is_excluded(self, path: Path, exclude: Sequence[str]) -> bool:
        return not find_inputs([Path(self.files.name_of(path))], exclude)


def _tops(folders: Sequence[Path], kustomizations: Kustomizations) -> Iterator[Path]:
    """What is applied. A base is judged as each overlay completes it, and not by itself."""
    roots = kustomizations.roots(folders)
    yield from roots
    reached = {real(root) for root in roots}
    reached.update(*(kustomizations.needs(Build(root)).bases for root in roots))
    # Folders that list each other have no root, and Kustomize has to be asked to refuse them.
    for folder in folders:
        if real(folder) not in reached and not kustomizations.is_component(folder):
            reached |= kustomizations.needs(Build(folder)).bases
            yield folder


def _may_need_programs(folder: Path, kustomizations: Kustomizations) -> bool:
    """Kustomize is allowed neither Helm nor a plug-in, so it refuses sound trees that use them."""
    keys = (*PLUGIN_KEYS, "helmCharts", "helmChartInflationGenerator")
    folders = (folder, *kustomizations.needs(Build(folder)).bases)
    return any(kustomizations.value(Build(each)).get(key) for each in folders for key in keys)


def _failure(why: str, is_broken: bool, place: Place) -> ReportedFinding:
    message = f"this cannot be built: {why}"
    if is_broken:
        return ReportedFinding(KUSTOMIZE_BUILD, Severity.ERROR, message, place=place)
    return ReportedFinding.unchecked(KUSTOMIZE_BUILD, message, place, fails=True)
