"""`keelhook convert` as a process: its streams, its exit status, and the files it replaces."""

import codecs
import json
import os
import shutil
import subprocess
from itertools import takewhile

import pytest

from keelhook.conversion import V1BETA1, V1BETA2
from keelhook.tools.sandbox.webhook import KEELHOOK
from tests.tools.migrate.converting import manifest, values

BODY = """\
# größe
metadata: {name: a}
spec:
  image:
    url: http://a/b
    checksum: http://a/b.sum
    format: raw
"""
OLD = manifest("Metal3Machine", BODY)
NEW = manifest("Metal3Machine", BODY.replace("format", "diskFormat"), V1BETA2)
LOSSY, AFTER_LOSS = f"{OLD}status:\n  phase: Running\n", f"{NEW}status: {{}}\n"
LOSS = 'a.yaml:11:3: lost: status.phase: v1beta2 cannot hold "Running", so it is left out'


class Folder:
    def __init__(self, path):
        self.path = path

    def save(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(exist_ok=True)
            data = content.encode() if isinstance(content, str) else content
            (self.path / name).write_bytes(data)

    def files(self):
        paths = (path for path in self.path.rglob("*") if path.is_file())
        return {path.relative_to(self.path).as_posix(): path.read_bytes() for path in paths}

    def convert(self, *arguments, stdin="", to="v1beta2"):
        """The exit status, the bytes of standard output, and the lines above the plan."""
        command = [*KEELHOOK, "convert", f"--to={to}", *arguments]
        done = subprocess.run(
            command, input=stdin.encode(), capture_output=True, cwd=self.path, timeout=180
        )
        return done.returncode, done.stdout, [*takewhile(bool, done.stderr.decode().splitlines())]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def test_standard_input_converts_both_ways(folder):
    assert folder.convert("-", stdin=OLD) == (0, NEW.encode(), [])
    assert folder.convert("-", stdin=NEW, to="v1beta1") == (0, OLD.encode(), [])


def test_a_loss_is_reported_and_the_output_still_printed(folder):
    folder.save({"a.yaml": LOSSY})

    assert folder.convert("a.yaml") == (1, AFTER_LOSS.encode(), [LOSS])
    assert folder.files() == {"a.yaml": LOSSY.encode()}


def test_an_empty_file_draws_a_warning(folder):
    folder.save({"a.yaml": ""})
    warning = "a.yaml:1:1: warning: this is empty, so there is nothing to convert"

    assert folder.convert("a.yaml") == (0, b"", [warning])


def test_an_empty_pipe_fails(folder):
    status, output, [error] = folder.convert("-")

    assert (status, output) == (2, b"")
    assert error.endswith("standard input is empty; did the command that should fill it fail?")


def test_several_files_print_as_one_stream(folder):
    as_json = json.dumps(values(OLD)[0])
    folder.save(
        {
            "a.json": f"{as_json}\n{as_json}",
            "b.yaml": OLD.rstrip(),
            "c.yaml": OLD.encode("utf-16"),
            "d/e.yml": f"# head\n---\n{OLD}",
            "f.yaml": f"%YAML 1.1\n---\n{OLD}",
            "charts/g.yaml": "{{ if .Values.a }}\n",
        }
    )

    status, output, errors = folder.convert(".", "--exclude=charts")

    assert (status, values(output.decode()), errors) == (0, values(NEW) * 6, [])


SAVED = {
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "UTF-16 LE": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_stays_as_it_was_saved(folder, form):
    folder.save({"a.yaml": SAVED[form](OLD)})

    assert folder.convert("a.yaml") == (0, SAVED[form](NEW), [])
    assert folder.convert("--write", "a.yaml") == (0, b"", ["a.yaml: converted"])
    assert folder.files() == {"a.yaml": SAVED[form](NEW)}


def test_a_file_in_another_encoding_is_named_and_left_as_it_is(folder):
    folder.save({"a.yaml": OLD.encode("latin-1"), "b.yaml": OLD})
    error = "a.yaml:3:5: error: this text is not UTF-8; save the file as UTF-8"

    assert folder.convert("--write", ".") == (2, b"", [error, "b.yaml: converted"])
    assert folder.files() == {"a.yaml": OLD.encode("latin-1"), "b.yaml": NEW.encode()}


@pytest.mark.parametrize("tool", ["patch -p0", "git apply -p0"])
def test_the_diff_applies(folder, tool):
    if not shutil.which(tool.split()[0]):
        pytest.skip(f"needs {tool.split()[0]}")

    def files(text):
        saved = {f"d/{form}.yaml": save(text) for form, save in SAVED.items() if "16" not in form}
        return saved | {"many.yaml": "---\n".join([text] * 30).encode(), "done.yaml": NEW.encode()}

    folder.save(files(OLD))
    status, diff, errors = folder.convert("--diff", ".")
    assert (status, errors, folder.files()) == (0, [], files(OLD))

    # Inside somebody's checkout, git would look for the files at its top.
    environment = {**os.environ, "GIT_CEILING_DIRECTORIES": str(folder.path.parent)}
    subprocess.run(tool.split(), input=diff, cwd=folder.path, env=environment, check=True)

    assert folder.files() == files(NEW)
    assert folder.convert("--diff", ".") == (0, b"", [])


def test_the_diff_holds_only_the_changed_lines(folder):
    _, diff, _ = folder.convert("--diff", "-", stdin=OLD)

    assert [line for line in diff.decode().splitlines() if line[0] in "+-"] == [
        "--- <stdin>",
        "+++ <stdin>",
        f"-apiVersion: {V1BETA1}",
        f"+apiVersion: {V1BETA2}",
        "-    format: raw",
        "+    diskFormat: raw",
    ]


def test_write_holds_back_only_the_file_with_a_loss_until_forced(folder):
    folder.save({"a.yaml": LOSSY, "b.yaml": OLD})
    held_back = "a.yaml: not written; mend the above, or use --force"

    assert folder.convert("--write", ".") == (1, b"", [LOSS, held_back, "b.yaml: converted"])
    assert folder.files() == {"a.yaml": LOSSY.encode(), "b.yaml": NEW.encode()}
    assert folder.convert("--write", "--force", ".") == (1, b"", [LOSS, "a.yaml: converted"])
    assert folder.files() == {"a.yaml": AFTER_LOSS.encode(), "b.yaml": NEW.encode()}
    assert folder.convert("--write", ".") == (0, b"", [])


def test_a_refusal_holds_a_file_back(folder):
    folder.save({"a.yaml": OLD.replace("raw", "floppy")})

    status, _, (refusal, held) = folder.convert("--write", "a.yaml")

    assert (status, held) == (1, "a.yaml: not written; mend the above, or use --force")
    assert refusal.startswith('a.yaml:9:5: will be refused: spec.image.format: "floppy"')
    assert folder.files() == {"a.yaml": OLD.replace("raw", "floppy").encode()}


def test_partial_files_lack_no_field(folder):
    bond = "spec: {clusterName: a, networkData: {links: {bonds: [{id: b}]}}}"
    patch = manifest("Metal3DataTemplate", bond)

    assert folder.convert("-", stdin=patch)[0] == 1
    assert folder.convert("--partial", "-", stdin=patch)[::2] == (0, [])


def test_unreadable_files_do_not_stop_the_others(folder):
    broken = {"a.yaml": b"spec:\n\timage: a\n", "b.yaml": b"a: b\nc: {{ .Values.c }}\n"}
    folder.save(broken | {"c.yaml": OLD})

    status, _, errors = folder.convert("--write", "absent.yaml", ".")

    assert status == 2
    assert [line.partition(": error: ")[0] for line in errors] == [
        "absent.yaml:1:1",
        "a.yaml:2:1",
        "b.yaml:2:4",
        "c.yaml: converted",
    ]
    assert folder.files() == broken | {"c.yaml": NEW.encode()}


def test_a_files_text_cannot_steer_the_terminal(folder):
    _, _, errors = folder.convert("-", stdin=LOSSY.replace("Running", '"\\e[2J\\n::error"'))

    assert len(errors) == 1
    assert errors[0].isprintable()


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--write", "--write cannot replace standard input; name a file, or leave it out"),
        (
            "--only=KubeadmControlPlan",
            '--only: "KubeadmControlPlan" is nothing that Keelhook converts; '
            'did you mean "KubeadmControlPlane"?',
        ),
        ("--all --only=Cluster", "--all and --only contradict each other; leave one out"),
        ("--force", "--force only applies to --write; add that, or leave it out"),
    ],
)
def test_options_that_make_no_sense_are_refused(folder, option, message):
    assert folder.convert(*option.split(), "-", stdin=OLD) == (2, b"", [f"keelhook: {message}"])


