"""Finds and reads the files that a command was given."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keelhook.app.errors import UserError
from keelhook.app.files.reader import FILE_LIMITS, ReadError, Source, read_source

STDIN = Path("-")
_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True, slots=True)
class Input:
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


def find_inputs(paths: Iterable[Path]) -> list[Input]:
    """Each path, with a folder replaced by the YAML and JSON files below it. None comes twice."""
    inputs: dict[str, Input] = {}
    for path in paths:
        if path != STDIN and os.path.isdir(path):
            for found in _walk(path):
                inputs.setdefault(os.path.realpath(found), Input(found, named=False))
        else:
            inputs[os.path.realpath(path)] = Input(path)
    return list(inputs.values())


def _walk(folder: Path) -> Iterator[Path]:
    """Hidden entries are passed over: .git, and the second copy in a mounted ConfigMap."""
    refused: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=refused.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if name.lower().endswith(_SUFFIXES) and not name.startswith("."):
                yield Path(parent, name)
    yield from (Path(error.filename) for error in refused)


def load_objects(paths: Iterable[Path]) -> list[dict[str, Any]]:
    """Every Kubernetes object in these files and folders."""
    objects: list[dict[str, Any]] = []
    for given in find_inputs(paths):
        try:
            documents = read_source(given.read())
        except ReadError as error:
            raise UserError(f"{given.name}:{error.line}:{error.column}: {error.message}") from None
        objects.extend(found.value for document in documents for found in document.manifests())
    return objects
