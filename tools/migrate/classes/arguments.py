"""Operations on one entry of `extraArgs` or `kubeletExtraArgs`: a map that became a list.

The cluster holds the list sorted by name, and replaces machines if the order changes. A patch may
only prepend, append or write the whole list, so which of them is right depends on what is there.
"""

import json
import re
from textwrap import indent
from typing import Any

from keelhook.objects.fields import Field
from keelhook.objects.paths import ABSENT, Json, Path, value_at
from keelhook.objects.variables import holds_variable
from keelhook.tools.migrate.classes import go
from keelhook.tools.migrate.classes.by_hand import ByHand, condition_of
from keelhook.tools.migrate.classes.history import ALWAYS, Case, History, Printed, Unread
from keelhook.tools.migrate.classes.values import Assignment, literal, printed
from keelhook.webhooks.model.wording import quote

_PLAIN_NAME = re.compile(r"[a-z]+-[-a-z0-9]+|v")
_ITEM_TEMPLATE = re.compile(r"""name: *(["']?)([\w.-]+)\1 *\nvalue: *(\S.*)""")


def entry_value(operation: Json) -> Any:
    """What the operation sets the entry to. ABSENT if it removes it."""
    name, text = (value_at(operation, ("valueFrom", key)) for key in ("variable", "template"))
    if isinstance(name, str):
        return Printed(f"{{{{ quote {go.variable(name)} }}}}")
    return Printed(text) if isinstance(text, str) else operation.get("value", ABSENT)


def set_entry(history: History, enabled_if: str, path: Path, value: Any) -> tuple[Assignment, bool]:
    """What keeps the list sorted, and whether that repeats entries which are written elsewhere."""
    at, name = path[:-1], str(path[-1])
    names = history.names(at, enabled_if)
    if names is None or any(map(holds_variable, (name, *names))):
        raise ByHand(
            f"the place of {quote(name)} in {Field.of(at)} depends on names that a variable gives; "
            "set all of that map in one operation"
        )
    if value is not ABSENT and names and not names[0] <= name <= names[-1]:
        place = (*at, "-" if name > names[-1] else 0)
        if isinstance(value, Printed):
            return printed(place, _item(name, value) + "\n"), False
        return literal(place, {"name": name, "value": value}), False
    entries = {each: history.values((*at, each), enabled_if) for each in names if each != name}
    repeats_others = bool(entries)
    if value is not ABSENT:
        entries[name] = [Case(ALWAYS, value)]
    return _whole_list(at, dict(sorted(entries.items())), name), repeats_others


def as_map_entry(path: Path, operation: Json) -> Assignment:
    """Going down: an item that is added to the list, as a key of the map."""
    name, value = (value_at(operation, ("value", key)) for key in ("name", "value"))
    if isinstance(name, str) and value is not ABSENT:
        return literal((*path, name), value)
    text = value_at(operation, ("valueFrom", "template"))
    if isinstance(text, str) and (found := _ITEM_TEMPLATE.fullmatch(text.strip())):
        return printed((*path, found[2]), found[3])
    raise ByHand(
        "the name of this argument must be in the path; "
        "write the item as two lines, a plain `name:` and then `value:`"
    )


def _whole_list(at: Path, entries: dict[str, list[Case]], own_name: str) -> Assignment:
    if not entries:
        return literal(at, ABSENT)
    if all(any(case.value is ABSENT for case in cases) for cases in entries.values()):
        raise ByHand(
            f"it leaves {Field.of(at)} empty for some Clusters, which is refused; "
            "set all of that map in one operation"
        )
    # Outside a template, a copied ${VARIABLE} would lose the quotes that make it a string.
    if all(
        len(cases) == 1
        and not isinstance(cases[0].value, Printed | Unread)
        and (name == own_name or not holds_variable(cases[0].value))
        for name, cases in entries.items()
    ):
        items = [{"name": name, "value": cases[0].value} for name, cases in entries.items()]
        return literal(at, items)
    lines = (line for name, cases in entries.items() for line in _branches(name, cases))
    return printed(at, "\n".join(lines) + "\n")


def _branches(name: str, cases: list[Case]) -> list[str]:
    lines: list[str] = []
    for enabled_if, value in cases:
        if enabled_if != ALWAYS:
            lines.append(f"{{{{- {'else if' if lines else 'if'} {condition_of(enabled_if)} }}}}")
        elif lines and value is not ABSENT:
            lines.append("{{- else }}")
        if value is not ABSENT:
            lines.append("- " + indent(_item(name, value), "  ").lstrip())
    return [*lines, "{{- end }}"] if len(cases) > 1 else lines


def _item(name: str, value: Any) -> str:
    if isinstance(value, Unread) or (holds_variable(value) and re.search(r'["\\]', value)):
        raise ByHand(
            f"it must write the whole list, and cannot copy the value of {quote(name)}; "
            "set that argument in an operation of its own, or give it a plain value"
        )
    spelled = name if _PLAIN_NAME.fullmatch(name) else json.dumps(name)
    if not isinstance(value, Printed):
        value = Printed(go.verbatim(json.dumps(value, ensure_ascii=False)))
    return f"name: {go.verbatim(spelled)}\n{go.as_field('value', value.template)}"
