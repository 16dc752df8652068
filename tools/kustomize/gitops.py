"""Flux and Argo CD objects, which add patches and components to a folder's kustomization."""

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

from keelhook.objects.documents.document import FieldPath, is_manifest
from keelhook.objects.paths import Json, items_at, key_of, value_at, walk
from keelhook.tools.kustomize.kustomizations import Build, kustomization_in, real

#: The text of each object that `deliveries_in` knows has one of these.
GROUPS = ("kustomize.toolkit.fluxcd.io/", "argoproj.io/")

_KINDS = ("Kustomization", "Application", "ApplicationSet")
_ADDITIONS = ("components", "patches")
#: One of an ApplicationSet, or a variable that Flux fills.
_PARAMETER = re.compile(r"\{\{-?\s*+\.?([^{}]*+)\}\}|\$\{[^{}]*+\}")
_MOST_PATTERNS = 10_000


class Delivery(NamedTuple):
    """One source of a Flux Kustomization, or of an Argo CD Application or ApplicationSet."""

    #: In the object: the mapping that lists the patches and components.
    settings: FieldPath
    #: In the object: the field that names the folder.
    path: FieldPath
    #: One for each folder of this repository that the path stands for. There may be none.
    builds: list[Build]


def repository_of(path: Path) -> Path | None:
    """The top of the Git work tree that holds this real path."""
    return next((top for top in path.parents if os.path.lexists(top / ".git")), None)


def deliveries_in(obj: Any, file: Path | None) -> Iterator[Delivery]:
    """Those that add something to their folder. `file` holds the object, if any does."""
    for settings, path in _sources(obj):
        lists = {key: items_at(value_at(obj, settings), key) for key in _ADDITIONS}
        if additions := {key: items for key, items in lists.items() if items}:
            folders = _folders(_patterns(obj, path), obj, real(file)) if file else []
            yield Delivery(settings, path, [_build(folder, additions) for folder in folders])


def patch_entries(value: Any) -> Iterator[FieldPath]:
    """Each Kustomize patch that is written out in an object of any kind, such as a HelmRelease."""
    for at, entry in walk(value):
        if isinstance(entry, dict) and (
            at[-2:-1] == ("patchesStrategicMerge",)
            or (
                isinstance(entry.get("patch"), str | list)
                and (at[-2:-1] == ("patches",) or isinstance(entry.get("target"), dict))
            )
        ):
            yield at


def is_gitops_object(obj: Any) -> bool:
    return is_manifest(obj) and obj["apiVersion"].startswith(GROUPS) and obj["kind"] in _KINDS


def _sources(obj: Any) -> Iterator[tuple[FieldPath, FieldPath]]:
    if not is_gitops_object(obj):
        return
    if obj["kind"] == "Kustomization":
        yield ("spec",), ("spec", "path")
    else:
        for at, _ in walk(obj.get("spec"), ("spec",)):
            if at[-1] == "kustomize":
                yield at, (*at[:-1], "path")


def _patterns(obj: Json, path: FieldPath) -> list[str]:
    """Globs for the folders that the path may stand for, once its parameters are filled."""
    text = value_at(obj, path)
    if not isinstance(text, str):
        # Flux then takes the top. An object with no source is only a patch of another.
        return ["."] if isinstance(value_at(obj, ("spec", "sourceRef")), dict) else []
    parts = _PARAMETER.split(text)
    choices = [
        _values_of((part or "").strip(" -"), obj) if index % 2 else [glob.escape(part)]
        for index, part in enumerate(parts)
    ]
    patterns = map("".join, islice(product(*choices), _MOST_PATTERNS))
    return [each.lstrip("/") or "." for each in patterns if not each or each.strip("*")]


def _values_of(parameter: str, obj: Json) -> list[str]:
    values = [glob.escape(key_of(each, parameter)) for each in _generated(obj, "elements")]
    if parameter in ("path", "path.path"):
        folders = (each for each in _generated(obj, "directories") if not each.get("exclude"))
        values += [f"./{key_of(each, 'path')}" for each in folders]
        values += [f"./{Path(key_of(each, 'path')).parent}" for each in _generated(obj, "files")]
    return [*dict.fromkeys(filter(None, values))] or ["*"]


def _generated(obj: Json, key: str) -> Iterator[Json]:
    """The items of each such list in an ApplicationSet's generators, however they are nested."""
    for at, item in walk(value_at(obj, ("spec", "generators"))):
        if at[-2:-1] == (key,) and isinstance(item, dict):
            yield item


def _folders(patterns: list[str], obj: Json, file: Path) -> list[Path]:
    """Paths start at the repository's top. Without Git, each folder that could be is tried."""
    directories = _generated(obj, "directories")
    excluded = [key_of(each, "path") for each in directories if each.get("exclude")]
    top = repository_of(file)
    for start in [top] if top else _possible_tops(file):
        names = (
            os.path.normpath(name)
            for pattern in patterns
            if "\0" not in pattern
            for name in glob.glob(f"{pattern}/", root_dir=start)  # noqa: PTH207
        )
        wanted = (name for name in names if not any(fnmatchcase(name, it) for it in excluded))
        folders = {real(start / name) for name in wanted}
        if inside := sorted(each for each in folders if each.is_relative_to(start)):
            return inside
    return []


def _possible_tops(file: Path) -> list[Path]:
    """The working folder comes first, and nothing above it is searched."""
    here = real(Path.cwd())
    if not file.is_relative_to(here):
        return list(file.parents[:-1])
    return [folder for folder in reversed(file.parents) if folder.is_relative_to(here)]


def _build(folder: Path, additions: dict[str, list[Any]]) -> Build:
    if kustomization_in(folder):
        return Build(folder, additions)
    return Build(folder, {"resources": [*_resources_below(folder)], **additions})


def _resources_below(folder: Path) -> Iterator[str]:
    """Flux makes a kustomization of the YAML files and the kustomizations that it finds."""
    for parent, folders, files in os.walk(folder):
        bases = {name for name in folders if kustomization_in(Path(parent, name))}
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in bases)
        for name in sorted([*bases, *(each for each in files if each.endswith((".yaml", ".yml")))]):
            if name[0] != ".":
                yield Path(parent, name).relative_to(folder).as_posix()
