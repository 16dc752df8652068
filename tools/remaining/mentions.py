"""Finds each apiVersion that a file names, with its kind where that can be told."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from keelhook.conversion.provider_versions import is_version
from keelhook.objects.documents.text import LINE_END
from keelhook.objects.kinds import split_api_version
from keelhook.objects.paths import key_of

#: Before a colon, `cluster.x-k8s.io/v1beta1` is the key of a contract label.
_API_VERSION = re.compile(
    r"(?<![\w.-])([a-z0-9][a-z0-9.-]{0,252}+)/(v\d{1,9}(?:(?:alpha|beta)\d{1,9})?)\b(?![\"']?:)"
)
#: As YAML, JSON, HCL, Jsonnet and most programming languages spell a member.
_KIND = re.compile(r"""(?<![\w.])[Kk]ind\\?["']?\s{0,40}[:=]\s{0,40}\\?["']?([A-Z]\w*+(?![{$]))?""")
_MARGIN = re.compile(r"[ \t#>-]*+")
_DIRECTIVE = re.compile(r"\s*+(?:$|\{[{%#]|%\{|#|\$\{)")
_BRACE = re.compile(r"[{}]")
_TEMPLATED = re.compile(r"\{\{[^{}]*+\}\}|\$\{[^{}]*+\}")
_LINES_SEARCHED = 200
_CHARACTERS_SEARCHED = 400
#: These record how an exported object was once written.
_HISTORY = ("managedFields", "kubectl.kubernetes.io/last-applied-configuration")


class Mention(NamedTuple):
    group: str
    version: str
    #: Empty if it cannot be told.
    kind: str
    #: It is part of some text, which `convert` does not edit.
    is_in_text: bool = False

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}"


def in_value(value: Any) -> Iterator[Mention]:
    """In objects, references, Kustomize's targets and embedded text, at any depth."""
    if isinstance(value, str):
        yield from in_text(value)
    elif isinstance(value, list):
        for item in value:
            yield from in_value(item)
    elif isinstance(value, dict) and not _is_crd(value):
        group, version = split_api_version(key_of(value, "apiVersion"))
        if not group:
            group, version = key_of(value, "group"), key_of(value, "version")
        if group and is_version(version):
            kind = key_of(value, "kind")
            yield Mention(group, version, kind if kind.isalnum() else "")
        for key, child in value.items():
            if key not in _HISTORY and not (key == "apiVersion" and isinstance(child, str)):
                yield from in_value(child)


def in_text(text: str) -> Iterator[Mention]:
    """In a template, a script or any other text."""
    if "/v" not in text:
        return
    lines = LINE_END.split(text.replace("\\n", "\n"))  # A script may spell its line ends so.
    for index, line in enumerate(lines):
        for found in _API_VERSION.finditer(line) if "/v" in line else ():
            kind = _kind_in_line(line, found.start(), found.end())
            if kind is None and len(line) < _CHARACTERS_SEARCHED:
                kind = _kind_in_block(lines, index)
            yield Mention(found[1], found[2], kind or "", is_in_text=True)


def _is_crd(value: dict[str, Any]) -> bool:
    return value.get("kind") == "CustomResourceDefinition" and "spec" in value


def _kind_in_line(line: str, start: int, end: int) -> str | None:
    """Within the same pair of braces. None if there is no such member."""
    before = _TEMPLATED.sub("$", line[max(0, start - _CHARACTERS_SEARCHED) : start])
    after = _TEMPLATED.sub("$", line[end : end + _CHARACTERS_SEARCHED])
    around = _BRACE.split(after, 1)[0], _BRACE.split(before)[-1]
    return next((found[1] or "" for part in around if (found := _KIND.search(part))), None)


def _kind_in_block(lines: Sequence[str], index: int) -> str | None:
    """Among the members that are indented as this line is."""
    margin = _margin(lines[index])
    below = lines[index + 1 : index + _LINES_SEARCHED]
    above = [] if _opens_item(margin) else lines[max(0, index - _LINES_SEARCHED) : index][::-1]
    for neighbours in (below, above):
        for line in neighbours:
            own = _margin(line)
            is_level = len(own) == len(margin)
            if line.startswith("---") or (is_level and _opens_item(own) and neighbours is below):
                break
            if is_level and (found := _KIND.match(line, len(own) + line.startswith('"', len(own)))):
                return found[1] or ""
            is_outside = len(own) < len(margin) and not _DIRECTIVE.match(line)
            if is_outside or (is_level and _opens_item(own)):
                break
    return None


def _margin(line: str) -> str:
    return found[0] if (found := _MARGIN.match(line)) else ""


def _opens_item(margin: str) -> bool:
    return "-" in margin
