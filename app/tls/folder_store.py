"""Certificates kept in a folder."""

import fcntl
import os
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from keelhook.certs.keyring import CERTIFICATE, FILE_NAMES, Files, certificates_in
from keelhook.objects.errors import UserError

# Nobody tells a folder who has read its bundle, so a successor waits as long as it safely can.
_LAST_CALL = timedelta(days=20)


class FolderStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __str__(self) -> str:
        return str(self._folder)

    def read(self) -> Files:
        try:
            paths = [path for path in self._folder.iterdir() if path.name in FILE_NAMES]
            # A dangling link is an error, not a gap to fill: someone's file is expected there.
            return {path.name: path.read_bytes() for path in paths}
        except OSError as error:
            raise UserError(f"cannot read {error.filename}: {error.strerror}") from error

    def update(self, change: Callable[[Files], Files]) -> Files:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            lock = os.open(self._folder, os.O_RDONLY)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
                stored = self.read()
                files = change(stored)
                self._write(stored, files)
            finally:
                os.close(lock)
        except OSError as error:
            raise UserError(f"cannot keep certificates in {self}: {error.strerror}") from error
        return files

    def publish(self, bundle: bytes) -> bool:
        # Only a leaf that its authority can no longer renew gets this close to its end.
        soon = datetime.now(UTC) + _LAST_CALL
        served = certificates_in(self.read().get(CERTIFICATE, b""))
        return any(leaf.not_valid_after_utc < soon for leaf in served)

    def _write(self, stored: Files, files: Files) -> None:
        changed = [name for name in FILE_NAMES if name in files and files[name] != stored.get(name)]
        # All is written before any is renamed, so that a full disk leaves the old set whole.
        for name in changed:
            draft = self._folder / f".{name}.new"
            draft.unlink(missing_ok=True)
            draft.touch(0o600 if name.endswith(".key") else 0o644, exist_ok=False)
            with draft.open("wb") as file:
                file.write(files[name])
                file.flush()
                os.fsync(file.fileno())
        for name in changed:
            (self._folder / f".{name}.new").replace(self._folder / name)
        for name in stored.keys() - files.keys():
            (self._folder / name).unlink()
