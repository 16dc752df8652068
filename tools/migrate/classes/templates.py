"""Edits the YAML that a ClusterClass patch writes as a Go template."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from keelhook.objects.documents.document import Document
from keelhook.objects.documents.reader import ReadError, Source, read_source
from keelhook.objects.paths import ABSENT, Path, same, value_at, walk
from keelhook.objects.variables import holds_variable
from keelhook.tools.files.editing.editor import CannotEdit, Change, edit
from keelhook.tools.migrate.classes.go import ACTION
from keelhook.tools.migrate.classes.history import Unread
from keelhook.tools.migrate.migration import Migration, Outcome

_CONTROL = re.compile(r"\{\{-?\s*(?:(if|range|with)\b|(end)\b|(else)\b|/\*|\$\w+\s*:?=)")
_MASK = re.compile(r"\$\{keelhook(\d+)\}")
_BARE_LINE = re.compile(r"^([ \t]*)((?:\$\{keelhook\d+\}[ \t]*)+)$", re.M)
_HIDDEN = "#keelhook "


class Outline(NamedTuple):
    """A template as YAML. Each action is a ${VARIABLE}, which conversion declines to guess."""

    document: Document
    actions: list[str]
    #: An `if` or a `range` encloses whole fields, so the document has those of all branches.
    has_branches: bool

    def actions_in(self, text: str) -> list[str]:
        return [self.actions[number] for number in _numbers(text)]

    def unmasked(self, text: str) -> str:
        return _MASK.sub(lambda found: self.actions[int(found[1])], text.replace(_HIDDEN, ""))


def read_outline(text: str) -> Outline | None:
    """None if the template may print fields that its text does not show."""
    if _MASK.search(text) or _HIDDEN in text or text.count("{{") != text.count("}}"):
        return None
    actions = ACTION.findall(text)
    numbers = iter(range(len(actions)))
    masked = ACTION.sub(lambda _: f"${{keelhook{next(numbers)}}}", text)
    try:
        documents = read_source(Source(_BARE_LINE.sub(rf"\1{_HIDDEN}\2", masked)))
    except ReadError:
        return None
    if len(documents) != 1:
        return None
    found = list(walk(documents[0].value))
    if any(holds_variable(path[-1]) for path, _ in found if path):
        return None
    in_strings = [_numbers(value) for _, value in found if isinstance(value, str)]
    bare = {number for _, line in _BARE_LINE.findall(masked) for number in _numbers(line)}
    bare.difference_update(*in_strings)
    if not all(_CONTROL.match(actions[number]) for number in bare):
        return None
    are_closed = all(is_closed([actions[number] for number in each]) for each in in_strings)
    return Outline(documents[0], actions, has_branches=bool(bare) or not are_closed)


def rewrite_template(
    text: str, outer: Migration, convert: Callable[[Any, Migration], Any]
) -> str | None:
    """The template with its YAML converted, or None where that is not sure to be right."""
    if not (outline := read_outline(text)):
        return None
    document, migration = outline.document, outer.fresh()
    value, wanted = document.value, convert(document.value, migration)
    if wanted is ABSENT or any(each.outcome is not Outcome.WARNING for each in migration.problems):
        return None
    if not all(_is_plain_text(value, key.path) for key in document.repeated_keys):
        return None
    if isinstance(value, dict) and not wanted:
        return None
    if same(value, wanted):
        return text
    # All branches were read at once. Only a change of names is right for each of them.
    if outline.has_branches and not _only_renames(value, wanted):
        return None
    try:
        edited = edit(document.source, [Change(document, wanted, migration.moves)])
    except CannotEdit:
        return None
    if sorted(_numbers(edited)) != list(range(len(outline.actions))):
        return None
    # An action may use a $name that an earlier one declares.
    if ":=" in text and _numbers(edited) != sorted(_numbers(edited)):
        return None
    return outline.unmasked(edited)


def known_parts(value: Any) -> Any:
    """A value from an outline, without the strings that actions print."""
    if isinstance(value, dict):
        return {key: known_parts(child) for key, child in value.items()}
    if isinstance(value, list):
        return [known_parts(item) for item in value]
    return Unread.CONTENT if isinstance(value, str) and _MASK.search(value) else value


def _numbers(text: str) -> list[int]:
    return [int(number) for number in _MASK.findall(text)]


def is_closed(actions: list[str]) -> bool:
    """Whether each `if`, `range` and `with` among them ends among them."""
    depth = 0
    for opens, ends, is_else in (found.groups() for found in map(_CONTROL.match, actions) if found):
        if (ends or is_else) and not depth:
            return False
        depth += bool(opens) - bool(ends)
    return not depth


def _only_renames(value: Any, wanted: Any) -> bool:
    def leaves(root: Any) -> Counter[tuple[int, str]]:
        found = ((path, leaf) for path, leaf in walk(root) if not isinstance(leaf, dict | list))
        return Counter(
            (len(path), repr(leaf)) for path, leaf in found if path[-1:] != ("apiVersion",)
        )

    return leaves(value) == leaves(wanted)


def _is_plain_text(value: Any, path: Path) -> bool:
    """Of a key that two branches give, only the last is read. Text needs no converting."""
    return isinstance(value_at(value, path), str) and path[-1] != "apiVersion"
