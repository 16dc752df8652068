"""Takes a mapping's entries from the text of its annotation.

The parser and the rules for scalars are those of `objects/documents`. The parser's events are
consumed one at a time, so that a costly text can be left unfinished.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import yaml

from keelhook.objects.documents.events import yaml_events
from keelhook.objects.documents.scalars import needs_quotes
from keelhook.objects.documents.text import ReadError, Source
from keelhook.objects.fields import Field
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.placement.entries import Mapping, MappingEntry

_LONGEST_TEXT = 32 * 1024
_DEEPEST = 8
_TAG = "tag:yaml.org,2002:"
_NULL = f"{_TAG}null"
_NULLS = ("", "~", "null", "Null", "NULL")
_NOT_TEXT = {f"{_TAG}{name}" for name in ("bool", "int", "float")}
_COLLECTIONS = {yaml.MappingStartEvent: "a mapping", yaml.SequenceStartEvent: "a list"}


class _NotAList(Exception):
    """The text is not a list of entries."""


def parse_annotation(at: Field, text: str, most_events: int) -> Mapping:
    """Never raises, and reads no more than `most_events` of the parser's events."""
    if len(text) > _LONGEST_TEXT:
        problem = f"the text has {len(text)} characters, and the limit is {_LONGEST_TEXT}"
        return Mapping(at, problem=problem)
    return _parse(at, text, most_events)


# Every machine of a template is placed by the same text.
@lru_cache(maxsize=32)
def _parse(at: Field, text: str, most_events: int) -> Mapping:
    events = yaml_events(Source(text.removeprefix("\ufeff")), tag_directives=True)
    reader = _EntryReader(islice(events, most_events))
    try:
        reader.read_list()
    except StopIteration:
        return Mapping(at, tuple(reader.entries), cut_short=True)
    except _NotAList as error:
        return Mapping(at, problem=str(error))
    except ReadError as error:
        # The parser's own words are shorter than the reader's, and an example follows them.
        cause: Any = error.__context__
        if error.message.startswith("broken YAML") and getattr(cause, "problem_mark", None):
            line = cause.problem_mark.line + 1
            return Mapping(at, problem=f"line {line}: not YAML or JSON ({cause.problem})")
        if error.message.startswith("control character"):
            return Mapping(at, problem="the text holds a character that YAML forbids")
        return Mapping(at, problem=f"line {error.line}: {error.message}")
    return Mapping(at, tuple(reader.entries), unquoted=tuple(dict.fromkeys(reader.unquoted)))


class _EntryReader:
    """Raises StopIteration where the events run out before the text does."""

    def __init__(self, events: Iterator[Any]) -> None:
        self.entries: list[MappingEntry] = []
        self.unquoted: list[str] = []
        self._next = events.__next__

    def read_list(self) -> None:
        self._next()
        if type(self._next()) is yaml.StreamEndEvent:
            raise _NotAList("the text is empty")
        if type(root := self._next()) is not yaml.SequenceStartEvent:
            self._skip(root, 0)
            raise _at(root, f"{_describe(root)} is not a list")
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            found = self._members(event, ("failureDomain", "dataTemplate"), 1)
            reference = found.get("dataTemplate", {})
            domain = found.get("failureDomain", "")
            name, namespace = reference.get("name", ""), reference.get("namespace", "")
            self.entries.append(MappingEntry(domain, name, namespace))
        self._next()
        if type(event := self._next()) is not yaml.StreamEndEvent:
            raise _at(event, "not YAML or JSON (but found another document)")

    def _members(self, start: Any, wanted: tuple[str, str], depth: int) -> dict[str, Any]:
        if type(start) is not yaml.MappingStartEvent:
            self._skip(start, depth)
            raise _at(start, f"{_describe(start)} is not a mapping")
        found: dict[str, Any] = {}
        seen = set()
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = event.value if type(event) is yaml.ScalarEvent else self._text(event, depth + 1)
            # A forgotten dash would otherwise drop an entry in silence.
            if key in seen:
                raise _at(event, f"{quote(key)} appears twice in one entry")
            seen.add(key)
            value = self._next()
            if key not in wanted or _is_null(value):
                self._skip(value, depth + 1)
            elif key == "dataTemplate":
                found[key] = self._members(value, ("name", "namespace"), depth + 1)
            else:
                found[key] = self._text(value, depth + 1)
        return found

    def _text(self, event: Any, depth: int) -> str:
        if type(event) is not yaml.ScalarEvent:
            self._skip(event, depth)
            raise _at(event, f"{_describe(event)} is not a string")
        text: str = event.value
        ambiguous = event.implicit[0] and needs_quotes(text)
        if event.tag in _NOT_TEXT or (ambiguous and not _is_text_in_yaml_1_1(text)):
            raise _at(event, f"{quote(text)} must be in quotes")
        if ambiguous:
            self.unquoted.append(text)
        return text

    def _skip(self, event: Any, depth: int) -> None:
        """Passes over the value that starts with this event."""
        inside = 0
        while True:
            if (kind := type(event)) is yaml.AliasEvent:
                raise _at(event, "aliases are not supported")
            if kind is not yaml.ScalarEvent:
                inside += 1 if kind in _COLLECTIONS else -1
            if depth + inside > _DEEPEST:
                raise _at(event, "the text is nested too deeply")
            if not inside:
                return
            event = self._next()


def _is_text_in_yaml_1_1(plain: str) -> bool:
    """True for `y`, `08` or `1e3`, which kubectl does not take for text.

    Stored annotations place machines by such words, and Cluster API makes copies of those.
    """
    tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, plain, (True, False))  # type: ignore[no-untyped-call]
    return tag not in _NOT_TEXT


def _is_null(event: Any) -> bool:
    if type(event) is yaml.ScalarEvent and event.implicit[0]:
        return event.value in _NULLS
    return getattr(event, "tag", None) == _NULL


def _describe(event: Any) -> str:
    return _COLLECTIONS.get(type(event)) or quote(event.value)


def _at(event: Any, problem: str) -> _NotAList:
    return _NotAList(f"line {event.start_mark.line + 1}: {problem}")
