"""The source has no import cycle, even for types alone, and no type name twice."""

import ast
import graphlib
from collections import Counter

import pytest

from tests.support.shared import ROOT

FOLDERS = ("app", "certs", "conversion", "manifests", "objects", "tools", "webhooks")


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(("keelhook", *parts)).removesuffix(".__init__")


FILES = {module_name(path): path for name in FOLDERS for path in (ROOT / name).rglob("*.py")}


def imported_by(module):
    for node in ast.walk(ast.parse(FILES[module].read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in FILES else node.module


def circle_in(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_no_file_imports_a_file_that_imports_it():
    assert circle_in({module: set(imported_by(module)) for module in FILES}) is None


@pytest.mark.parametrize("layer", ["app", "tools", "webhooks"])
def test_no_folder_imports_a_folder_that_imports_it(layer):
    prefix = f"keelhook.{layer}."
    graph = {}
    for module in FILES:
        for other in imported_by(module):
            if module.startswith(prefix) and other.startswith(prefix):
                own, theirs = (name.split(".")[2] for name in (module, other))
                graph.setdefault(own, set()).update({theirs} - {own})

    assert circle_in(graph) is None


def test_no_type_name_stands_twice():
    trees = (ast.parse(path.read_text()) for path in FILES.values())
    names = Counter(it.name for tree in trees for it in tree.body if isinstance(it, ast.ClassDef))

    assert [name for name, count in names.items() if count > 1] == []
