"""A tree is written whole or not at all."""

import errno
import fcntl
import os
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from keelhook.objects.errors import UserError
from keelhook.tools.migrate.writing import (
    JOURNAL,
    NotWritten,
    interrupted_writes,
    recover,
    write_tree,
)
from tests.tools.migrate.test_command import NEW, OLD, Folder

NAMES = ("base/a.yaml", "base/b.yaml", "site/c.yaml")
BEFORE, AFTER = dict.fromkeys(NAMES, b"old"), dict.fromkeys(NAMES, b"new")
STEPS = ("fsync", "replace", "unlink", "open")
#: Runs a statement, and sends itself a signal in place of the given one of its calls.
STOPPED = """
import itertools, os, sys
from pathlib import Path
from keelhook.tools.migrate.writing import write_tree

def counted(call, calls=itertools.count()):
    def step(*given, **options):
        if next(calls) == int(sys.argv[1]):
            os.kill(os.getpid(), int(sys.argv[2]))
        return call(*given, **options)
    return step

for name in sys.argv[3].split():
    setattr(os, name, counted(getattr(os, name)))
exec(sys.argv[4])
"""
WRITE = (
    f"write_tree(*({{Path(it).resolve(): text for it in {NAMES}}} for text in (b'new', b'old')))"
)
CONVERT = "from keelhook.tools.cli import main; main(['convert', '--to=v1beta2', '--write', '.'])"


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    folder.save(BEFORE)
    return folder


def write(folder, names=NAMES):
    as_read = {folder.path / name: b"old" for name in NAMES}
    write_tree({folder.path / name: b"new" for name in names}, as_read)


def stopped(folder, step, statement=WRITE, calls=STEPS, by=signal.SIGKILL):
    command = [sys.executable, "-c", STOPPED, str(step), str(by), " ".join(calls), statement]
    return subprocess.run(command, cwd=folder.path, capture_output=True).returncode


def recover_from(folder):
    for marker in interrupted_writes([folder]):
        recover(marker)


def test_each_file_is_replaced_at_once_and_keeps_its_mode(folder):
    path = folder.path / NAMES[0]
    path.chmod(0o640)

    with path.open("rb") as reader:
        write(folder)
        assert reader.read() == b"old"

    assert (folder.files(), path.stat().st_mode & 0o777) == (AFTER, 0o640)


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_full_disk_at_any_step_leaves_every_file_as_it_was(folder, monkeypatch, call):
    working = getattr(os, call)
    for step in count():

        def failing(*given, calls=count(), step=step):  # noqa: B008
            if next(calls) == step:
                raise OSError(errno.ENOSPC, "No space left on device")
            working(*given)

        monkeypatch.setattr(os, call, failing)
        try:
            write(folder)
            break
        except NotWritten as error:
            assert (error.reason, folder.files()) == ("No space left on device", BEFORE)  # noqa: PT017

    assert step >= len(NAMES)
    assert folder.files() == AFTER


@pytest.mark.parametrize("names", [NAMES, NAMES[:1]])
@pytest.mark.parametrize("saved", [NAMES[0], NAMES[2]])
def test_a_file_that_was_saved_since_it_was_read_holds_its_tree(folder, names, saved):
    folder.save({saved: b"mine"})

    with pytest.raises(NotWritten, match="changed during this run"):
        write(folder, names)

    assert folder.files() == BEFORE | {saved: b"mine"}


def test_a_file_that_is_saved_between_two_renames_is_kept(folder, monkeypatch):
    def replace(*given, working=os.replace):
        working(*given)
        folder.save({NAMES[2]: b"mine"})

    monkeypatch.setattr(os, "replace", replace)

    with pytest.raises(NotWritten):
        write(folder)

    assert folder.files() == BEFORE | {NAMES[2]: b"mine"}


@pytest.mark.slow
def test_after_a_kill_at_any_step_the_next_run_leaves_all_or_nothing(folder):
    outcomes = []
    for step in count():
        folder.save(BEFORE)
        if stopped(folder, step) == 0:
            break
        # Any folder of the tree leads to the journal, once a file of it may have changed.
        recover_from(folder.path / "site")
        outcomes.append({name: folder.files()[name] for name in NAMES})
        recover_from(folder.path / "base")
        assert folder.files() == outcomes[-1]

    assert {tuple(each.values()) for each in outcomes} == {(b"old",) * 3, (b"new",) * 3}


def test_what_was_saved_after_a_kill_is_not_undone(folder):
    stopped(folder, 1, calls=["replace"])
    folder.save({NAMES[0]: b"mine"})

    with pytest.raises(UserError, match="has been changed since") as refusal:
        recover_from(folder.path / "base")

    assert folder.files()[NAMES[0]] == b"mine"
    Path(str(refusal.value).split("its old text is ")[1].split(":")[0]).replace(
        folder.path / NAMES[0]
    )
    recover_from(folder.path / "base")
    assert folder.files() == BEFORE


def test_a_run_that_is_still_at_work_is_left_to_it(folder):
    stopped(folder, 1, calls=["replace"])
    half = folder.files()

    with (folder.path / "base" / JOURNAL).open() as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        with pytest.raises(UserError, match="another run is writing"):
            recover_from(folder.path / "site")

    assert folder.files() == half


@pytest.mark.slow
def test_the_command_hides_a_termination_and_finishes_after_a_kill(tmp_path, kustomize_on_path):
    def files(text):
        texts = {"a.yaml": text, "b.yaml": text.replace("name: a", "name: b")}
        texts["kustomization.yaml"] = "resources: [a.yaml, b.yaml]"
        return {name: each.encode() for name, each in texts.items()}

    folder = Folder(tmp_path)
    folder.save(files(OLD))

    assert stopped(folder, 1, CONVERT, ["replace"], signal.SIGTERM) == 128 + signal.SIGTERM
    assert folder.files() == files(OLD)
    assert stopped(folder, 1, CONVERT, ["replace"]) == -signal.SIGKILL
    assert folder.convert("--diff", ".")[::2] == (
        2,
        ["keelhook: a run stopped while it wrote in .; --write will finish its work"],
    )
    assert folder.convert("--write", ".")[0] == 0
    assert folder.files() == files(NEW)


@pytest.mark.slow
def test_a_link_to_a_file_stays_a_link(tmp_path):
    folder = Folder(tmp_path)
    folder.save({"real.txt": OLD})
    (tmp_path / "link.yaml").symlink_to("real.txt")

    folder.convert("--write", ".")

    assert (tmp_path / "link.yaml").is_symlink()
    assert folder.files()["real.txt"] == NEW.encode()