def test_a_write_that_fails_half_way_leaves_the_file_and_no_draft(folder):
    resource = pytest.importorskip("resource")
    folder.save({"a.yaml": OLD})

    done = subprocess.run(
        [*KEELHOOK, "convert", "--to=v1beta2", "--write", "a.yaml"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        cwd=folder.path,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 2
    assert done.stderr.startswith(
        "a.yaml: error: cannot be written: File too large\n\nNot converted"
    )
    assert folder.files() == {"a.yaml": OLD.encode()}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_diff_that_does_not_fit_on_the_disk_ends_the_run(folder):
    folder.save({"a.yaml": OLD})
    command = [*KEELHOOK, "convert", "--to=v1beta2", "--diff", "--write", "."]

    with open("/dev/full", "wb") as full:  # noqa: PTH123
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, cwd=folder.path)

    message = b"keelhook: standard output cannot be written: No space left on device\n"
    assert (done.returncode, done.stderr, folder.files()) == (2, message, {"a.yaml": OLD.encode()})


@pytest.mark.parametrize("given", [".", "a/link.yaml", "linked"])
def test_the_diff_of_a_linked_file_applies(folder, given):
    folder.save({"shared/a.yaml": OLD, "a/README": ""})
    (folder.path / "a/link.yaml").symlink_to("../shared/a.yaml")
    (folder.path / "linked").symlink_to("shared")

    status, diff, _ = folder.convert("--diff", given)
    subprocess.run(["git", "apply", "-p0"], input=diff, cwd=folder.path, check=True)

    assert (status, folder.files()["shared/a.yaml"]) == (0, NEW.encode())
