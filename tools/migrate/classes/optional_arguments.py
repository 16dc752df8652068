"""A template that prints some entries of an argument map only under an `if`.

The entries cannot be reordered, since each must stay between its own actions. So this takes only
maps that are written in the order of the stored list, and turns each line into an item.
"""

import re
from collections.abc import Collection
from typing import Any

from keelhook.objects.paths import Path, same, value_at, with_value
from keelhook.tools.migrate.classes.templates import Outline, is_closed, read_outline

_ENTRY = re.compile(r"""( *)(["']?[\w.-]+["']?): +([^|>\s].*)""")


def with_argument_lists(outline: Outline, maps: Collection[Path], wanted: Any) -> str | None:
    """The template that prints `wanted`, if these maps are all that must change in it."""
    if any(key.path[:-1] not in maps for key in outline.document.repeated_keys):
        return None  # Of a block that two branches give, only the last was read.
    lines = outline.document.source.text.split("\n")
    for path in maps:
        line, column = outline.document.locate(path) if path else (0, 0)
        if not _make_items(outline, lines, line, column):
            return None
    text = outline.unmasked("\n".join(lines))
    if not (edited := read_outline(text)):
        return None
    value = edited.document.value
    for path in maps:
        if not isinstance(items := value_at(value, path), list):
            return None
        # Two branches may give one name. Read as a map, the last of them counted.
        value = with_value(value, path, list({item["name"]: item for item in items}.values()))
    return text if same(value, wanted) else None


def _make_items(outline: Outline, lines: list[str], start: int, least_margin: int) -> bool:
    """Edits the lines of one map, without changing their number. False if that would be wrong."""
    names: list[str] = []
    actions: list[str] = []
    is_never_empty = False
    for number in range(start, len(lines)):
        if not (line := lines[number]).strip() or line.lstrip().startswith("#"):
            actions += outline.actions_in(line)
        elif len(line) - len(line.lstrip(" ")) < least_margin:
            break
        elif entry := _ENTRY.fullmatch(line):
            margin, name, value = entry.groups()
            names.append(name.strip("\"'"))
            is_never_empty |= is_closed(actions)
            lines[number] = f"{margin}- name: {name}\n{margin}  value: {value}"
        else:
            return False
    return is_never_empty and names == sorted(names)
