"""Where lines, entries and comments are in a text."""

import re
from collections.abc import Iterator

from keelhook.objects.documents.text import LINE_END, Source
from keelhook.tools.files.editing.syntax import Entry, Node

# A line of ${VARIABLES} stands between entries just as a comment does.
_REMARK = r"(?:#|\$\{)[^\r\n]*+"
_REMARKS = re.compile(rf"(?<![^\s,\[\]{{}}\"']){_REMARK}")
_FILLER = re.compile(rf"(?:\s++|{_REMARK})*+")
_PROPERTIES = re.compile(rf"(?:[&!][^\s,\[\]{{}}]*+(?:\s++|{_REMARK})*+)*+")


class Layout:
    def __init__(self, source: Source) -> None:
        self._source = source
        first = LINE_END.search(source.text)
        self.newline = first[0] if first else "\n"
        #: Ends with a line end, whether or not the file does.
        self.text = source.text + ("" if source.text.endswith(("\n", "\r")) else self.newline)

    def line_start(self, offset: int) -> int:
        start = offset - self._source.position(offset)[1] + 1
        return start + self.text.startswith("\ufeff", start)

    def column(self, offset: int) -> int:
        return offset - self.line_start(offset)

    def indentation(self, offset: int) -> str:
        start = end = self.line_start(offset)
        while self.text[end] in " \t":
            end += 1
        return self.text[start:end]

    def line_end(self, offset: int) -> int:
        """Just after the line on which something ends. A block scalar ends there already."""
        found = LINE_END.search(self.text, max(offset - 1, 0))
        return found.end() if found else len(self.text)

    def content_start(self, node: Node) -> int:
        """After the node's anchor and tag."""
        limit = node.end
        if node.is_block and node.entries:
            limit = (node.entries[0].key or node.entries[0].node).start
        return self._skip(_PROPERTIES, node.start, limit)

    def measure(self, node: Node, header: int | None) -> None:
        """Place the entries of a block collection and of those in it.

        `header` is where the key or dash that it belongs to starts.
        """
        cursor = self.content_start(node)
        for index, entry in enumerate(node.entries or ()):
            entry.start = self._skip(_FILLER, cursor, (entry.key or entry.node).start)
            entry.lead = cursor if index else self._first_lead(entry, header)
            entry.end = cursor = self.line_end(entry.node.end)
            if entry.node.is_block:
                self.measure(entry.node, entry.start)

    def is_compact(self, entry: Entry) -> bool:
        """Whether it shares a line with what comes before, as in `- name: a`."""
        return bool(self.text[self.line_start(entry.start) : entry.start].strip())

    def remarks(self, start: int, end: int, *nodes: Node | None) -> Iterator[re.Match[str]]:
        """The comments in a stretch that holds these nodes."""
        for scalar in (scalar for node in nodes if node for scalar in node.scalars()):
            content = self.content_start(scalar)
            if scalar.style in ("|", ">"):
                content = self.line_end(content + 1)
            yield from _REMARKS.finditer(self.text, start, content)
            start = scalar.end
        yield from _REMARKS.finditer(self.text, start, end)

    def _first_lead(self, entry: Entry, header: int | None) -> int:
        if self.is_compact(entry):
            return entry.start
        lead = self.line_start(entry.start)
        while header is not None and header < (above := self.line_start(lead - 1)) < lead:
            if not _FILLER.fullmatch(self.text, above, lead):
                break
            lead = above
        return lead

    def _skip(self, pattern: re.Pattern[str], start: int, limit: int) -> int:
        found = pattern.match(self.text, start, limit)
        return found.end() if found else start


def shift(lines: str, old: int, new: int) -> str:
    """Lines that were indented by `old`, indented by `new`."""
    if old == new:
        return lines
    return re.sub(rf"(?<![^\r\n]) {{{old}}}(?=[^\r\n])", " " * new, lines)


def outdent(lines: str, column: int) -> str:
    """With no comment right of `column`, where a block scalar above would take it for text."""
    return re.sub(rf"(?<![^\r\n]) {{{column},}}(?=#)", " " * column, lines)
