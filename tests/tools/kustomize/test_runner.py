"""Builds by the real `kustomize`, in a copy."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from keelhook.tools.kustomize.kustomizations import Build, Kustomizations, find_kustomizations
from keelhook.tools.kustomize.runner import WITH_ORIGINS, BuildOptions, run_builds, take_origin
from tests.manifests.programs import program
from tests.support.kustomize import build, save
from tests.tools.migrate.converting import values

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("kustomize_on_path")]

MAP = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}"
BASE = {"base/kustomization.yaml": "resources: [map.yaml]", "base/map.yaml": MAP}
SET = "- {op: add, path: /data/%s, value: x}"
BUILT_IN = "{apiVersion: builtin, kind: %s, metadata: {name: a}, %s}"
TO_MAP = "target: {kind: ConfigMap}"


def run(folder, additions=None, contents=None, **options):
    builds = [Build(folder, additions or {})]
    [result] = run_builds(builds, Kustomizations(contents), BuildOptions(**options))
    return result


def objects(result):
    assert result.failure == ""
    return [document.value for document in result.documents]


def test_the_copy_holds_every_sort_of_file_that_a_build_reads(tmp_path):
    files = {
        "site/Kustomization": f"""
            Resources: [../linked]
            components: [../part]
            configurations: [names.yaml]
            patches: [{{path: ../shared/one.yaml, {TO_MAP}}}]
            patchesStrategicMerge: [merge.yaml]
            replacements: [{{path: copy.yaml}}]
            configMapGenerator: [{{name: made, files: [key=text.txt], envs: [.env]}}]
            transformers: [../plugins, "{BUILT_IN % ("PatchTransformer", f"path: b, {TO_MAP}")}"]
            """,
        "site/names.yaml": "nameReference: []",
        "site/merge.yaml": MAP.replace("a: b", "merged: x"),
        "site/copy.yaml": "{source: {name: made}, targets: [{select: {name: a}, "
        "fieldPaths: [data.a]}]}",
        "site/text.txt": "{{ not YAML",
        "site/.env": "A=b",
        "site/b": SET % "inline",
        "site/c": SET % "plugin",
        "elsewhere/one.yaml": SET % "one",
        "part/kustomization.yml": "{kind: Component, commonAnnotations: {a: b}}",
        "plugins/kustomization.yaml": "resources: [patch.yaml]",
        "plugins/patch.yaml": BUILT_IN.replace("name: a", "name: b")
        % ("PatchTransformer", f"path: c, {TO_MAP}"),
    }
    save(tmp_path, BASE | files)
    (tmp_path / "linked").symlink_to("base")
    (tmp_path / "shared").symlink_to(tmp_path / "elsewhere")

    assert objects(run(tmp_path / "site")) == values(build(tmp_path / "site"))
    folders = find_kustomizations([tmp_path])
    assert [folder.name for folder in folders] == ["base", "part", "plugins", "site"]
    assert Kustomizations().roots(folders) == [tmp_path / "site"]


def test_contents_and_additions_change_the_build_and_no_file(tmp_path):
    save(tmp_path, BASE)
    contents = {tmp_path / "base/map.yaml": MAP.replace("a: b", "c: d").encode()}
    additions = {"patches": [{"patch": SET % "e", "target": {"kind": "ConfigMap"}}]}

    [obj] = objects(run(tmp_path / "base", additions, contents))

    assert obj["data"] == {"c": "d", "e": "x"}
    assert {path.name: path.read_text() for path in tmp_path.glob("*/*")} == {
        name.removeprefix("base/"): text for name, text in BASE.items()
    }


def test_a_machine_with_no_room_for_a_copy_says_so(tmp_path, monkeypatch):
    save(tmp_path, BASE)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))

    assert run(tmp_path / "base").failure.startswith("no folder can be made for a copy")


def test_each_object_names_its_file(tmp_path):
    save(tmp_path, BASE | {"site/kustomization.yaml": "resources: [../base]"})

    result = run(tmp_path / "site", WITH_ORIGINS)

    [obj] = objects(result)
    assert take_origin(obj, result.build) == tmp_path / "base/map.yaml"
    assert [obj] == values(MAP)


def test_kubectl_builds_where_kustomize_is_missing(tmp_path, monkeypatch):
    save(tmp_path, BASE)
    kubectl = program("kubectl")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert run(tmp_path / "base").failure == "neither kustomize nor kubectl is on PATH"

    (tmp_path / "kubectl").symlink_to(kubectl)

    assert objects(run(tmp_path / "base")) == values(MAP)


@pytest.fixture
def web():
    """A server of one ConfigMap, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(MAP.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.mark.parametrize(
    "text",
    [
        "resources: ['URL']",
        "RESOURCES: ['URL']",
        "{resources: [../base], patches: [{path: 'URL'}]}",
        "configMapGenerator: [{name: a, files: ['key=URL']}]",
        '{resources: [../base], transformers: ["%s"]}'
        % (BUILT_IN % ("PatchTransformer", "path: 'URL'")),
    ],
)
def test_nothing_is_fetched_unless_asked(tmp_path, web, text):
    host, asked = web
    remote = {"middle/kustomization.yaml": text.replace("URL", f"http://me:hush@{host}/a")}
    save(tmp_path, BASE | remote | {"site/kustomization.yaml": "resources: [../middle]"})

    failure = run(tmp_path / "site").failure

    assert failure == f'"http://{host}/a" is remote, and nothing is fetched without --fetch'
    assert asked == []
    assert len(objects(run(tmp_path / "site", fetch=True))) == 1
    assert set(asked) == {"/a"}


def test_no_plugin_is_run(tmp_path):
    settings = f"""
        apiVersion: example.com/v1
        kind: Mark
        metadata:
          name: a
          annotations: {{config.kubernetes.io/function: "exec: {{path: {tmp_path}/mark}}"}}
        """
    script = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    save(tmp_path, {"kustomization.yaml": "generators: [a]", "a": settings, "mark": script})
    (tmp_path / "mark").chmod(0o755)

    assert "external plugins disabled" in run(tmp_path).failure
    assert not (tmp_path / "ran").exists()


def test_a_build_that_takes_too_long_is_stopped(tmp_path, monkeypatch):
    save(tmp_path, BASE | {"kustomize": "#!/bin/sh\nexec sleep 600\n"})
    (tmp_path / "kustomize").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    result = run(tmp_path / "base", seconds=0.1)

    assert (result.failure, result.is_refused) == ("kustomize did not finish in 0.1 seconds", False)


def test_a_failure_names_the_users_path_and_quotes_no_secret(tmp_path):
    secret = "patches: [{patch: '{kind: Secret, stringData: {a: hush}'}]"
    save(tmp_path, {"a/kustomization.yaml": "resources: [gone]", "b/kustomization.yaml": secret})

    assert f"{tmp_path}/a/gone: no such file" in run(tmp_path / "a").failure
    assert run(tmp_path / "b").failure == (
        "kustomize fails: its message might quote a Secret, so run it yourself to see why"
    )
