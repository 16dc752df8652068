"""Which fields a policy's expression reads, found in its text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from keelhook.tools.check.schema.cel.errors import CannotEvaluate
from keelhook.tools.check.schema.cel.source import code_of, substitute

#: Starts with the name of an input. None stands for each item of a list, or each key of a map.
ReadPath = tuple[str | None, ...]

INPUTS = ("object", "oldObject", "params", "request", "namespaceObject", "authorizer")

_LONGEST = 100_000
_NAME = re.compile(r"(\.\??\s*)?\b([A-Za-z_]\w*+)")
_STEP = re.compile(r'\s*\.\??\s*(\w++)(?!\s*\()|\s*\[\??\s*("++)\s*\]')
_PLAIN_STRING = re.compile(r"""(['"])([^'"\\]*)\1""")
_CALL = re.compile(r"\s*\.\s*\w+\s*\(")
_LOOP = re.compile(r"\s*\.\s*(?:all|exists|exists_one|map)\s*(\()\s*(\w+)\s*,(?!\s*\w+\s*,)")
_HAS = re.compile(r"\bhas\s*\(\s*$")
_KEY_IN = re.compile(r'(?:^|[(&|?:,])\s*("++)\s*in\s+$')
_OPERAND_ENDS = re.compile(r"\s*(?:$|[)&|?:,])")
_PLAIN_FIELD = re.compile(r"\s*[A-Za-z_]\w*(\.\w+)+\s*")
_VARIABLE = r"\bhas\s*\(\s*variables\.(\w+)\s*\)|(?<![.\w])variables\s*\.\s*(\w+)"
_DECLARATION = re.compile(
    r"\.\s*(?:(?:all|exists\w*|transform\w+)\s*\(\s*(?:(\w+)\s*,\s*)?"
    r"|(?:map|filter|bind|optMap|optFlatMap|sortBy)\s*\(\s*)(\w+)\s*,"
)
_NULL_TEST = re.compile(r"\s*[!=]=\s*null\b")


@dataclass(frozen=True, slots=True)
class Read:
    path: ReadPath
    #: Nothing below the field matters: it is tested for presence, or its items are other reads.
    shallow: bool
    #: The text that depends on the field.
    start: int
    end: int
    #: Where the input's name stands, if a field is selected from it.
    selects_at: int | None = None


def with_variables(source: str, variables: Mapping[str, str]) -> str:
    """Each `variables.x` replaced by its expression, so that it is evaluated only if it is used."""
    for name in _declarations(code_of(source)).values():
        if name in (*INPUTS, "variables"):
            raise CannotEvaluate(f'it gives the name "{name}" a second meaning')
    size = len(source)

    def expression_of(use: re.Match[str]) -> str:
        nonlocal size
        text = variables.get(use[1] or use[2], "")
        if (size := size + len(text)) > _LONGEST:
            raise CannotEvaluate(f"with its variables it is longer than {_LONGEST:,} characters")
        if text and use[1]:  # `has(variables.x)` is true, unless the variable fails.
            return f"(size([{text}\n]) == 1)"
        # Without brackets, a field that is selected from the variable extends the same read.
        return text.strip() if not text or _PLAIN_FIELD.fullmatch(text) else f"({text}\n)"

    return substitute(source, _VARIABLE, expression_of)


@lru_cache(maxsize=4096)
def reads_of(source: str) -> tuple[Read, ...]:
    return tuple(_reads(source, code_of(source)))


def _reads(source: str, code: str) -> Iterator[Read]:
    closing, declarations = _closing_brackets(code), _declarations(code)
    #: By a loop's variable: what it stands for, and where its loop ends. The innermost is last.
    loops: dict[str, list[tuple[ReadPath, int]]] = {}
    for name in _NAME.finditer(code):
        start, end = name.span(2)
        around = [path for path, until in loops.get(name[2], ()) if start < until]
        if name[1] or start in declarations or not (around or name[2] in INPUTS):
            continue
        path: ReadPath = around[-1] if around else (name[2],)
        while (step := _STEP.match(code, end)) and (key := step[1] or _text(source, step, 2)):
            path, end = (*path, key), step.end()
        selects_at = start if end > name.end() and not around else None
        before = max(0, start - 400)
        if path[0] == "authorizer":
            while call := _CALL.match(code, end):
                end = closing.get(call.end() - 1, len(code)) + 1
            yield Read(path, False, start, end)
        elif (has := _HAS.search(code, before, start)) and code[end:].lstrip().startswith(")"):
            yield Read(path, True, has.start(), code.index(")", end) + 1, selects_at)
        elif loop := _LOOP.match(code, end):
            until = closing.get(loop.start(1), len(code))
            loops.setdefault(loop[2], []).append(((*path, None), until))
            yield Read((*path, None), True, start, end, selects_at)
        elif (
            (test := _KEY_IN.search(code, before, start))
            and (key := _text(source, test, 1))
            and _OPERAND_ENDS.match(code, end)
        ):
            yield Read((*path, key), True, start, end, selects_at)
        else:
            yield Read(path, bool(_NULL_TEST.match(code, end)), start, end, selects_at)


def _declarations(code: str) -> dict[int, str]:
    """The names that macros introduce, by position."""
    macros = _DECLARATION.finditer(code)
    return {
        macro.start(group): macro[group] for macro in macros for group in (1, 2) if macro[group]
    }


def _text(source: str, found: re.Match[str], group: int) -> str:
    """The string that is blanked out at this group, or "" if it has escapes."""
    plain = _PLAIN_STRING.fullmatch(source, *found.span(group))
    return plain[2] if plain else ""


def _closing_brackets(code: str) -> dict[int, int]:
    opened, closing = [], {}
    for bracket in re.finditer(r"[()]", code):
        if bracket[0] == "(":
            opened.append(bracket.start())
        elif opened:
            closing[opened.pop()] = bracket.start()
    return closing
