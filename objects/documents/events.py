"""YAML and JSON text as one stream of parser events.

Nothing here recurses, so the consumer can stop at any depth. libyaml's own composer recurses
in C, and a deep enough document would crash the process.
"""

import json
import re
from collections.abc import Iterator

import msgspec
import yaml

from keelhook.objects.documents.text import ReadError, Source
from keelhook.objects.documents.variables import show_variables

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# libyaml takes quadratic time over these, and no manifest has one.
_TAG_DIRECTIVE = re.compile(r"%TAG[ \t](?<![^\r\n\x85\u2028\u2029].{5})")

#: A mark is in place just after a ---, or with nothing but comments before the next one.
_INNER_BOM = re.compile(
    r"(?<![^\r\n])---[^\r\n]*+(?:\s++|#[^\r\n]*+)*+\ufeff"
    r"|(?<=\n)\ufeff(?:[\s\ufeff]++|#[^\r\n]*+)*+(?=---|\Z)"
    r"|(?<=[\r\n])(?P<stray>\ufeff)"
)

_JSON_TOKEN = re.compile(r'[\s,:]*+([\[\]{}]|"(?:[^"\\]++|\\.)*+"|[-+.\w]++|\Z)', re.A)
_JSON_SPACE = re.compile(r"[ \t\r\n]*+")

HELM = "{{ }} is a template, not YAML; check the output of `helm template`, or put it in quotes"
#: What a broken line may show, with the fault at the group, and the message for it.
_CAUSES = (
    (r"^[ -]*+(\t)", "a tab is used for indentation; YAML allows only spaces"),
    (r"(?:^ *+|[:-] ++)(\{\{)", HELM),
    (r"(?:^ *+|[:-])(\xa0)", "a no-break space stands where YAML needs a plain space"),
    (r"^ *+(```)", "a Markdown code fence is not YAML; remove this line"),
    (r"^ *+(//|/\*)", "neither JSON nor YAML has such comments; remove it"),
)


class NotJson(Exception):
    """The text only began like JSON. It may still be YAML."""


class BrokenYaml(ReadError):
    """A fault of syntax, which a ${VARIABLE} may have caused."""


def looks_like_json(text: str) -> bool:
    return re.match(r"[ \t\r\n]*+[\[{]", text) is not None


def json_events(source: Source) -> Iterator[yaml.Event]:
    """One or more JSON values. YAML parsers refuse some JSON, such as an escaped emoji."""
    text = source.text
    depth = start = end = 0
    while (token := _JSON_TOKEN.match(text, end)) and token[1]:
        if depth == 0:
            if token[1] not in ("[", "{"):
                raise NotJson
            start = end
            yield yaml.DocumentStartEvent(_mark(token.start(1)), _mark(token.start(1)))
        end = token.end()
        depth += (token[1] in ("[", "{")) - (token[1] in ("]", "}"))
        yield _json_event(token[1], token.start(1))
        if depth == 0:
            try:
                msgspec.json.decode(_without_escaped_code_points(text[start:end]), type=msgspec.Raw)
            except (msgspec.DecodeError, UnicodeError):
                raise NotJson from None
            yield yaml.DocumentEndEvent(_mark(end), _mark(end))
    if depth or not _JSON_SPACE.fullmatch(text, end):
        raise NotJson


def _without_escaped_code_points(text: str) -> str:
    # msgspec refuses half a surrogate pair, which kubectl accepts. The escapes were read already.
    return text.replace("\\u", "\\n")


def _json_event(token: str, offset: int) -> yaml.Event:
    start, end = _mark(offset), _mark(offset + len(token))
    match token[0]:
        case "{":
            return yaml.MappingStartEvent(None, None, True, start, end, flow_style=True)
        case "[":
            return yaml.SequenceStartEvent(None, None, True, start, end, flow_style=True)
        case "}":
            return yaml.MappingEndEvent(start, end)
        case "]":
            return yaml.SequenceEndEvent(start, end)
        case '"':
            value = _unescape(token) if "\\" in token else token[1:-1]
            return yaml.ScalarEvent(None, None, (False, True), value, start, end, style='"')
    return yaml.ScalarEvent(None, None, (True, False), token, start, end)


