"""Decodes JSON of any depth that the API server stores, which is far more than Python can follow.

Whatever lies more than DECODED_DEPTH levels down stays text, as a `msgspec.Raw`. No step or rule
looks that far, and msgspec writes it back byte for byte.
"""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec

DECODED_DEPTH = 128
#: The API server's 10,000, and room for managedFields and a review around the object.
_DEEPEST = 10_100

_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])', re.DOTALL)
_OPENING, _CLOSING = 1, 2
_CONTAINERS = (dict, list)
_decode = msgspec.json.Decoder().decode


def decode(text: bytes) -> Any:
    """Raises `msgspec.DecodeError` or `UnicodeDecodeError`, but never RecursionError."""
    try:
        value = _decode(text)
    except RecursionError:
        return _decode_upper_levels(text)
    if most_levels(text) > DECODED_DEPTH and is_deeper(value, DECODED_DEPTH):
        return _decode_upper_levels(text)
    return value


def most_levels(text: bytes) -> int:
    """A bound on the text's depth that costs next to nothing."""
    return count(text, b"{") + count(text, b"[")


def count(text: bytes, byte: bytes) -> int:
    """For a rare byte this is quicker than `bytes.count`, which does not skip ahead by memchr."""
    return len(text) - len(text.replace(byte, b""))


def levels(value: Any) -> Iterator[list[Any]]:
    """The mappings and lists of a decoded value, one depth at a time."""
    level = [value] if type(value) in _CONTAINERS else []
    while level:
        yield level
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in _CONTAINERS
        ]


def is_deeper(value: Any, depth: int) -> bool:
    return any(islice(levels(value), depth, None))


def _decode_upper_levels(text: bytes) -> Any:
    """Swaps each deep part for a string that the text cannot have guessed, then swaps it back."""
    mark = os.urandom(16).hex()
    deep_parts: dict[str, msgspec.Raw] = {}
    upper = bytearray()
    copied = 0
    for start, end in _deep_spans(text):
        name = f"{mark}{len(deep_parts)}"
        deep_parts[name] = msgspec.Raw(text[start:end])
        upper += text[copied:start] + f'"{name}"'.encode()
        copied = end
    value = _decode(upper + text[copied:])
    for parent in next(islice(levels(value), DECODED_DEPTH - 1, None), ()):
        for key, child in parent.items() if type(parent) is dict else enumerate(parent):
            if type(child) is str and child in deep_parts:
                parent[key] = deep_parts[child]
    return value


def _deep_spans(text: bytes) -> Iterator[tuple[int, int]]:
    depth = start = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token.lastindex == _OPENING:
            if depth == DECODED_DEPTH:
                start = token.start()
            depth += 1
            if depth > _DEEPEST:
                raise msgspec.DecodeError("JSON is nested deeper than any API server allows")
        elif token.lastindex == _CLOSING:
            depth -= 1
            if depth == DECODED_DEPTH:
                yield start, token.end()
    if depth:
        raise msgspec.DecodeError("JSON is malformed: its brackets do not match")
