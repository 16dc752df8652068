"""Runs builds in a copy: in parallel, with a time limit, no plug-in, and nothing fetched."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import yaml

from keelhook.objects.documents.reader import FILE_LIMITS, Document, ReadError, read_manifests
from keelhook.objects.paths import Json, read, take
from keelhook.tools.kustomize.copies import ScratchCopy
from keelhook.tools.kustomize.kustomizations import Build, Kustomizations, Needs, real
from keelhook.tools.kustomize.references import without_credentials

T = TypeVar("T")

TIME_LIMIT = 120
#: As a build's additions, this makes Kustomize say which file each object came from.
WITH_ORIGINS = {"buildMetadata": ["originAnnotations"]}

_NO_PROGRAM = "neither kustomize nor kubectl is on PATH"
_ORIGIN = ("metadata", "annotations", "config.kubernetes.io/origin")
_MAY_HOLD_SECRETS = re.compile(rb"kind\W+Secret|secretGenerator", re.I)
_LONGEST_MESSAGE = 400
#: Only the name of a resource or a component is quoted so, and never a Secret's value.
_MISSING = re.compile(
    r"not a valid directory: evalsymlink failure on '([^'\n]++)' : lstat .*no such file"
)
#: Some builds of kubectl log the error, with a time and a process id.
_LOG_LINE = re.compile(r'^E\d{4} [^\]\n]*+\] "command failed" err=["<](.*)[">]$', re.M | re.S)
#: A second guard, for a URL that only the build puts together. No port has this number.
_OFFLINE = {
    "GIT_ALLOW_PROTOCOL": "none",
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), "http://localhost:65536"),
    **dict.fromkeys(("NO_PROXY", "no_proxy"), ""),
}


class BuildResult(NamedTuple):
    build: Build
    #: Their lines are those of the program's output.
    documents: Sequence[Document] = ()
    #: Why there are none. It quotes no Secret and no password.
    failure: str = ""
    #: The program ran to its end and found fault with the files.
    is_refused: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class BuildOptions:
    #: Let the program fetch remote bases and files.
    fetch: bool = False
    #: For each build.
    seconds: float = TIME_LIMIT


class _Output(NamedTuple):
    text: bytes = b""
    failure: str = ""
    is_refused: bool = False


def find_program() -> list[str] | None:
    """The command that builds a folder."""
    for name, verb in (("kustomize", "build"), ("kubectl", "kustomize")):
        if path := shutil.which(name):
            # Flux builds like this, and it changes no build that works without it.
            return [str(Path(path).absolute()), verb, "--load-restrictor=LoadRestrictionsNone"]
    return None


def run_builds(
    builds: Sequence[Build], kustomizations: Kustomizations, options: BuildOptions
) -> Generator[BuildResult, None, None]:
    """A result for each, in order. Closing the generator stops the rest."""
    if not builds or not (command := find_program()):
        yield from (BuildResult(build, failure=_NO_PROGRAM) for build in builds)
        return
    try:
        folder = tempfile.TemporaryDirectory(prefix="keelhook-")
    except OSError as error:
        failure = f"no folder can be made for a copy, so set TMPDIR: {error.strerror}"
        yield from (BuildResult(build, failure=failure) for build in builds)
        return
    with folder as scratch:
        runner = _Runner(command, real(Path(scratch)), kustomizations, options)
        try:
            started = [runner.start(build) for build in builds][::-1]
            for build in builds:
                yield _result(build, started.pop().result())
        finally:
            runner.stop()


def with_progress(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Shows a bar while the items are taken, if standard error is a terminal."""
    if not (total and sys.stderr.isatty()):
        return iter(items)
    from rich.console import Console
    from rich.progress import track

    return iter(track(items, description, total, console=Console(stderr=True), transient=True))


