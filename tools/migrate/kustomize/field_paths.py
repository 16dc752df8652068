"""The dotted paths of replacements, such as `spec.files.[path=/etc/hosts].content`."""

import re
from typing import Any

from keelhook.conversion import Table
from keelhook.objects.documents.reader import ReadError, Source, read_source
from keelhook.objects.paths import ABSENT, Json, Names, Path, key_of, read, value_at
from keelhook.tools.migrate.kustomize.objects import UNKNOWN, DoesNotApply, as_json
from keelhook.tools.migrate.kustomize.patterns import occurs_in

_STEP = re.compile(r"\[[^\]]*\](?=\.|$)|(?:\\\.|[^.])+")
_ITEM = re.compile(r"\*|[0-9]{1,9}|\[([^=]*)=(.*)\]")


def split(text: str) -> Names:
    steps = (step.replace("\\.", ".") for step in _STEP.findall(text))
    return tuple(step if "=" in step or "." not in step else step.strip("[]") for step in steps)


def join(steps: Names) -> str:
    return ".".join(f"[{each}]" if "." in each and each[0] != "[" else each for each in steps)


def as_path(steps: Names) -> Path:
    """Every item of a list is 0."""
    return tuple(0 if _ITEM.fullmatch(step) else step for step in steps)


def with_items(path: Path, like: Names) -> Names:
    items = filter(_ITEM.fullmatch, like)
    return tuple(next(items, "0") if isinstance(part, int) else part for part in path)


def renamed(steps: Names, table: Table, api_version: str) -> Names:
    return with_items(table.rename_path(as_path(steps), api_version), like=steps)


def reshaped(steps: Names, node: Any, *, is_target: bool) -> Names:
    """The steps as they must be where `node` has a list in place of a map, or the reverse."""
    if not steps:
        return steps
    step, rest = steps[0], steps[1:]
    item = _ITEM.fullmatch(step)
    if isinstance(node, list) and not item:
        names = [key_of(each, "name") for each in node]
        has_value = step in names and "value" in node[names.index(step)]
        # A target takes the name for a regular expression that may match any part.
        is_ambiguous = is_target and sum(step in name for name in names) > 1
        return (
            f"[name=^{step}$]" if is_ambiguous else f"[name={step}]",
            *["value"] * has_value,
            *rest,
        )
    if isinstance(node, dict) and item and item[1] == "name":
        return (item[2].strip("^$"), *rest[rest[:1] == ("value",) :])
    children = _children(node, step, is_target=is_target)
    return (step, *reshaped(rest, node[children[0]] if children else None, is_target=is_target))


def read_source_value(obj: Json, steps: Names, options: Any) -> Any:
    """Raises DoesNotApply."""
    node: Any = obj
    for step in steps:
        if not (children := _children(node, step, is_target=False)):
            raise DoesNotApply
        node = node[children[0]]
    if (delimiter := read(options, ("delimiter",))) and node != UNKNOWN:
        node = value_at(_text(node).split(str(delimiter)), (_index(options),))
    if node is ABSENT or node is None:
        raise DoesNotApply
    return node


def write(node: Any, steps: Names, value: Any, options: Any) -> Any:
    """A copy with the value in every field that the steps lead to. Raises DoesNotApply."""
    creates = read(options, ("create",)) is True
    if node is ABSENT and not creates:
        raise DoesNotApply
    if not steps:
        return _replaced(node, value, options)
    step, item = steps[0], _ITEM.fullmatch(steps[0])
    if node is ABSENT or node is None:
        node = [] if item else {}
    if isinstance(node, str):
        # The rest of the path leads into YAML or JSON within this string.
        return UNKNOWN
    if isinstance(node, dict) and not step.startswith("["):
        return node | {step: write(node.get(step, ABSENT), steps[1:], value, options)}
    if not (isinstance(node, list) and item):
        raise DoesNotApply
    if chosen := set(_children(node, step, is_target=True)):
        return [
            write(child, steps[1:], value, options) if index in chosen else child
            for index, child in enumerate(node)
        ]
    if not creates or not (item[1] or step == str(len(node))):
        raise DoesNotApply
    return [*node, write({item[1]: item[2]} if item[1] else ABSENT, steps[1:], value, options)]


def _children(node: Any, step: str, *, is_target: bool) -> list[Any]:
    if isinstance(node, dict):
        return [step] if step in node else []
    if not (isinstance(node, list) and (item := _ITEM.fullmatch(step))):
        return []
    if item[1] is None:
        return [index for index in range(len(node)) if step in ("*", str(index))]
    keys = (read(child, (item[1],)) if item[1] else child for child in node)
    return [
        index
        for index, key in enumerate(keys)
        if key is not None
        and (_text(key) == item[2] or (is_target and occurs_in(item[2], _text(key))))
    ]


def _replaced(old: Any, value: Any, options: Any) -> Any:
    if isinstance(value, dict | list) or isinstance(old, dict | list) or value == UNKNOWN:
        return value
    text = _text(value)
    if delimiter := read(options, ("delimiter",)):
        parts, index = ("" if old is ABSENT else _text(old)).split(str(delimiter)), _index(options)
        parts[max(index, 0) : max(index + 1, 0)] = [text]
        text = str(delimiter).join(parts)
    # A field keeps its type, and a new one has the type that its text suggests.
    return text if isinstance(old, str) else _as_written_plainly(text)


def _as_written_plainly(text: str) -> Any:
    try:
        values = [document.value for document in read_source(Source(text))]
    except ReadError:
        return text
    return values[0] if values and isinstance(values[0], int | float) else text


def _text(value: Any) -> str:
    return value if isinstance(value, str) else as_json(value)


def _index(options: Any) -> int:
    index = read(options, ("index",))
    return index if isinstance(index, int) else 0
