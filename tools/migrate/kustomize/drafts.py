"""The edits and problems that are collected for the documents of a tree."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from keelhook.objects.documents.document import Document
from keelhook.objects.documents.reader import ReadError, Source, read_source
from keelhook.objects.paths import ABSENT, Path, same, value_at, with_value
from keelhook.tools.files.editing.editor import CannotEdit, Change, edit
from keelhook.tools.migrate.migration import MigrationProblem, Outcome


@dataclass(eq=False, slots=True)
class Draft:
    """One document. Until `finish`, every path is as the document was written."""

    document: Document
    value: Any
    is_merge_patch: bool = False
    #: A patch or a replacement changes the spec of an object in it.
    is_overlaid: bool = False
    moves: dict[Path, Path] = field(default_factory=dict)
    #: Used as an ordered set, since several builds may find the same problem.
    problems: dict[MigrationProblem, None] = field(default_factory=dict)
    #: The documents inside each string that holds YAML.
    inline: dict[Path, list["Draft"]] = field(default_factory=dict)
    #: For an item of a list: the items to insert after it.
    followers: dict[Path, list[Any]] = field(default_factory=dict)
    removed: set[Path] = field(default_factory=set)

    @property
    def is_edited(self) -> bool:
        return not same(self.value, self.document.value)

    def finish(self) -> None:
        for path, drafts in self.inline.items():
            self._finish_inline(path, drafts)
        changed: dict[Path, None] = {path[:-1]: None for path in (*self.followers, *self.removed)}
        # Inner lists come first, while the indexes that lead to them still hold.
        for path in sorted(changed, key=len, reverse=True):
            self._finish_list(path)

    def _finish_inline(self, path: Path, drafts: list["Draft"]) -> None:
        for draft in drafts:
            draft.finish()
            self.problems.update({each._replace(path=path): None for each in draft.problems})
        if any(draft.is_edited for draft in drafts):
            changes = [Change(draft.document, draft.value, draft.moves) for draft in drafts]
            try:
                DraftField(self, path).set(edit(drafts[0].document.source, changes))
            except CannotEdit:
                message = "the layout of this text cannot be edited safely; move it to a file"
                DraftField(self, path).report(Outcome.BY_HAND, message)

    def _finish_list(self, path: Path) -> None:
        inner_moves = defaultdict(list)
        for old in self.moves:
            inner_moves[old[: len(path) + 1]].append(old)
        items: list[Any] = []
        for index, item in enumerate(value_at(self.value, path)):
            old, new = (*path, index), (*path, len(items))
            if old not in self.removed:
                for inner in inner_moves[old]:
                    self.moves[inner] = (*new, *self.moves[inner][len(new) :])
                self.moves[old] = new
                items.append(item)
            items += self.followers.get(old, ())
        self.value = with_value(self.value, path, items)


class DraftField(NamedTuple):
    """A field of a draft."""

    draft: Draft
    path: Path = ()

    def __truediv__(self, part: str | int) -> "DraftField":
        return DraftField(self.draft, (*self.path, part))

    @property
    def value(self) -> Any:
        """As it was written, or None."""
        found = value_at(self.draft.document.value, self.path)
        return None if found is ABSENT else found

    @property
    def text(self) -> str:
        """The scalar here, or "" for anything else."""
        value = self.value
        return str(value) if isinstance(value, str | int | float) else ""

    def items(self) -> list["DraftField"]:
        value = self.value
        return [self / index for index in range(len(value))] if isinstance(value, list) else []

    def documents(self) -> list["DraftField"] | None:
        """Those in the string here, or None if it is not YAML."""
        if self.path not in self.draft.inline:
            try:
                found = read_source(Source(self.text))
            except ReadError:
                return None
            self.draft.inline[self.path] = [Draft(each, each.value) for each in found]
        return [DraftField(draft) for draft in self.draft.inline[self.path]]

    def set(self, value: Any) -> None:
        if not same(value_at(self.draft.value, self.path), value):
            self.draft.value = with_value(self.draft.value, self.path, value)

    def remove(self) -> None:
        """For an item of a list."""
        self.draft.removed.add(self.path)

    def insert_after(self, items: list[Any]) -> None:
        """For an item of a list."""
        self.draft.followers.setdefault(self.path, []).extend(items)

    def report(self, outcome: Outcome, message: str) -> None:
        self.draft.problems[MigrationProblem(outcome, self.path, message)] = None
