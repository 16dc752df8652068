"""A scratch copy of just the files that some builds read."""

import json
import shutil
import tempfile
from pathlib import Path

from keelhook.tools.kustomize.kustomizations import (
    KUSTOMIZATION_NAMES,
    Build,
    Kustomizations,
    Needs,
    real,
)


class ScratchCopy:
    """Each file has its whole real path below `root`, so relative paths lead where they did."""

    def __init__(self, root: Path, kustomizations: Kustomizations) -> None:
        self._root, self._kustomizations = root, kustomizations
        self._done: set[Path] = set()

    def add(self, build: Build, needs: Needs) -> Path:
        """The folder to give to the program. Raises OSError."""
        for path in needs.files - self._done:
            self._copy_file(path)
        for path in needs.links - self._done:
            self._copy_links(path)
        self._done |= needs.files | needs.links
        folder = self._inside(real(build.folder))
        return self._with_additions(build, folder) if build.additions else folder

    def read(self, path: Path) -> bytes:
        return self._inside(path).read_bytes()

    def as_outside(self, text: str) -> str:
        """The text with the real paths in place of those in the copy."""
        return text.replace(str(self._root), "")

    def _inside(self, path: Path) -> Path:
        return self._root / path.relative_to(path.anchor)

    def _copy_file(self, path: Path) -> None:
        copy = self._inside(path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if (data := self._kustomizations.contents.get(path)) is None:
            shutil.copyfile(path, copy)
        else:
            copy.write_bytes(data)

    def _copy_links(self, path: Path) -> None:
        for step in filter(Path.is_symlink, (path, *path.parents)):
            link = self._inside(real(step.parent) / step.name)
            if not link.is_symlink():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(self._inside(real(step)))

    def _with_additions(self, build: Build, folder: Path) -> Path:
        """A twin beside the folder, since other builds may need its kustomization as it is."""
        folder.mkdir(parents=True, exist_ok=True)
        twin = Path(tempfile.mkdtemp(prefix=f"{folder.name[:100]}-", dir=folder.parent))
        for entry in folder.iterdir():
            if entry.name not in KUSTOMIZATION_NAMES:
                (twin / entry.name).symlink_to(entry)
        text = json.dumps(self._kustomizations.value(build), ensure_ascii=False)
        (twin / KUSTOMIZATION_NAMES[0]).write_text(text, encoding="utf-8")
        return twin
