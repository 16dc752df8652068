"""The plan that ends a run of `convert`."""

import json
import re
import shlex
import subprocess

import pytest

from keelhook.tools.sandbox.binaries import find_programs
from tests.support.shared import shared
from tests.tools.check.checking import OLD_TEMPLATE, TEMPLATE, command
from tests.tools.remaining.crds import crd, manifest, saved

CLUSTER = manifest("Cluster", "v1beta1", "cluster.x-k8s.io") + "spec: {topology: {class: a}}\n"
PROXMOX = manifest("ProxmoxCluster", "v1alpha1")
KAMAJI = manifest("KamajiControlPlane", "v1alpha1", "controlplane.cluster.x-k8s.io")
AZURE = manifest("AzureCluster", "v1beta1")
CIPHERTEXT = "ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]"
SOPS = f"sops:\n  mac: {CIPHERTEXT}\n"


class Repository:
    def __init__(self, path, capsys):
        self.path, self._capsys = path, capsys

    def save(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content.encode() if type(content) is str else content)

    def convert(self, *options):
        return command(self._capsys, "convert", "--to=v1beta2", *options)

    def plan(self, *options):
        """The exit status, and each entry as `state subject: files`."""
        status, printed = self.convert("-ojson", *options)
        plan, _ = json.JSONDecoder().raw_decode(printed)
        entries = plan["entries"]
        assert plan["finished"] is all(
            it["state"] == "converted" and plan["written"] for it in entries
        )
        return status, [f"{it['state']} {it['subject']}: {' '.join(it['files'])}" for it in entries]


