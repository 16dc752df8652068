"""Looks through the files of a run that `convert` does not read as YAML."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from keelhook.objects.documents.reader import FILE_LIMITS
from keelhook.objects.documents.sources import STDIN, SUFFIXES, is_excluded
from keelhook.objects.documents.text import ReadError, Source
from keelhook.tools.kustomize.kustomizations import real

#: Ansible Vault, age, git-crypt and PGP at the start, or a value of SOPS anywhere.
_ENCRYPTED = re.compile(
    rb"\A(?:\$ANSIBLE_VAULT;|age-encryption\.org/|\0GITCRYPT\0|-----BEGIN (?:AGE|PGP MESSAGE))"
    rb"|ENC\[AES256_GCM,data:[^,]*+,iv:"
)
_ARCHIVES = (".tgz", ".tar", ".gz", ".xz", ".zst", ".bz2", ".zip")
_SNIFFED = 8000
_GIT_SECONDS = 60


class Unseen(Enum):
    EXCLUDED = auto()
    LINKED = auto()
    ENCRYPTED = auto()
    ARCHIVE = auto()
    UNREADABLE = auto()


class OtherFile(NamedTuple):
    path: Path
    #: Its text, or why there is none.
    content: str | Unseen


def other_files(
    paths: Sequence[Path], exclude: Sequence[str], taken: Collection[Path]
) -> Iterator[OtherFile]:
    """`taken` holds the real path of each file that `convert` has tried to read."""
    roots = [real(path) for path in paths if path != STDIN]
    for path in (path for path in paths if path != STDIN):
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where it may not look.
            yield from _Walk(roots, exclude, taken, _ignored_by_git(path)).files(path)
        elif real(path) not in taken:
            yield OtherFile(path, Unseen.EXCLUDED)


def content_of(path: Path) -> str | Unseen:
    """An image or a program has no text."""
    if path.suffix.lower() in _ARCHIVES:
        return Unseen.ARCHIVE
    try:
        if not path.is_file():
            return ""  # Opening a pipe could wait for ever.
        with path.open("rb") as file:
            data = file.read(FILE_LIMITS.size + 1)
    except OSError:
        return Unseen.UNREADABLE
    if _ENCRYPTED.search(data):
        return Unseen.ENCRYPTED
    try:
        text = Source.decode(data).text
    except ReadError:
        text = data.decode(errors="replace")  # An apiVersion is ASCII.
    if "\0" in text[:_SNIFFED]:
        return ""
    return text if len(data) <= FILE_LIMITS.size else Unseen.UNREADABLE


def is_hidden_manifest(path: Path) -> bool:
    """Whether `convert` would have read this file, were it or a folder above it not hidden."""
    hidden = any(part.startswith(".") and part != ".." for part in path.parts)
    return hidden and path.suffix.lower() in SUFFIXES


class _Walk(NamedTuple):
    #: The real paths of what the run was given.
    roots: Sequence[Path]
    exclude: Sequence[str]
    taken: Collection[Path]
    ignored: Collection[Path]

    def files(self, top: Path) -> Iterator[OtherFile]:
        refused: list[OSError] = []
        for parent, folders, names in os.walk(top, onerror=refused.append):
            entered = []
            for name in sorted(folders):
                if (path := Path(parent, name)) in self.ignored or name == ".git":
                    continue
                if is_excluded(path, self.exclude):
                    yield OtherFile(path, Unseen.EXCLUDED)
                elif not path.is_symlink():
                    entered.append(name)
                elif not any(map(real(path).is_relative_to, self.roots)):
                    yield OtherFile(path, Unseen.LINKED)
            folders[:] = entered
            for path in (Path(parent, name) for name in sorted(names)):
                if path in self.ignored or real(path) in self.taken:
                    continue
                excluded = is_excluded(path, self.exclude)
                yield OtherFile(path, Unseen.EXCLUDED if excluded else content_of(path))
        yield from (OtherFile(Path(error.filename), Unseen.UNREADABLE) for error in refused)


def _ignored_by_git(folder: Path) -> set[Path]:
    """Such as .terraform or a virtual environment, which are no part of the repository."""
    # A repository's own settings could name a program as its monitor.
    command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--ignored"]
    command += ["--exclude-standard", "--directory"]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=_GIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return set()
    return {folder / os.fsdecode(name) for name in done.stdout.split(b"\0") if name}
