"""Reads YAML and JSON as kubectl does, from people's files and from anybody's requests."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import yaml

from keelhook.objects.documents.builder import MIB, Builder, Limits
from keelhook.objects.documents.document import Document
from keelhook.objects.documents.events import (
    BrokenYaml,
    NotJson,
    json_events,
    looks_like_json,
    yaml_events,
)
from keelhook.objects.documents.text import ReadError, Source
from keelhook.objects.documents.variables import HIDDEN_LINE, hide_variables

__all__ = [
    "FILE_LIMITS",
    "REQUEST_LIMITS",
    "Document",
    "Limits",
    "ReadError",
    "Source",
    "parse",
    "read_documents",
    "read_manifests",
    "read_source",
]

T = TypeVar("T")

#: Small enough that no request holds the server for long.
REQUEST_LIMITS = Limits(size=8 * MIB, values=100_000)
FILE_LIMITS = Limits(size=64 * MIB, values=5_000_000)


def read_documents(data: bytes, limits: Limits = REQUEST_LIMITS) -> list[Document]:
    """Every document that is not empty. Raises ReadError, and nothing else."""
    limits.check_size(len(data))
    return read_source(Source.decode(data), limits)


def read_manifests(data: bytes, limits: Limits = REQUEST_LIMITS) -> list[Document]:
    """Every mapping with an apiVersion and a kind, with Lists and arrays unwrapped."""
    return [found for document in read_documents(data, limits) for found in document.manifests()]


def read_source(source: Source, limits: Limits = FILE_LIMITS) -> list[Document]:
    """`read_documents`, for text that is already decoded."""
    documents, hidden = parse(
        source, lambda events: list(Builder(source, events, limits).documents()), limits
    )
    if not hidden:
        return documents
    return [
        replace(document, has_gaps=hidden.find(HIDDEN_LINE, document.start, document.end) >= 0)
        for document in documents
    ]


def parse(
    source: Source, consume: Callable[[Iterator[yaml.Event]], T], limits: Limits = FILE_LIMITS
) -> tuple[T, str]:
    """Give `consume` the source as JSON, else as YAML, else as a clusterctl template.

    In the last case, the text with its variables hidden comes back too.
    """
    if looks_like_json(source.text):
        try:
            return consume(json_events(source)), ""
        except NotJson:
            pass
    try:
        return consume(yaml_events(source)), ""
    except BrokenYaml:
        if not 0 < source.text.count("${") <= limits.values // 4:
            raise
    hidden = hide_variables(source.text)
    return consume(yaml_events(source, hidden)), hidden
