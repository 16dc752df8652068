"""Fills ${VARIABLES} as clusterctl does, and keeps every place as it is in the file."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from keelhook.objects.documents.reader import FILE_LIMITS
from keelhook.objects.documents.text import ReadError, Source
from keelhook.objects.variables import VARIABLE
from keelhook.tools.files.variable_syntax import first_unparsable

_REFERENCE = re.compile(rf"\$\$|{VARIABLE.pattern}")
_PARTS = re.compile(r"\$\{(#?) *(\w+) *(.*)\}")
_DEFAULT = re.compile(r"(?:=|:[-=?+])(.*)")
_SHELL_DEFAULT = re.compile(r"\$\{(\w{1,100})-")
_EMPTY_DEFAULT = re.compile(r"\$\{\w+(?:=|:[-=?+])\}")
_SLICE = re.compile(r":([0-9]{1,9})(?::([0-9]{1,9}))?")
_TRIM = re.compile(r"(##?|%%?)(.+)")
_REPLACE = re.compile(r"/([/#%]?)([^/]+)/?(.*)")
_CASES: dict[str, Callable[[str], str]] = {
    "": str,
    "^^": str.upper,
    ",,": str.lower,
    "^": lambda value: value[:1].upper() + value[1:],
    ",": lambda value: value[:1].lower() + value[1:],
}


@dataclass(frozen=True)
class FilledSource(Source):
    """Lines and excerpts are the original's, so no output shows a secret's line once filled."""

    original: Source = field(default_factory=lambda: Source(""))
    #: Where each stretch starts here and in the original, and whether it was copied from there.
    stretches: tuple[tuple[int, int, bool], ...] = ()
    #: Variables with neither a value nor a default, left in place, and their first offsets.
    #: As in clusterctl, an empty default is none.
    unset: Mapping[str, int] = field(default_factory=dict)

    def unparsable_variable(self) -> ReadError | None:
        """Why clusterctl would refuse the whole template, whatever is set."""
        text = self.original.text
        offset = first_unparsable(text)
        if offset is None:
            return None
        fix = 'correct it, or write "$${" for text that is no variable of clusterctl\'s'
        if shell_default := _SHELL_DEFAULT.match(text, offset):
            fix = f'write a default as "${{{shell_default[1]}:-...}}"'
        return self.original.error(f"clusterctl cannot parse this variable; {fix}", offset)

    def position(self, offset: int) -> tuple[int, int]:
        return self.original.position(self._original_offset(offset))

    def line_text(self, line: int, first: int = 1, last: int | None = None) -> str:
        return self.original.line_text(line, first, last)

    def error(self, message: str, offset: int) -> ReadError:
        return self.original.error(message, self._original_offset(offset))

    def _original_offset(self, offset: int) -> int:
        index = bisect_right(self.stretches, offset, key=lambda stretch: stretch[0]) - 1
        start, original_start, copied = self.stretches[index]
        return original_start + (offset - start if copied else 0)


def fill(source: Source, environment: Mapping[str, str]) -> FilledSource:
    pieces: list[str] = []
    stretches = [(0, 0, True)]
    unset: dict[str, int] = {}
    # clusterctl asks only a variable's first mention whether it has a default.
    first_mentions: dict[str, str] = {}
    length = done = 0
    for found in _REFERENCE.finditer(source.text):
        if first_unparsable(found[0]) is not None:
            continue  # Setting the variable would not mend it.
        if parts := _PARTS.fullmatch(found[0]):
            name = parts[2]
            first_mention = first_mentions.setdefault(name, found[0])
            if name not in environment and _EMPTY_DEFAULT.fullmatch(first_mention):
                unset.setdefault(name, found.start())
                continue
        try:
            value = _expand(found[0], environment)
        except KeyError as missing:
            unset.setdefault(missing.args[0], found.start())
            continue
        length += found.start() - done
        stretches += [(length, found.start(), False), (length + len(value), found.end(), True)]
        pieces += [source.text[done : found.start()], value]
        length, done = length + len(value), found.end()
        FILE_LIMITS.check_size(length)
    text = "".join([*pieces, source.text[done:]])
    return FilledSource(text, original=source, stretches=tuple(stretches), unset=unset)


def _expand(reference: str, environment: Mapping[str, str]) -> str:
    """Raises KeyError for a variable that is not set. An unknown form stays as it is."""
    parts = _PARTS.fullmatch(reference)
    if parts is None:
        return "$"
    wants_length, name, operation = parts.groups()

    def nested(text: str) -> str:
        return _REFERENCE.sub(lambda found: _expand(found[0], environment), text)

    if default := _DEFAULT.fullmatch(operation):
        return environment.get(name) or nested(default[1])
    value = environment[name]
    changed = str(len(value)) if wants_length else _change(value, nested(operation))
    return reference if changed is None else changed


def _change(value: str, operation: str) -> str | None:
    if operation in _CASES:
        return _CASES[operation](value)
    if found := _SLICE.fullmatch(operation):
        return value[int(found[1]) :][: int(found[2] or len(value))]
    if found := _TRIM.fullmatch(operation):
        return _trim(value, found[1], found[2])
    if found := _REPLACE.fullmatch(operation):
        where, old, new = found.groups()
        if where == "#":
            return new + value.removeprefix(old) if value.startswith(old) else value
        if where == "%":
            return value.removesuffix(old) + new if value.endswith(old) else value
        return value.replace(old, new, -1 if where else 1)
    return None


def _trim(value: str, operator: str, pattern: str) -> str:
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        head, tail = value[:cut], value[cut:]
        removed, kept = (head, tail) if operator[0] == "#" else (tail, head)
        if fnmatchcase(removed, pattern):
            return kept
    return value
