"""Converted text as one stream, or as a diff."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise, takewhile
from typing import NamedTuple

from keelhook.objects.documents.events import looks_like_json
from keelhook.objects.documents.reader import Document, Source, read_source
from keelhook.tools.migrate.confidential_lines import confidential_lines

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_OPENING = re.compile(r"(?:\s++|#[^\r\n]*+)*+(%|---(?!\S)|)")
#: `helm template` says above each document which template printed it.
_HELM = re.compile(r"# Source: [^\r\n]+")
_WINDOWS = (8, 200)
_CONTEXT = 3


def in_stream(text: str, is_first: bool) -> str:
    """One file of several, such that all of them together are YAML."""
    text = text if text.endswith(("\n", "\r")) or not text else f"{text}\n"
    if looks_like_json(text):
        # JSON values may follow each other unseparated, and kubectl takes a leading { for JSON.
        starts = [0, *(document.start for document in read_source(Source(text))[1:])]
        if not re.search(r"^---", text, re.M):
            values = zip(starts, [*starts[1:], len(text)], strict=True)
            return "".join(f"---\n{text[start:end].rstrip()}\n" for start, end in values)
        return f"---\n{text}"
    opening = _OPENING.match(text)
    separator = {"%": "...\n", "---": "", "": "---\n"}[opening[1] if opening else ""]
    return text if is_first else separator + text


class Diff(NamedTuple):
    text: str
    #: The numbers of the lines that hold a secret and have to change, so that the diff has them.
    exposed: list[int]


def unified_diff(name: str, source: Source, documents: Sequence[Document], new: str) -> Diff:
    """No line of its context holds a Secret's value or a URL's password."""
    if source.text == new:
        return Diff("", [])
    before, after = _LINE.findall(source.text), _LINE.findall(new)
    hidden = confidential_lines(before, documents)
    if source.bom and source.encoding == "utf-8":
        before[0], after[0] = f"\ufeff{before[0]}", f"\ufeff{after[0]}"
    # Without the tab, patch takes a space for the end of the name.
    name += "\t" if " " in name else ""
    lines = [f"--- {name}\n+++ {name}\n"]
    templates = [(n, found[0]) for n, line in enumerate(before) if (found := _HELM.match(line))]
    opcodes = _NearbyMatcher(before, after).get_opcodes()
    edits = [_Edit(range(*it[1:3]), range(*it[3:])) for it in opcodes if it[0] != "equal"]
    for group in _grouped(edits, hidden):
        above = bisect(templates, (group[0].old.start, ""))
        heading = f" {templates[above - 1][1]}" if above else ""
        lines += _hunk(group, before, after, hidden, heading)
    return Diff("".join(lines), [n + 1 for each in edits for n in each.old if n in hidden])


class _Edit(NamedTuple):
    old: range
    new: range


def _grouped(edits: list[_Edit], hidden: set[int]) -> list[list[_Edit]]:
    groups = [edits[:1]]
    for previous, each in pairwise(edits):
        between = range(previous.old.stop, each.old.start)
        if len(between) > 2 * _CONTEXT or not hidden.isdisjoint(between):
            groups.append([])
        groups[-1].append(each)
    return groups


def _hunk(
    edits: list[_Edit], before: list[str], after: list[str], hidden: set[int], heading: str
) -> Iterator[str]:
    def reach(numbers: range) -> int:
        return len([*takewhile(lambda number: number not in hidden, numbers[:_CONTEXT])])

    first, last = edits[0], edits[-1]
    lead = reach(range(first.old.start - 1, -1, -1))
    trail = reach(range(last.old.stop, len(before)))
    is_cut = last.old.stop + trail < len(before)
    if is_cut:
        # With less context below than above, patch looks only at the end of the file.
        lead = min(lead, max(trail, 1))
    # With none below, so does git. It takes a line that is empty even of its end for context.
    blank = int(is_cut and not trail)
    sides = []
    for start, stop in ((first.old.start, last.old.stop), (first.new.start, last.new.stop)):
        size = lead + stop - start + trail + blank
        sides.append(f"{start - lead + bool(size)},{size}")
    yield f"@@ -{sides[0]} +{sides[1]} @@{heading}\n"
    done = first.old.start - lead
    for old, new in edits:
        yield from _marked(" ", before[done : old.start])
        yield from _marked("-", before[old.start : old.stop])
        yield from _marked("+", after[new.start : new.stop])
        done = old.stop
    yield from _marked(" ", before[done : done + trail])
    yield from _marked("", [""] * blank)


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n")


class _NearbyMatcher(SequenceMatcher[str]):
    """Looks only a few lines ahead. difflib takes quadratic time over many similar documents."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        before, after = self._before, self._after
        blocks = []
        old = new = 0
        while old < len(before) and new < len(after):
            size = 0
            while before[old + size : old + size + 1] == after[new + size : new + size + 1] != []:
                size += 1
            if size:
                blocks.append(Match(old, new, size))
            old, new = old + size, new + size
            for window in _WINDOWS:
                ahead = SequenceMatcher(None, before[old : old + window], after[new : new + window])
                if (first := ahead.get_matching_blocks()[0]).size:
                    break
            old, new = old + first.a, new + first.b
        return [*blocks, Match(len(before), len(after), 0)]