def _unescape(token: str) -> str:
    try:
        value: str = json.loads(token)
    except ValueError:
        raise NotJson from None
    return value if value.isascii() else _SURROGATE.sub("\ufffd", value)


def _mark(offset: int) -> yaml.Mark:
    return yaml.Mark("", offset, 0, 0, None, 0)


def yaml_events(
    source: Source, hidden: str | None = None, *, tag_directives: bool = False
) -> Iterator[yaml.Event]:
    """The events of the source, or of `hidden`: its text with the variables hidden.

    Allow `tag_directives` only in a text that is known to be short.
    """
    text = source.text if hidden is None else hidden
    if found := _CONTROL.search(text):
        message = f"control character U+{ord(found[0]):04X}; this is not text, or not UTF-8"
        raise source.error(message, found.start())
    if not text.isascii():
        text = _without_inner_boms(text, source)
    if not tag_directives and (found := _TAG_DIRECTIVE.search(text)):
        raise source.error("%TAG directives are not supported; remove this line", found.start())
    events = iter(_Parser(text).get_event, None)
    try:
        yield from events if hidden is None else _with_variables_shown(events)
    except yaml.MarkedYAMLError as error:
        raise _explain(error, source) from None
    except UnicodeError:
        raise ReadError("a tag holds a %-escape that is not UTF-8; remove the tag") from None


def _without_inner_boms(text: str, source: Source) -> str:
    """Files joined by `cat` keep their marks. Each becomes white space, so no offset moves."""
    for found in _INNER_BOM.finditer(text):
        if found["stray"]:
            # kubectl takes it for a part of the key, which then belongs to another block.
            message = "an invisible byte order mark (U+FEFF) starts this line; delete it"
            raise source.error(message, found.start("stray"))
    if text.startswith("\ufeff"):
        text = f"\n{text[1:]}"
    return text.replace("\r\n\ufeff", " \r\n").replace("\n\ufeff", " \n")


def _with_variables_shown(events: Iterator[yaml.Event]) -> Iterator[yaml.Event]:
    for event in events:
        if isinstance(event, yaml.ScalarEvent) and not event.value.isascii():
            event.value = show_variables(event.value)
        yield event


def _explain(error: yaml.MarkedYAMLError, source: Source) -> BrokenYaml:
    """Name the likely cause: the parser's own words describe only its symptom."""
    offsets = [mark.index for mark in (error.problem_mark, error.context_mark) if mark] or [0]
    problem, context = error.problem or "", error.context or ""
    if "simple key" in context or "end of stream" in problem or "document indicator" in problem:
        offsets.reverse()  # The parser notices these only after the line at fault.
    offset = offsets[0]
    if cause := _known_cause(source.text, offset):
        message, offset = cause
    elif "mapping values" in problem:
        message = 'broken YAML: unexpected ":"; check the indentation, or put the value in quotes'
    else:
        message = f"broken YAML: {problem} {context}".strip()
        if len(offsets) > 1 and context.startswith("while parsing"):
            message += f" that starts on line {source.error('', offsets[1]).line}"
    place = source.error(message, offset)
    return BrokenYaml(message, place.line, place.column)


def _known_cause(text: str, offset: int) -> tuple[str, int] | None:
    """Looks at the offset's line, then at the one above and the first: the parser may run on."""
    start = text.rfind("\n", 0, offset) + 1
    above = text.rfind("\n", 0, max(start - 1, 0)) + 1
    for line_start, causes in ((start, _CAUSES), (above, _CAUSES[2:]), (0, _CAUSES[3:])):
        line = text[line_start : line_start + 1000].partition("\n")[0]
        for pattern, message in causes:
            if found := re.search(pattern, line):
                return message, line_start + found.start(1)
    return None
