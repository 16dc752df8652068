"""Replaces the files of a tree together: all of them, or none.

Beside each file go its new text and then its old. Only when all are there, and no file has
changed, is each new text renamed into place. So while any new text is left, the work is
unfinished, and is undone by renaming the old texts back. A journal lists the files, so that the
next run can do that after a kill. Each other folder of the tree gets a pointer to the journal.
"""

import contextlib
import hashlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, Literal

import msgspec

from keelhook.objects.errors import UserError
from keelhook.tools.kustomize.kustomizations import is_file, real

JOURNAL = ".keelhook-journal"


class NotWritten(Exception):
    """No file of the tree has changed."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason


class _Journal(msgspec.Struct, omit_defaults=True):
    """Its paths start at its own folder."""

    version: Literal[1]
    #: The SHA-256 of each file's new text.
    files: dict[str, str] = {}
    #: In a pointer: the folder of the journal itself.
    see: str = ""


def write_tree(new: Mapping[Path, bytes], as_read: Mapping[Path, bytes]) -> None:
    """Both have real paths. `as_read` has the tree's unchanged files too. Raises NotWritten."""
    digests = {path: _digest(data) for path, data in new.items()}
    # One rename is all or nothing by itself.
    with _journal_of(digests) if len(new) > 1 else _staging(*new):
        for path, data in new.items():
            with _blaming(path):
                _stage(path, "new", data)
                if len(new) > 1:
                    _stage(path, "old", as_read[path])
        for path, data in as_read.items():
            _check_unchanged(path, data)
        for path in new:
            _check_unchanged(path, as_read[path])
            with _blaming(path):
                _beside(path, "new").replace(path)


def interrupted_writes(folders: Iterable[Path]) -> list[Path]:
    """The journals and pointers in these folders."""
    return [path for folder in sorted(set(folders)) if is_file(path := folder / JOURNAL)]


def recover(marker: Path) -> None:
    """Leaves an interrupted tree as it was before, unless all of it was done. Raises UserError."""
    try:
        if not is_file(marker):
            return
        journal = real(marker.parent / _decode(marker.read_bytes()).see) / JOURNAL
        if is_file(journal):
            with journal.open("rb") as file:
                _lock(file)
                files = _decode(file.read()).files
                _settle({real(journal.parent / name): it for name, it in files.items()}, journal)
            journal.unlink()
        marker.unlink(missing_ok=True)
    except BlockingIOError:
        raise UserError(f"another run is writing in {marker.parent}; wait for it") from None
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise UserError(f"cannot undo the run that left {marker}: {error}") from None


@contextlib.contextmanager
def _staging(path: Path) -> Iterator[None]:
    try:
        yield
    finally:
        _remove(_beside(path, "new"))


@contextlib.contextmanager
def _journal_of(digests: Mapping[Path, str]) -> Iterator[None]:
    first = next(iter(digests))
    journal = first.with_name(JOURNAL)
    names = {os.path.relpath(path, first.parent): digest for path, digest in digests.items()}
    with _blaming(first):
        file = journal.open("xb", buffering=0)
    try:
        with _blaming(first):
            _lock(file)
            _write_all(file, msgspec.json.encode(_Journal(1, names)))
        for folder, path in {path.parent: path for path in digests}.items():
            if folder != first.parent:
                pointer = _Journal(1, see=os.path.relpath(first.parent, folder))
                with _blaming(path), (folder / JOURNAL).open("xb") as other:
                    other.write(msgspec.json.encode(pointer))
        yield
    finally:
        try:
            with file:
                _settle(digests, journal)
            journal.unlink()
        except OSError as error:
            problem = f"{error.filename} cannot be put back: {error.strerror}"
            raise UserError(f"{problem}; mend that, and the next run will do it") from None


def _settle(digests: Mapping[Path, str], journal: Path) -> None:
    """Undoes unfinished work and clears up, in an order that may itself be interrupted."""
    staged = {path for path in digests if is_file(_beside(path, "new"))}
    replaced = [path for path in digests if path not in staged and is_file(_beside(path, "old"))]
    for path in replaced if staged else ():
        old = _beside(path, "old")
        if not is_file(path) or _digest(path.read_bytes()) not in (
            digests[path],
            _digest(old.read_bytes()),
        ):
            raise UserError(
                f"a run stopped half way, and {path} has been changed since, so it cannot be put "
                f"back; its old text is {old}: rename that over it, and run this again"
            )
        old.replace(path)
    for age in ("old", "new"):
        for path in digests:
            _remove(_beside(path, age))
    for folder in {path.parent for path in digests} - {journal.parent}:
        if _points_to(folder / JOURNAL, journal):
            _remove(folder / JOURNAL)


def _points_to(pointer: Path, journal: Path) -> bool:
    """Another run's journal may stand where this one wanted its pointer."""
    try:
        data = pointer.read_bytes()
        return not data or real(pointer.parent / _decode(data).see) == journal.parent
    except (OSError, msgspec.DecodeError):
        return False


def _decode(data: bytes) -> _Journal:
    # A kill may come between making the file and filling it.
    return msgspec.json.decode(data, type=_Journal) if data else _Journal(1)


def _stage(path: Path, age: str, data: bytes) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(0, "Not a regular file")
    staged = _beside(path, age)
    _remove(staged)
    with open(staged, "xb", buffering=0, opener=_for_owner_alone) as file:
        _write_all(file, data)
    # Only root may give a file away, and Windows has no such call.
    with contextlib.suppress(PermissionError, AttributeError):
        os.chown(staged, status.st_uid, status.st_gid)
    staged.chmod(stat.S_IMODE(status.st_mode))


def _for_owner_alone(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


def _write_all(file: BinaryIO, data: bytes) -> None:
    while data:
        data = data[file.write(data) :]
    os.fsync(file.fileno())


def _check_unchanged(path: Path, data: bytes) -> None:
    with _blaming(path):
        if path.read_bytes() != data:
            raise NotWritten(path, "it was changed during this run; run the command again")


def _lock(file: BinaryIO) -> None:
    """A kill releases the lock, so it tells a run that is at work from one that was."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NotWritten(path, str(error.strerror)) from None


def _beside(path: Path, age: str) -> Path:
    """No tool takes it for a manifest, and it is short enough whatever the file's name."""
    return path.with_name(f".keelhook-{_digest(os.fsencode(path.name))[:16]}.{age}")


def _remove(path: Path) -> None:
    # On a read-only disk, even a file that is not there cannot be unlinked.
    if os.path.lexists(path):
        path.unlink()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