def take_origin(obj: Json, build: Build) -> Path | None:
    """Removes the annotation that WITH_ORIGINS adds, and gives the local file that it names."""
    if not isinstance(read(obj, _ORIGIN), str):
        return None
    origin = yaml.safe_load(take(obj, _ORIGIN))
    name = read(origin, ("path",)) or read(origin, ("configuredIn",))
    is_local = isinstance(name, str) and not read(origin, ("repo",)) and "://" not in name
    return real(Path(os.path.normpath(real(build.folder) / name))) if is_local else None


class _Runner:
    def __init__(
        self, command: list[str], scratch: Path, files: Kustomizations, options: BuildOptions
    ) -> None:
        self._command, self._scratch, self._files, self._options = command, scratch, files, options
        self._copy = ScratchCopy(scratch / "copy", files)
        self._pool = ThreadPoolExecutor(os.cpu_count())
        self._running: set[subprocess.Popen[bytes]] = set()
        self._environment = {
            **os.environ,
            # Some packages wrap kubectl in a program that first asks the cluster for its version.
            "KUBECONFIG": os.devnull,
            "GIT_TERMINAL_PROMPT": "0",
            "TMPDIR": str(scratch),
            **({} if options.fetch else _OFFLINE),
        }

    def start(self, build: Build) -> Future[_Output]:
        needs = self._files.needs(build)
        failure = min(needs.obstacles, default="")
        if needs.remotes and not self._options.fetch:
            remote = without_credentials(min(needs.remotes))
            failure = f'"{remote}" is remote, and nothing is fetched without --fetch'
        if not failure:
            try:
                return self._pool.submit(self._run, self._copy.add(build, needs), build, needs)
            except OSError as error:
                failure = f"{error.filename or 'a file'} cannot be copied: {error.strerror}"
        return self._pool.submit(_Output, failure=failure)

    def stop(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        for process in self._running.copy():
            process.kill()
        self._pool.shutdown()

    def _run(self, folder: Path, build: Build, needs: Needs) -> _Output:
        name, seconds = Path(self._command[0]).name, self._options.seconds
        try:
            process = subprocess.Popen(
                [*self._command, str(folder)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self._scratch,
                env=self._environment,
            )
        except OSError as error:
            return _Output(failure=f"{name} cannot be started: {error.strerror}")
        self._running.add(process)
        with process:
            try:
                output, complaint = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                process.kill()
                return _Output(failure=f"{name} did not finish in {seconds:g} seconds")
            finally:
                self._running.discard(process)
        if process.returncode == 0:
            return _Output(output)
        text = complaint.decode(errors="replace").replace(str(folder), str(real(build.folder)))
        text = _LOG_LINE.sub(r"\1", self._copy.as_outside(text))
        if missing := _MISSING.search(text):
            message = _gist(f"{missing[1]}: no such file or folder")
        elif self._may_hold_secrets(build, needs):
            message = "its message might quote a Secret, so run it yourself to see why"
        else:
            message = _gist(text)
        return _Output(failure=f"{name} fails: {message}", is_refused=process.returncode > 0)

    def _may_hold_secrets(self, build: Build, needs: Needs) -> bool:
        texts = [repr(build.additions).encode(), *map(self._copy.read, needs.files)]
        return bool(needs.remotes) or any(map(_MAY_HOLD_SECRETS.search, texts))


def _gist(complaint: str) -> str:
    """Kustomize wraps the cause in a clause for each level, so the end says most."""
    lines = (line for line in complaint.splitlines() if not line.startswith("# Warning"))
    text = without_credentials(" ".join(lines)).replace(f"{Path.cwd()}{os.sep}", "")
    text = " ".join(text.split()).removeprefix("Error: ").removeprefix("error: ")
    return text if len(text) <= _LONGEST_MESSAGE else f"...{text[-_LONGEST_MESSAGE:]}"


def _result(build: Build, output: _Output) -> BuildResult:
    try:
        documents = read_manifests(output.text, FILE_LIMITS)
    except ReadError as error:
        return BuildResult(build, failure=f"what it builds cannot be read: {error.message}")
    return BuildResult(build, documents, output.failure, output.is_refused)
