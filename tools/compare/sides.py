"""Reads one side of a comparison, and brings it to the newest version."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from keelhook.conversion import Registry, is_note
from keelhook.objects.differences import ObjectId
from keelhook.objects.documents.document import Document, is_manifest
from keelhook.objects.documents.sources import STDIN, Input, find_inputs, is_excluded
from keelhook.objects.errors import UserError
from keelhook.objects.fields import ANNOTATIONS, METADATA, Field, map_at
from keelhook.objects.paths import Json, key_of, walk
from keelhook.tools.kustomize.kustomizations import (
    KUSTOMIZATION_NAMES,
    Build,
    Kustomizations,
    find_kustomizations,
    real,
)
from keelhook.tools.kustomize.runner import BuildOptions, run_builds
from keelhook.tools.migrate.documents import Migrator
from keelhook.tools.migrate.migration import Outcome

_NEWEST = "v1beta2"
#: An export has these, and applying it does not write them.
_FROM_THE_SERVER = {"creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"}
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Side(NamedTuple):
    #: By the folder of their Kustomize build, from the side's own. That is "" for plain files too.
    objects: dict[str, list[Json]]
    #: What it holds that is not compared.
    warnings: list[str]


class _Found(NamedTuple):
    #: Its file, or its build.
    origin: str
    manifest: Document


def read_side(path: Path, registry: Registry, exclude: Sequence[str], builds: BuildOptions) -> Side:
    """Raises UserError if any of it cannot be read."""
    warnings: list[str] = []
    files = Kustomizations()
    paths = [path] if path == STDIN else _with_linked_folders(path, exclude)
    folders = [] if path == STDIN else find_kustomizations(paths, exclude)
    top = path.parent if path.name in KUSTOMIZATION_NAMES else path
    found: dict[str, list[_Found]] = defaultdict(list)
    # Folders in a cycle have no root, and building one says so.
    roots = [*map(Build, files.roots(folders) or folders)]
    with closing(run_builds(roots, files, builds)) as results:
        for build, documents, failure, _ in results:
            if failure:
                raise UserError(f"{build.folder} cannot be built: {failure}")
            name = build.folder.relative_to(top).as_posix()
            origin = f"the build of {build.folder}"
            found["" if name == "." else name] += (_Found(origin, each) for each in documents)
    built = {file for folder in folders for file in files.own_needs(Build(folder)).files}
    for given in find_inputs(paths, exclude):
        if real(given.path) not in built:
            for each in _manifests(given, warnings):
                found[""].append(_Found(given.name, each))
    if not any(found.values()):
        # Two failed runs of `helm template` must not count as the same.
        raise UserError(f"{Input(path).name} holds no manifest; did what should print it fail?")
    objects = {name: [*_converted(each, registry, warnings)] for name, each in found.items()}
    return Side(objects, warnings)


def _with_linked_folders(path: Path, exclude: Sequence[str]) -> list[Path]:
    """A search of a folder follows no link. One that leads back is not followed here either."""
    found, seen = [path], {real(path)}
    for top in found:
        for parent, folders, _ in os.walk(top):
            inside = (Path(parent, name) for name in sorted(folders) if name[0] != ".")
            folders[:] = [each.name for each in inside if not is_excluded(each, exclude)]
            for link in filter(Path.is_symlink, (Path(parent, name) for name in folders)):
                if real(link) not in seen and not real(path).is_relative_to(real(link)):
                    seen.add(real(link))
                    found.append(link)
    return found


def _converted(found: list[_Found], registry: Registry, warnings: list[str]) -> Iterator[Json]:
    # A class's patches and references follow its templates, so one object alone will not do.
    migrator = Migrator(_NEWEST, [each.manifest for each in found], True, registry=registry)
    for origin, manifest in found:
        obj, migration = migrator.migrate(manifest)
        yield _as_applied(manifest.value if _is_half_raised(manifest.value) else obj)
        for outcome, at, message in migration.problems:
            if outcome is Outcome.LOST:
                what = f"{ObjectId.of(obj)}: {Field.of(at)} is not compared: {message}"
                warnings.append(f"{origin}: warning: {what}")


def _manifests(given: Input, warnings: list[str]) -> Iterator[Document]:
    if given.path.name == "Chart.yaml":
        chart = given.path.parent
        raise UserError(
            f"{chart} is a Helm chart; compare <(helm template {chart}), or --exclude it"
        )
    for document in given.documents():
        for part in document.parts():
            if is_manifest(part.value):
                yield part
            elif given.named or (isinstance(part.value, dict) and "kind" in part.value):
                raise UserError(f"{given.name}:{part.line}: this has no apiVersion and kind")
            else:
                warnings.append(f"{given.name}:{part.line}: warning: no manifest, so not compared")


def _is_half_raised(obj: Json) -> bool:
    """A class that selects a template by another version than it has. Converting hides that."""
    if obj["kind"] != "ClusterClass":
        return False
    named: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for path, value in walk(obj):
        if path[-1:] in (("ref",), ("templateRef",), ("selector",)):
            role = "selector" if path[-1] == "selector" else "reference"
            named[role].add((key_of(value, "apiVersion"), key_of(value, "kind")))
    kinds = {kind for _, kind in named["reference"]}
    return any(kind in kinds for _, kind in named["selector"] - named["reference"])


def _as_applied(obj: Json) -> Json:
    if not isinstance(obj.get("metadata"), dict):
        return obj
    metadata = {key: it for key, it in map_at(METADATA, obj).items() if key not in _FROM_THE_SERVER}
    annotations = map_at(ANNOTATIONS, obj).items()
    metadata["annotations"] = {
        key: each for key, each in annotations if not (is_note(key) or key == _LAST_APPLIED)
    } or None
    metadata["labels"] = metadata.get("labels") or None
    return obj | {"metadata": metadata, "status": None}
