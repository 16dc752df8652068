"""The text of a file, and places in it."""

from __future__ import annotations

import codecs
import json
import re
from array import array
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

# The kind may have an anchor or a tag, or be misspelt. A patch may name none.
_SECRET = re.compile(r"kind\W++(?:\w++\s++)?secret(?:list)?\b|stringData|secretGenerator", re.I)
LINE_END = re.compile(r"\r\n?|\n")


class ReadError(Exception):
    """The input cannot be read. Lines and columns count from 1."""

    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message, line, column)
        self.message = message
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.message}"


@dataclass(frozen=True)
class Source:
    """Decoded input. Every offset and YAML mark index counts characters of `text`."""

    #: Without the byte order mark; line ends are as they were.
    text: str
    encoding: str = "utf-8"
    bom: bytes = b""

    @classmethod
    def decode(cls, data: bytes) -> Source:
        """Raises ReadError for bytes that are not Unicode text."""
        codec: str = json.detect_encoding(data)
        try:
            text = data.decode(codec)
        except UnicodeDecodeError as error:
            name = error.encoding.upper()
            fault = "this text is not UTF-8" if name == "UTF-8" else f"this is not valid {name}"
            good = cls(error.object[: error.start].decode(error.encoding))
            raise good.error(f"{fault}; save the file as UTF-8", len(good.text)) from None
        # Python would write its own byte order, so `encode` has to be told the file's.
        bom = data[: len("".encode(codec))]
        if codec in ("utf-16", "utf-32"):
            codec += "-le" if bom.startswith(codecs.BOM_UTF16_LE) else "-be"
        return cls(text, codec.removesuffix("-sig"), bom)

    def encode(self, text: str) -> bytes:
        """Save other text the way this was saved. `encode(self.text)` gives the input back."""
        return self.bom + text.encode(self.encoding)

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def line_text(self, line: int, first: int = 1, last: int | None = None) -> str:
        """One line without its end, or just these columns of it."""
        starts = self._line_starts
        end = starts[line] if line < len(starts) else len(self.text)
        if last is not None:
            end = min(end, starts[line - 1] + last)
        return self.text[starts[line - 1] + first - 1 : end].rstrip("\r\n")

    def error(self, message: str, offset: int) -> ReadError:
        # Counted rather than looked up: a table of millions of lines would delay the refusal.
        text = self.text[:offset]
        ends = text.count("\n") + text.count("\r") - text.count("\r\n")
        return ReadError(message, ends + 1, len(text) - max(text.rfind("\n"), text.rfind("\r")))

    @cached_property
    def lines_with_secrets(self) -> frozenset[int]:
        """The lines that mark a Secret, also in text that cannot be parsed."""
        return frozenset(self.position(found.start())[0] for found in _SECRET.finditer(self.text))

    @cached_property
    def _line_starts(self) -> array[int]:
        starts = array("L", [0])
        starts.extend(map(re.Match.end, LINE_END.finditer(self.text)))
        return starts
