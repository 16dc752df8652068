"""Finds and reads the files that a command was given."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from keelhook.objects.documents.reader import FILE_LIMITS, Document, ReadError, Source, read_source
from keelhook.objects.errors import UserError

STDIN = Path("-")
SUFFIXES = (".yaml", ".yml", ".json")


class Input(Struct, frozen=True):
    path: Path
    #: Given by name, rather than found in a folder.
    named: bool = True

    @property
    def name(self) -> str:
        return "<stdin>" if self.path == STDIN else self.path.as_posix()

    def read(self) -> Source:
        """The decoded text. Raises ReadError, also when the file cannot be opened."""
        try:
            if self.path == STDIN:
                data = sys.stdin.buffer.read(FILE_LIMITS.size + 1)
            else:
                if self.path.is_dir():
                    os.scandir(self.path).close()  # Says why `find_inputs` could not enter it.
                with self.path.open("rb") as file:
                    data = file.read(FILE_LIMITS.size + 1)
        except OSError as error:
            raise ReadError(f"cannot be read: {error.strerror}") from None
        FILE_LIMITS.check_size(len(data))
        return Source.decode(data)

    def documents(self) -> list[Document]:
        """For a file that the command cannot do without. Raises UserError."""
        try:
            return read_source(self.read())
        except ReadError as error:
            raise UserError(f"{self.name}:{error.line}:{error.column}: {error.message}") from None

    def is_for_another_tool(self, source: Source, *, allow_empty: bool) -> bool:
        """Whether a file that cannot be parsed may be passed over, as a commented tsconfig.json.

        `allow_empty` says that files were named whether or not they hold manifests.
        """
        is_stray_json = not self.named and self.path.suffix.lower() == ".json"
        return (allow_empty or is_stray_json) and "apiVersion" not in source.text


def find_inputs(paths: Iterable[Path], exclude: Sequence[str] = ()) -> list[Input]:
    """Each path, with a folder replaced by the YAML and JSON files below it. None comes twice.

    `exclude` holds glob patterns, which are matched from the right against files and folders.
    """
    inputs: dict[str, Input] = {}
    for path in paths:
        if path != STDIN and _is_folder(path):
            for found in _walk(path, exclude):
                inputs.setdefault(os.path.realpath(found), Input(found, named=False))
        elif not is_within_excluded(path, exclude):
            inputs[os.path.realpath(path)] = Input(path)
    return list(inputs.values())


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:
        return False  # Reading it will say why.


def _is_pipe(path: Path) -> bool:
    """Reading one waits for a writer, so it is read only when it is named."""
    try:
        return path.is_fifo()
    except OSError:
        return False  # Reading it will say why.


def is_excluded(path: Path, patterns: Sequence[str]) -> bool:
    return any(path.match(pattern) for pattern in patterns if Path(pattern).parts)


def is_within_excluded(path: Path, patterns: Sequence[str]) -> bool:
    """For a path that no walk has led to, so a folder above it may be the one that matches."""
    return any(is_excluded(part, patterns) for part in (path, *path.parents))


def _walk(folder: Path, exclude: Sequence[str]) -> Iterator[Path]:
    def wanted(parent: str, names: list[str]) -> Iterator[Path]:
        # Hidden entries are passed over: .git, and the second copy in a mounted ConfigMap.
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        return (path for path in paths if not is_excluded(path, exclude))

    refused: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=refused.append):
        folders[:] = [path.name for path in wanted(parent, folders)]
        manifests = (path for path in wanted(parent, files) if path.suffix.lower() in SUFFIXES)
        yield from (path for path in manifests if not _is_pipe(path))
    yield from (Path(error.filename) for error in refused)


def chart_of(path: Path) -> Path | None:
    """The folder of the Helm chart that this file is a template of."""
    for folder in path.absolute().parents if path != STDIN else ():
        if folder.name == "templates" and os.path.isfile(folder.parent / "Chart.yaml"):  # noqa: PTH113
            return folder.parent if path.is_absolute() else Path(os.path.relpath(folder.parent))
    return None


def load_objects(paths: Iterable[Path]) -> list[dict[str, Any]]:
    """Every Kubernetes object in these files and folders. Raises UserError."""
    objects = []
    for given in find_inputs(paths):
        documents = given.documents()
        if given.named and not documents:
            raise UserError(f"{given.name} is empty; did the command that should fill it fail?")
        objects += [found.value for document in documents for found in document.manifests()]
    return objects
