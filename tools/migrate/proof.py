"""Proves a plan by the real Kustomize: each old build, converted, must equal the new build."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from keelhook.objects.differences import FieldDifference, ObjectId, differences
from keelhook.objects.documents.reader import Document, Source, read_source
from keelhook.objects.documents.sources import STDIN
from keelhook.objects.fields import Field
from keelhook.objects.paths import Json, with_value
from keelhook.tools.kustomize.gitops import GROUPS, deliveries_in, patch_entries
from keelhook.tools.kustomize.kustomizations import Build, Kustomizations, kustomization_in, real
from keelhook.tools.kustomize.references import files_of_generators
from keelhook.tools.kustomize.runner import BuildOptions, BuildResult, run_builds, with_progress
from keelhook.tools.migrate.delivered_patches import DeliveredPatches
from keelhook.tools.migrate.documents import Migrator
from keelhook.tools.migrate.migration import Outcome
from keelhook.tools.migrate.plan import PlannedFile, Trees, finding
from keelhook.tools.report.model import Place, ReportedFinding

#: For each build. One fault often shows in every object.
_MOST_DIFFERENCES = 10
_UNBUILT = "this patches a kind that is converted, but no folder of this run can be built with it"


class _BuildPair(NamedTuple):
    """One build, before and after the plan."""

    #: The kustomization, or the file of the Flux or Argo CD object.
    file: Path
    old: Build
    new: Build
    #: No other builds on it, so its objects are whole.
    is_final: bool = True
    line: int = 0

    @property
    def key(self) -> str:
        lists = [self.old.additions, self.new.additions]
        return json.dumps([str(self.old.folder), lists], sort_keys=True)


class Proof:
    def __init__(
        self, files: Mapping[Path, PlannedFile], folders: Sequence[Path], trees: Trees
    ) -> None:
        """Ties the files of each affected build into a tree. `files` is by real path."""
        self._trees = trees
        self._changed = {path for path, file in files.items() if file.is_changed}
        old = {path: file.source.encode(file.source.text) for path, file in files.items()}
        new = {path: files[path].source.encode(files[path].text) for path in self._changed}
        self.before, self.after = Kustomizations(old), Kustomizations(old | new)
        self._patches = DeliveredPatches({path: files[path] for path in self._changed})
        self._seen: set[str] = set()
        self._waiting: list[_BuildPair] = []
        #: How many builds the plan affects, and how many of them came out the same.
        self.total = self.proved = 0
        if not self._changed:
            return
        for file in files.values():
            if file.given.path != STDIN and self._patches.may_be_in(file.source.text):
                for document in file.documents:
                    self._patches.add(document, file.given.path)
        for file in files.values():
            self._add_deliveries_of(file)
        # Folders in a cycle have no root, so each counts as final, and its failure is told.
        tops = [*(pair.old for pair in self._waiting), *map(Build, self.before.roots(folders))]
        inner = {pair.old.folder for pair in self._waiting}
        inner.update(*(self.before.needs(build).bases for build in tops))
        for folder in folders:
            if path := kustomization_in(folder):
                self._add(_BuildPair(path, Build(folder), Build(folder), real(folder) not in inner))

    def run(
        self, migrator: Migrator, options: BuildOptions
    ) -> Iterator[tuple[Path, ReportedFinding]]:
        """Each finding, with a file of its tree. A tree that is held already is not built."""
        while self._waiting:
            pairs = [it for it in self._waiting if not self._trees.obstacle(real(it.file))]
            self._waiting = []
            with (
                closing(run_builds([it.old for it in pairs], self.before, options)) as olds,
                closing(run_builds([it.new for it in pairs], self.after, options)) as news,
            ):
                results = with_progress(zip(pairs, olds, news, strict=True), len(pairs), "Proving")
                for pair, old, new in results:
                    place = Place(pair.file.as_posix(), pair.line)
                    for outcome, message in self._judge(pair, old, new, migrator):
                        yield real(pair.file), finding(place, outcome, message)
        for place, may_meet in self._patches.unbuilt():
            path = real(Path(place.file))
            # A tree that is held has not been built, which might have shown the folder.
            is_held = self._trees.obstacle(path)
            self._trees.link(path, may_meet)
            if not is_held:
                yield path, finding(place, Outcome.NOT_PROVED, _UNBUILT)

    def _add(self, pair: _BuildPair) -> None:
        files = self.before.needs(pair.old).files
        is_changed = pair.old.additions != pair.new.additions or not files.isdisjoint(self._changed)
        # Only a build shows which folder an overlay points such an object at.
        if not is_changed and files.isdisjoint(self._patches.files):
            return
        self._trees.link(real(pair.file), files)
        if pair.key not in self._seen and not self.before.is_component(pair.old.folder):
            self._seen.add(pair.key)
            self._waiting.append(pair)
            self.total += 1

    def _add_deliveries_of(self, file: PlannedFile) -> None:
        if file.given.path != STDIN and any(group in file.source.text for group in GROUPS):
            after = read_source(Source(file.text))
            for old, new in zip(_manifests(file.documents), _manifests(after), strict=True):
                self._add_deliveries(old.value, new.value, file.given.path, old.line)

    def _add_deliveries(self, old: Json, new: Json, file: Path, line: int) -> None:
        sides = deliveries_in(old, file), deliveries_in(new, file)
        for before, after in zip(*sides, strict=False):
            for builds in zip(before.builds, after.builds, strict=False):
                self._add(_BuildPair(file, *builds, line=line))
                self._patches.note_build(builds[0])

    def _judge(
        self, pair: _BuildPair, old: BuildResult, new: BuildResult, migrator: Migrator
    ) -> Iterator[tuple[Outcome, str]]:
        what = f"the build of {os.path.relpath(pair.old.folder)}" if pair.line else "this build"
        if old.is_refused and not pair.is_final:
            # A base need not build alone. It is proved as a part of what builds on it.
            self.total -= 1
        elif old.failure or (new.failure and not new.is_refused):
            yield Outcome.NOT_PROVED, f"{what} cannot be run: {old.failure or new.failure}"
        elif new.failure:
            yield Outcome.DIFFERS, f"{what} works now, but once it is converted {new.failure}"
        else:
            yield from self._compare(pair, old.documents, new.documents, migrator)

    def _compare(
        self, pair: _BuildPair, old: Sequence[Document], new: Sequence[Document], migrator: Migrator
    ) -> Iterator[tuple[Outcome, str]]:
        built = {ObjectId.of(each.value): each.value for each in new}
        before = [replace(each, value=_without_patches(each.value)) for each in old]
        expected = []
        for document, (wanted, migration) in zip(old, migrator.migrate_build(before), strict=True):
            obj, key = document.value, ObjectId.of(document.value)
            # An overlay may have given a Flux or Argo CD object another path or other patches.
            self._add_deliveries(obj, built.get(key, {}), pair.file, pair.line or 1)
            if wanted["apiVersion"] != obj["apiVersion"] == built.get(key, {}).get("apiVersion"):
                # That is to be expected of a remote base. It must at least stay just as it was.
                wanted = _without_patches(obj)
                outcome = (
                    Outcome.WARNING if self.before.needs(pair.old).remotes else Outcome.BY_HAND
                )
                yield outcome, f"{key} is still built as {obj['apiVersion']}"
            elif pair.is_final:
                for outcome, path, message in migration.problems:
                    yield outcome, f"in {key} as it is built, {Field.of(path)}: {message}"
            expected.append(wanted)
        found = differences(expected, (_without_patches(each.value) for each in new))
        self.proved += not found
        for file in sorted(self._embedded(pair.old) & self._changed) if found else ():
            problem = f"a generator puts {os.path.relpath(file)} into a ConfigMap or a Secret"
            fix = "--exclude it, and then convert it alone with --force if its reader is ready"
            yield Outcome.DIFFERS, f"{problem}, which would change; {fix}"
        yield from ((Outcome.DIFFERS, _describe(each)) for each in found[:_MOST_DIFFERENCES])
        if found[_MOST_DIFFERENCES:]:
            yield Outcome.DIFFERS, f"and so do {len(found) - _MOST_DIFFERENCES:,} more fields"

    def _embedded(self, build: Build) -> set[Path]:
        return {
            real(folder / name)
            for folder in (build.folder, *self.before.needs(build).bases)
            for name in files_of_generators(self.before.value(Build(folder)))
        }


def _manifests(documents: Iterable[Document]) -> Iterator[Document]:
    return (manifest for document in documents for manifest in document.manifests())


def _without_patches(obj: Json) -> Json:
    """The patches in a Flux or Argo CD object are judged by what they build, not by their text."""
    # An entry may lie within another, so the inner one goes first.
    for at in reversed([*filter(None, patch_entries(obj))]):
        obj = with_value(obj, at, None)
    return obj


def _describe(difference: FieldDifference) -> str:
    if not difference.path:
        return f"once it is converted, {difference}"
    old, new = difference.shown
    return f"{difference.object}: {Field.of(difference.path)} should be {old}, but would be {new}"