@pytest.fixture
def repository(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    return Repository(tmp_path, capsys)


def test_a_tree_that_is_written_unproved_is_not_called_finished(repository, monkeypatch):
    monkeypatch.setenv("PATH", "")
    repository.save({"a.yaml": OLD_TEMPLATE, "kustomization.yaml": "resources: [a.yaml]"})

    status, printed = repository.convert("--write", "--force", ".")

    assert (status, printed.splitlines()[-2:]) == (
        1,
        ["Kustomize builds proved: 0 of 1.", "Not finished: not every build is proved."],
    )


def test_each_entry_has_its_files_and_its_next_step(repository):
    rack = manifest("RackCluster", "v1beta1")
    repository.save({"a.yaml": f"{OLD_TEMPLATE}---\n{PROXMOX}---\n{AZURE}", "b.yaml": KAMAJI})
    repository.save({"c.yaml": rack})

    status, printed = repository.convert("--write", ".")

    assert status == 0
    assert printed.splitlines() == [
        "a.yaml: converted",
        "",
        "Converted:",
        "  Metal3 to v1beta2: Metal3MachineTemplate",
        "    Next: have Metal3 v1.13.0 or later in the cluster before you apply them.",
        "    a.yaml",
        "A newer version exists, and Keelhook cannot convert to it:",
        "  Proxmox v1alpha1: ProxmoxCluster",
        "    Next: move them by hand to v1alpha2, which needs Proxmox v0.8.0 or later.",
        "    a.yaml",
        "No longer served, or not yet:",
        "  Kamaji v1alpha1: KamajiControlPlane",
        "    Next: v1alpha1 is not served since Kamaji v0.20.0, so move them by hand to v1alpha2, "
        "which needs Kamaji v0.20.0 or later.",
        "    b.yaml",
        "Unknown provider or kind:",
        "  infrastructure.cluster.x-k8s.io/v1beta1: RackCluster",
        "    Next: give the provider's CRDs with --crds, to learn whether it has a newer version.",
        "    c.yaml",
        "Not finished: something is left in 3 files.",
    ]
    assert repository.convert("--write", "--strict", ".")[0] == 1


def test_a_preview_is_not_finished(repository):
    repository.save({"a.yaml": OLD_TEMPLATE})

    runs = [repository.convert("--strict", mode, ".") for mode in ("--diff", "--write")]

    assert [(status, printed.splitlines()[-1]) for status, printed in runs] == [
        (1, "Nothing is left once this is written. Add --write to do that."),
        (0, "Finished: nothing is left."),
    ]


def test_what_is_current_is_not_listed(repository):
    commented = "".join(f"# {line}\n" for line in PROXMOX.splitlines())
    repository.save({"a.yaml": TEMPLATE + commented, "b.yaml": AZURE, "azure.yaml.j2": AZURE})
    repository.save({"secret.yaml": f"apiVersion: v1\nkind: Secret\n{SOPS}"})
    repository.save({"passwords.yaml": f"root: {CIPHERTEXT}\n{SOPS}"})
    repository.save({"logo.png": b"\x89PNG\0\0\0" + CLUSTER.encode()})

    assert repository.convert("--write", "--strict", ".") == (0, "\nFinished: nothing is left.\n")


def test_old_versions_in_other_files_and_in_embedded_text(repository):
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": CLUSTER}}
    names = [".ci/a.yaml", "a.j2", "latin.sh", "main.tf", "map.json", "wide.ps1"]
    terraform = 'manifest = {\n  apiVersion = "cluster.x-k8s.io/v1beta1"\n  kind = "Cluster"\n}'
    repository.save({".ci/a.yaml": CLUSTER, "a.j2": CLUSTER, "main.tf": terraform})
    repository.save({"latin.sh": f"# é\n{CLUSTER}".encode("latin-1")})
    repository.save({"wide.ps1": CLUSTER.encode("utf-16"), "map.json": json.dumps(config_map)})

    assert repository.plan(".") == (
        1,
        [f"not-yaml Cluster API v1beta1: {files}" for files in (names[0], " ".join(names[1:]))],
    )


def test_what_git_ignores_is_no_part_of_the_repository(repository):
    subprocess.run(["git", "init", "--quiet"], check=True)
    repository.save({".gitignore": ".terraform\n", ".terraform/a.tf": CLUSTER, ".git/a": CLUSTER})

    assert repository.plan(".") == (0, [])


def test_what_was_not_looked_at(repository):
    repository.save({"top/old/a.yaml": CLUSTER, "top/chart.tgz": b"", "beside/a.yaml": CLUSTER})
    repository.save({"top/a.yaml": f"apiVersion: {CIPHERTEXT}\nkind: {CIPHERTEXT}\n{SOPS}"})
    repository.save({"top/vault": "$ANSIBLE_VAULT;1.1;AES256\n61\n"})
    repository.save({"top/jinja.yaml": f"{{% if a %}}\n{PROXMOX}{{% endif %}}\n"})
    (repository.path / "top/link").symlink_to("../beside")
    (repository.path / "top/loop").symlink_to(".")

    assert repository.plan("--exclude=old", "top") == (
        2,
        [
            "not-yaml Proxmox v1alpha1: top/jinja.yaml",
            "not-looked-at archives: top/chart.tgz",
            "not-looked-at encrypted: top/a.yaml top/vault",
            "not-looked-at excluded: top/old",
            "not-looked-at linked folders: top/link",
            "not-looked-at unreadable: top/jinja.yaml",
        ],
    )


def test_a_held_file_and_what_only_leaves_are_not_converted(repository):
    lossy = manifest("Metal3Machine", "v1beta1") + "status: {phase: Running}\n"
    repository.save({"a.yaml": OLD_TEMPLATE, "b.yaml": CLUSTER, "c.yaml": lossy})

    assert repository.plan("--only=Metal3MachineTemplate", "a.yaml", "b.yaml") == (
        1,
        ["converted Metal3 to v1beta2: a.yaml", "not-converted Cluster API v1beta1: b.yaml"],
    )
    assert repository.plan("--write", "c.yaml") == (1, ["not-converted Metal3 v1beta1: c.yaml"])


def test_what_is_really_served_wins(repository, tmp_path_factory):
    crds = [
        crd("AzureCluster", "v1beta1", "v1beta2"),
        crd("ProxmoxCluster", "v1alpha1"),
        crd("Metal3MachineTemplate", "v1beta1"),
    ]
    given = saved(tmp_path_factory.mktemp("crds") / "crds.yaml", *crds)
    repository.save({"a.yaml": AZURE, "b.yaml": PROXMOX, "c.yaml": OLD_TEMPLATE})
    repository.save({"d.yaml": TEMPLATE})

    assert repository.plan("--write", f"--crds={given}", ".") == (
        1,
        [
            "not-converted Metal3 v1beta1: c.yaml",
            "newer-version Azure v1beta1: a.yaml",
            "not-served Metal3 v1beta2: d.yaml",
        ],
    )
    assert (repository.path / "c.yaml").read_text() == OLD_TEMPLATE


def test_markdown_keeps_a_name_as_text(repository):
    repository.save({"`a` <b> @c\n# d.yaml": PROXMOX, "e.yaml": OLD_TEMPLATE})

    assert repository.convert("-omarkdown", ".")[1].splitlines() == [
        "## Migration plan",
        "",
        "**Not finished: something is left in 1 file.**",
        "",
        "### Converted, but not written",
        "",
        "- [ ] **Metal3 to v1beta2**: Metal3MachineTemplate",
        "  - Next: have Metal3 v1.13.0 or later in the cluster before you apply them.",
        "  - `e.yaml`",
        "",
        "### A newer version exists, and Keelhook cannot convert to it",
        "",
        "- [ ] **Proxmox v1alpha1**: ProxmoxCluster",
        "  - Next: move them by hand to v1alpha2, which needs Proxmox v0.8.0 or later.",
        "  - `` `a` <b> @c\\n# d.yaml ``",
    ]
    assert (repository.path / "e.yaml").read_text() == OLD_TEMPLATE


@pytest.mark.slow
def test_the_step_for_a_helm_chart_shows_the_edits(repository):
    helm = find_programs(["helm"], ["kubernetes-helm"], "helm")["helm"]
    repository.save({"my chart/Chart.yaml": "apiVersion: v2\nname: edge\nversion: 1.0.0\n"})
    repository.save({"my chart/templates/a.yaml": "{{ if true }}\n" + CLUSTER + "{{ end }}\n"})

    status, printed = repository.convert("--write", ".")

    rendering, converting = map(shlex.split, re.search(r"`(helm .*?) \| (.*?)`", printed).groups())
    repository.save({"rendered.yaml": subprocess.check_output([helm, *rendering[1:]])})
    _, diff = repository.convert(*converting[2:-1], "rendered.yaml")
    assert status == 1
    assert "@@ # Source: edge/templates/a.yaml\n" in diff
    assert "+spec: {topology: {classRef: {name: a}}}\n" in diff


@pytest.mark.parametrize("name", ["capm3-cluster.yaml", "nutanix-cluster.yaml"])
def test_public_clusters_end_with_nothing_left(repository, name):
    repository.save({name: shared("clusters", name).read_bytes()})

    status, entries = repository.plan("--write", "--strict", name)

    assert (status, {entry.split()[0] for entry in entries}) == (0, {"converted"})
    assert repository.plan(name) == (0, [])


@pytest.mark.parametrize("options", [["--write"], ["--write", "--force"]])
def test_a_patch_that_is_left_to_a_person_is_left_though_it_names_no_version(repository, options):
    operation = {"op": "add", "path": "/spec/template/spec/image/format", "value": "raw"}
    patch = {"target": {"kind": "Metal3MachineTemplate"}, "patch": json.dumps([operation])}
    repository.save({"kustomization.yaml": json.dumps({"kind": "Component", "patches": [patch]})})

    assert repository.plan(*options, ".") == (
        1,
        ["not-converted reported above: kustomization.yaml"],
    )
