import os
from pathlib import Path

import pytest

from keelhook.objects.documents.sources import find_inputs, load_objects
from keelhook.objects.errors import UserError


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.yaml", "a.JSON", "notes.txt", "sub/c.yml", ".git/d.yaml", "charts/x/e.yaml"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f'{{"apiVersion": "v1", "kind": "{name}"}}')
    Path("sub/loop").symlink_to(tmp_path)


def test_each_file_is_found_once_and_in_order():
    found = find_inputs(map(Path, [".", "sub", "b.yaml", "notes.txt"]))

    assert [(each.name, each.named) for each in found] == [
        ("a.JSON", False),
        ("b.yaml", True),
        ("charts/x/e.yaml", False),
        ("sub/c.yml", False),
        ("notes.txt", True),
    ]


def test_a_pipe_is_read_only_when_it_is_named():
    os.mkfifo("sub/pipe.yaml")

    assert [each.name for each in find_inputs([Path("sub")])] == ["sub/c.yml"]
    assert [each.name for each in find_inputs([Path("sub/pipe.yaml")])] == ["sub/pipe.yaml"]


def test_exclusions_apply_to_found_and_named_files():
    found = find_inputs(map(Path, [".", "charts/x/e.yaml"]), ["charts", "*.JSON", ""])

    assert [each.name for each in found] == ["b.yaml", "sub/c.yml"]


def test_load_objects_passes_over_other_documents():
    Path("sub/values.yaml").write_text("replicas: 2")

    assert load_objects([Path("sub")]) == [{"apiVersion": "v1", "kind": "sub/c.yml"}]


def test_load_objects_names_a_missing_file():
    with pytest.raises(UserError) as raised:
        load_objects([Path("gone.yaml")])

    assert str(raised.value) == "gone.yaml:1:1: cannot be read: No such file or directory"


def test_load_objects_does_not_take_a_failed_export_for_an_empty_cluster():
    Path("export.yaml").write_text("")

    with pytest.raises(UserError, match=r"export\.yaml is empty; did the command"):
        load_objects([Path("export.yaml")])
