"""Overlays that are not in the run, yet build on files that it would change."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from keelhook.objects.documents.reader import Document, ReadError, read_source
from keelhook.objects.documents.sources import Input
from keelhook.tools.kustomize.gitops import GROUPS, deliveries_in, repository_of
from keelhook.tools.kustomize.kustomizations import (
    KUSTOMIZATION_NAMES,
    Build,
    Kustomizations,
    is_file,
    kustomization_in,
    real,
)


class Outsider(NamedTuple):
    #: Its kustomization, or the file of its Flux or Argo CD object.
    file: Path
    #: The changed files that it builds on.
    uses: set[Path]


def find_outsiders(
    changed: set[Path], files: Collection[Path], folders: Collection[Path], known: Kustomizations
) -> Iterator[Outsider]:
    """In the Git repositories of the changed files, and beside those files in any case.

    `files` and `folders` are the real paths of the run's files, and of its kustomizations' folders.
    """
    beside = {path.parent: path for path in changed}
    candidates = {path for path in map(kustomization_in, beside) if path}
    for top in set(filter(None, map(repository_of, beside.values()))):
        candidates.update(_yaml_files(top))
    for path in sorted(candidates):
        if path.name in KUSTOMIZATION_NAMES:
            builds = [] if path.parent in folders else [Build(path.parent)]
        else:
            builds = [] if path in files or real(path) in files else [*_delivered_builds(path)]
        if uses := {file for build in builds for file in known.needs(build).files & changed}:
            yield Outsider(path, uses)


def _yaml_files(top: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != ".git"]
        for name in names:
            if name.endswith((".yaml", ".yml", ".json")) or name in KUSTOMIZATION_NAMES:
                yield Path(parent, name)


def _delivered_builds(path: Path) -> Iterator[Build]:
    for document in _gitops_documents(path):
        for manifest in document.manifests():
            for delivery in deliveries_in(manifest.value, path):
                yield from delivery.builds


def _gitops_documents(path: Path) -> list[Document]:
    """What cannot be read is no manifest that a controller applies."""
    try:
        source = Input(path).read() if is_file(path) else None
        return read_source(source) if source and any(it in source.text for it in GROUPS) else []
    except ReadError:
        return []
