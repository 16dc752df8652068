"""Finds kustomizations, and all that a build of one would read, without running anything."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keelhook.objects.documents.reader import ReadError, Source, read_source
from keelhook.objects.documents.sources import Input, is_excluded, is_within_excluded
from keelhook.objects.paths import Json
from keelhook.tools.kustomize import references

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


@dataclass(frozen=True, slots=True, eq=False)
class Build:
    folder: Path
    #: Lists that are appended to those of the folder's kustomization, as Flux and Argo CD do.
    #: Where the folder has none, they are the whole of it.
    additions: Mapping[str, list[Any]] = field(default_factory=dict)


@dataclass(slots=True)
class Needs:
    """What a kustomization or a build reads."""

    #: Real paths. They include the kustomizations' own files.
    files: set[Path] = field(default_factory=set)
    #: The real paths of the folders that it names.
    bases: set[Path] = field(default_factory=set)
    #: Each path that leads to one of those through a symbolic link.
    links: set[Path] = field(default_factory=set)
    #: URLs and Git repositories, as they are written. They may hold passwords.
    remotes: set[str] = field(default_factory=set)
    #: Why it cannot be built in a copy.
    obstacles: set[str] = field(default_factory=set)

    def include(self, other: "Needs") -> None:
        self.files |= other.files
        self.bases |= other.bases
        self.links |= other.links
        self.remotes |= other.remotes
        self.obstacles |= other.obstacles


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def is_file(path: Path) -> bool:
    """False too for a name that is too long or holds a NUL, or in a folder that is closed."""
    return os.path.isfile(path)  # noqa: PTH113


def kustomization_in(folder: Path) -> Path | None:
    paths = (folder / name for name in KUSTOMIZATION_NAMES)
    return next((path for path in paths if is_file(path)), None)


def find_kustomizations(paths: Iterable[Path], exclude: Sequence[str] = ()) -> list[Path]:
    """The folders with a kustomization: below these folders, or of these files. None comes twice.

    Hidden folders and those that match `exclude` are passed over, as in `find_inputs`.
    """

    def is_wanted(path: Path) -> bool:
        return not is_excluded(path, exclude)

    found: list[Path] = []
    for path in paths:
        if path.name in KUSTOMIZATION_NAMES and not is_within_excluded(path, exclude):
            found.append(path.parent)
        for parent, folders, files in os.walk(path):
            folders[:] = sorted(
                name for name in folders if name[0] != "." and is_wanted(Path(parent, name))
            )
            if any(name in files and is_wanted(Path(parent, name)) for name in KUSTOMIZATION_NAMES):
                found.append(Path(parent))
    return list({real(folder): folder for folder in found if kustomization_in(folder)}.values())


class Kustomizations:
    """Reads each file once."""

    def __init__(self, contents: Mapping[Path, bytes] | None = None) -> None:
        """`contents` stand in for the files at these real paths."""
        self.contents = contents or {}
        self._values: dict[Path, list[Any]] = {}
        self._own_needs: dict[Path, Needs] = {}

    def value(self, build: Build) -> Json:
        """The kustomization with the build's additions. One that cannot be read is empty."""
        path = kustomization_in(build.folder)
        first = next(iter(self._read(real(path), Needs())), None) if path else None
        value = dict(first) if isinstance(first, dict) else {}
        for key, items in build.additions.items():
            value[key] = [*(value[key] if isinstance(value.get(key), list) else ()), *items]
        return value

    def is_component(self, folder: Path) -> bool:
        """A component is built only as part of the kustomizations that list it."""
        return "Component" in references.texts_at(self.value(Build(folder)), "kind")

    def roots(self, folders: Sequence[Path]) -> list[Path]:
        """Those that are not components, and that none of the others builds on."""
        included = {base for folder in folders for base in self.own_needs(Build(folder)).bases}
        return [it for it in folders if real(it) not in included and not self.is_component(it)]

    def needs(self, build: Build) -> Needs:
        """With those of its bases, however deep."""
        return self._with_bases(self.own_needs(build))

    def own_needs(self, build: Build) -> Needs:
        """Without those of its bases. Do not change the result."""
        folder = real(build.folder)
        if build.additions:
            return self._scan(folder, self.value(build), Needs())
        if folder not in self._own_needs:
            # It is entered before it is filled, in case a folder of plug-ins leads back here.
            self._own_needs[folder] = Needs()
            self._scan(folder, self.value(build), self._own_needs[folder])
        return self._own_needs[folder]

    def _with_bases(self, own: Needs) -> Needs:
        needs, waiting = Needs(), [own]
        while waiting:
            each = waiting.pop()
            waiting += (self.own_needs(Build(base)) for base in each.bases - needs.bases)
            needs.include(each)
        return needs

    def _scan(self, folder: Path, value: Json, needs: Needs) -> Needs:
        if path := kustomization_in(folder):
            self._add(path.name, folder, needs)
            self._read(real(path), needs)
        names = [*references.files_of_kustomization(value)]
        for key in references.RESOURCE_KEYS:
            names += references.texts_at(value, key)
        for key in references.PLUGIN_KEYS:
            for entry in references.texts_at(value, key):
                for settings in self._plugins(entry, folder, needs):
                    names += references.files_of_plugin(settings)
        for name in names:
            self._add(name, folder, needs)
        return needs

    def _plugins(self, entry: str, folder: Path, needs: Needs) -> Iterator[Any]:
        if references.is_inline(entry):
            try:
                yield from _values(Source(entry))
            except ReadError:
                needs.obstacles.add("the settings of a plug-in are not YAML")
            return
        named = Needs()
        self._add(entry, folder, named)
        needs.include(named)
        for path in named.files:
            yield from self._read(path, needs)
        for path in self._with_bases(named).files - named.files:
            # A folder's files need not all be YAML.
            yield from self._read(path, Needs())

    def _add(self, name: str, folder: Path, needs: Needs) -> None:
        if references.is_remote(name):
            needs.remotes.add(name)
        elif Path(name).is_absolute():
            needs.obstacles.add(f'"{name}" is an absolute path, which leads out of any copy')
        elif os.path.exists(path := Path(os.path.normpath(folder / name))):  # noqa: PTH110
            # Kustomize drops each `..` with the name before it, and only then follows links.
            target = real(path)
            if is_file(target):
                needs.files.add(target)
            elif kustomization_in(target):
                needs.bases.add(target)
            if target != path:
                needs.links.add(path)

    def _read(self, path: Path, needs: Needs) -> list[Any]:
        if path not in self._values:
            try:
                data = self.contents.get(path)
                source = Input(path).read() if data is None else Source.decode(data)
                self._values[path] = _values(source)
            except ReadError as error:
                # What cannot be read here might name a remote base.
                needs.obstacles.add(f"{os.path.relpath(path)} cannot be read at line {error.line}")
                return []
        return self._values[path]


def _values(source: Source) -> list[Any]:
    return [part.value for document in read_source(source) for part in document.parts()]
