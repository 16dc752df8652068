"""Overlays that are not in the run, yet build on files that it would change."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from keelhook.objects.documents.reader import Document, ReadError, Source, read_source
from keelhook.objects.documents.sources import Input, is_within_excluded
from keelhook.tools.kustomize.gitops import GROUPS, deliveries_in, repository_of
from keelhook.tools.kustomize.kustomizations import (
    KUSTOMIZATION_NAMES,
    Build,
    Kustomizations,
    is_file,
    kustomization_in,
    real,
)
from keelhook.tools.migrate.delivered_patches import DeliveredPatches
from keelhook.tools.migrate.plan import PlannedFile
from keelhook.webhooks.model.wording import quote

_RELATIVE_PATH = re.compile(r"(?<![\w./-])[\w.][\w./-]*")


class Outsider(NamedTuple):
    #: Its kustomization, or the file of its Flux or Argo CD object or patch.
    file: Path
    #: The changed files that it builds on, or may patch.
    uses: set[Path]
    message: str


def find_outsiders(
    changed: Mapping[Path, PlannedFile],
    in_run: Collection[Path],
    known: Kustomizations,
    exclude: Sequence[str],
) -> Iterator[Outsider]:
    """In the Git repositories of the changed files, and beside those files in any case.

    `in_run` holds the run's files, and its kustomizations' folders. All paths are real.
    """
    beside = {path.parent: path for path in changed}
    candidates = {path for path in map(kustomization_in, beside) if path}
    for top in set(filter(None, map(repository_of, beside.values()))):
        candidates.update(_yaml_files(top))
    patches = DeliveredPatches(changed)
    for path in sorted(candidates):
        if real(_to_add(path)) in in_run:
            continue
        builds = [*_builds_of(path, patches)]
        if uses := {file for it in builds for file in known.needs(it).files & changed.keys()}:
            yield Outsider(path, uses, _message(path, "builds on", changed[min(uses)]))
    loose: dict[Path, set[Path]] = defaultdict(set)
    for place, may_meet in patches.unbuilt():
        loose[Path(place.file)] |= may_meet
    for path, uses in loose.items():
        if not is_within_excluded(Path(os.path.relpath(path)), exclude):
            message = _message(path, "may patch", changed[min(uses)])
            yield Outsider(path, uses, f"{message}, or --exclude it if it is for other files")


def _to_add(path: Path) -> Path:
    return path.parent if path.name in KUSTOMIZATION_NAMES else path


def _message(path: Path, verb: str, used: PlannedFile) -> str:
    problem = f"this {verb} {used.given.name}, but is not in this run"
    return f"{problem}; add {quote(os.path.relpath(_to_add(path)))} to the command"


def _yaml_files(top: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != ".git"]
        for name in names:
            if name.endswith((".yaml", ".yml", ".json")) or name in KUSTOMIZATION_NAMES:
                yield Path(parent, name)


def _builds_of(path: Path, patches: DeliveredPatches) -> Iterator[Build]:
    """Also notes the file's Flux and Argo CD patches, and which of them have a known folder."""
    is_kustomization = path.name in KUSTOMIZATION_NAMES
    if is_kustomization:
        yield Build(path.parent)
    source = Source("")
    documents: list[Document] = []
    try:
        source = Input(path).read() if is_file(path) else source
        if is_kustomization or patches.may_be_in(source.text) or _names_gitops(source):
            documents = read_source(source)
    except ReadError:
        if is_kustomization:
            # Kustomize reads some files that Keelhook does not, so any word may be a base.
            yield Build(path.parent, {"resources": _RELATIVE_PATH.findall(source.text)})
    for document in documents:
        patches.add(document, path)
        for manifest in document.manifests():
            for delivery in deliveries_in(manifest.value, path):
                for build in delivery.builds:
                    patches.note_build(build)
                    yield build


def _names_gitops(source: Source) -> bool:
    return any(group in source.text for group in GROUPS)
