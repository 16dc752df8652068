"""What a Go template may print, one YAML value for each way through its `if`s and `range`s."""

import re
from collections.abc import Iterator
from itertools import chain, islice, product
from typing import Any, NamedTuple

from keelhook.objects.documents.reader import ReadError, Source, read_source
from keelhook.tools.migrate.classes.go import ACTION

_CONTROL = re.compile(r"\{\{-?\s*(?:(if|range|with|else|end)\b|/\*|\$\w+\s*:?=)")
_MASK = re.compile(r"\$\{keelhook(\d+)\}")
#: Past this, each branch is taken once, not in every combination with the others.
_MOST_COMBINATIONS = 64


class Printout(NamedTuple):
    #: With a ${VARIABLE} for each action that prints.
    value: Any
    #: Each such action, with the conditions under which it runs.
    actions: list[tuple[str, str]]

    def action_of(self, text: Any) -> tuple[str, str] | None:
        """The action that prints all of this value."""
        found = _MASK.fullmatch(text) if isinstance(text, str) else None
        return self.actions[int(found[1])] if found and int(found[1]) < len(self.actions) else None


class _Piece(NamedTuple):
    text: str
    #: The number of each block around it, with the branch that it is in.
    within: tuple[tuple[int, int], ...]


def printouts(template: str) -> Iterator[Printout]:
    """A `range` runs once or not at all. What is not YAML is passed over."""
    pieces, actions, sizes = _pieces(template)
    ways = [*islice(product(*map(range, sizes)), _MOST_COMBINATIONS + 1)]
    choices = [dict(enumerate(way)) for way in ways]
    if len(ways) > _MOST_COMBINATIONS:
        choices = [*map(dict, islice(dict.fromkeys(it.within for it in pieces), 1000))]
    texts = (
        "".join(it.text for it in pieces if all(way.get(n, 0) == side for n, side in it.within))
        for way in choices
    )
    for text in dict.fromkeys(texts):
        try:
            yield from (Printout(each.value, actions) for each in read_source(Source(text)))
        except ReadError:
            continue


def _pieces(template: str) -> tuple[list[_Piece], list[tuple[str, str]], list[int]]:
    """Also the actions that print, and how many branches each block has."""
    pieces: list[_Piece] = []
    actions: list[tuple[str, str]] = []
    sizes: list[int] = []
    #: The open blocks: number, branch, and the action that opened the branch.
    blocks: list[tuple[int, int, str]] = []
    previous = ""
    for text, action in zip(
        ACTION.split(template), chain(ACTION.findall(template), [""]), strict=True
    ):
        text = text.lstrip() if previous.endswith("-}}") else text
        text = text.rstrip() if action.startswith("{{-") else text
        previous, control = action, _CONTROL.match(action)
        if action and not control:
            # Such as `toYaml .a | nindent 2`, which stands for the value of the key before it.
            text += (
                " " * (text.endswith(":") and "indent" in action) + f"${{keelhook{len(actions)}}}"
            )
            actions.append((action, " ".join(opening for _, _, opening in blocks)))
        pieces.append(_Piece(text, tuple(each[:2] for each in blocks)))
        word = control and control[1]
        if word in ("if", "range", "with"):
            blocks.append((len(sizes), 0, action))
            sizes.append(2)
        elif word == "else" and blocks:
            number, side, _ = blocks[-1]
            blocks[-1] = number, side + 1, action
            sizes[number] += bool(re.search(r"else\s+(?:if|with)\b", action))
        elif word == "end" and blocks:
            blocks.pop()
    return pieces, actions, sizes
