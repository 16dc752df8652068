"""Converted text as one stream, or as a diff."""

import re
from bisect import bisect
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

from keelhook.objects.documents.events import looks_like_json
from keelhook.objects.documents.reader import Source, read_source

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_OPENING = re.compile(r"(?:\s++|#[^\r\n]*+)*+(%|---(?!\S)|)")
#: `helm template` says above each document which template printed it.
_HELM = re.compile(r"# Source: [^\r\n]+")
_WINDOWS = (8, 200)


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


def unified_diff(name: str, old: str, new: str) -> Iterator[str]:
    if old == new:
        return
    before, after = _LINE.findall(old), _LINE.findall(new)
    # Without the tab, patch takes a space for the end of the name.
    name += "\t" if " " in name else ""
    yield f"--- {name}\n+++ {name}\n"
    templates = [(n, found[0]) for n, line in enumerate(before) if (found := _HELM.match(line))]
    for group in _NearbyMatcher(before, after).get_grouped_opcodes():
        _, old_start, _, new_start, _ = group[0]
        _, _, old_end, _, new_end = group[-1]
        old_size, new_size = old_end - old_start, new_end - new_start
        first_change = next(start for tag, start, *_ in group if tag != "equal")
        above = bisect(templates, (first_change, ""))
        heading = f" {templates[above - 1][1]}" if above else ""
        yield f"@@ -{old_start + 1},{old_size} +{new_start + 1},{new_size} @@{heading}\n"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from _marked(" " if tag == "equal" else "-", before[old_start:old_end])
            yield from _marked("+", [] if tag == "equal" else after[new_start:new_end])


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
