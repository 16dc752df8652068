"""The lines of a file that a diff must not show as context."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

from keelhook.objects.confidential import confidential_paths, without_passwords
from keelhook.objects.documents.document import Document
from keelhook.objects.paths import Path, value_at, walk

#: A shorter value, such as `true`, is on many lines that have nothing to do with it.
_SHORTEST_ALIASED = 6


def confidential_lines(lines: Sequence[str], documents: Sequence[Document]) -> set[int]:
    """Their indexes. `lines` make up the text that the documents were read from."""
    found = {index for index, line in enumerate(lines) if without_passwords(line) != line}
    starts = [0, *accumulate(map(len, lines))]
    for document in documents:
        paths = set(confidential_paths(document.value))
        paths.update(at for at, it in walk(document.value) if _holds_password(it))
        for start, end in _stretches(document, paths):
            last = bisect(starts, end) - 1
            # What follows may start on a line of its own, after its indentation and its dash.
            is_own_line = not document.source.text[starts[last] : end].strip(" -")
            found.update(range(bisect(starts, start) - 1, last + (not is_own_line)))
    return found


def _holds_password(value: Any) -> bool:
    """Quotes and folding may hide a URL from a look at single lines."""
    return isinstance(value, str) and "\n" not in value and without_passwords(value) != value


def _stretches(document: Document, paths: set[Path]) -> Iterator[tuple[int, int]]:
    """From each of these fields to the next field, and so with the comments below it."""
    values = {
        text
        for at in paths
        for _, text in walk(value_at(document.value, at))
        if isinstance(text, str) and len(text) >= _SHORTEST_ALIASED
    }

    def within(value: Any, spot: Any, at: Path, is_hidden: bool) -> Iterator[tuple[int, bool]]:
        # An anchor elsewhere may be where the value is written.
        is_hidden = is_hidden or at in paths or (isinstance(value, str) and value in values)
        yield (spot if isinstance(spot, int) else spot[0]), is_hidden
        if isinstance(value, dict | list):
            keys = value if isinstance(value, dict) else range(len(value))
            for key, inner in zip(keys, spot[1:], strict=True):
                yield from within(value[key], inner, (*at, key), is_hidden)

    fields = sorted(within(document.value, document.spot, (), False)) if paths else []
    for (start, is_hidden), (end, _) in pairwise([*fields, (document.end, False)]):
        if is_hidden:
            yield start, end
