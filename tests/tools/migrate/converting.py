"""Convert text without a process, and build the text."""

from textwrap import dedent, indent

import yaml

from keelhook.conversion import V1BETA1, V1BETA2, built_in_registry
from keelhook.objects.documents.reader import Source, parse, read_source
from keelhook.tools.files.editing.syntax import build
from keelhook.tools.migrate.documents import Migrator
from keelhook.tools.migrate.plan import convert_text
from keelhook.tools.report.text import lines_of

REGISTRY = built_in_registry()


def converted(text, target=V1BETA2, partial=True, registry=None):
    """The new text, and what is reported."""
    source = Source(text)
    documents = read_source(source)
    text, notices, _ = convert_text(
        source, documents, Migrator(target, documents, partial, registry=registry or REGISTRY)
    )
    return text, [line.removeprefix(":") for notice in notices for line in lines_of(notice)]


def values(text):
    return [document.value for document in read_source(Source(text))]


def syntax_trees(source):
    """Each document that is not empty, with the root node that the editor would work on."""

    def roots(events):
        starts = (event for event in events if isinstance(event, yaml.DocumentStartEvent))
        return [build(next(events), events, {}) for _ in starts]

    documents = {document.start: document for document in read_source(source)}
    found, _ = parse(source, roots)
    return [(documents[root.start], root) for root in found if root.start in documents]


def block(text, margin=0):
    return indent(dedent(text).lstrip("\n"), " " * margin)


def manifest(kind, body, version=V1BETA1):
    """The body starts on line 3."""
    return f"apiVersion: {version}\nkind: {kind}\n{block(body)}"


def both_sides(picture):
    """Before and after, from lines marked as in a diff, with `<` and `>` in the first column."""
    lines = block(picture).splitlines(keepends=True)
    if not any(line.startswith(("<", ">")) for line in lines):
        return block(picture), block(picture)
    return tuple(
        "".join(line[2:] or "\n" for line in lines if not line.startswith(other)) for other in "><"
    )
