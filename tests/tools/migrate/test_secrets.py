"""What is secret stays out of diffs and reports, and what SOPS has encrypted stays as it is."""

import shutil
import subprocess

import pytest

from keelhook.objects.confidential import without_passwords
from keelhook.objects.documents.reader import Source, read_source
from keelhook.tools.migrate.output import unified_diff
from tests.tools.migrate.converting import converted, manifest

MACHINE = manifest("Metal3Machine", "spec:\n  image:\n    format: raw\n")
URL = "    url: https://me:hush@example.com/a.img\n"
OWNED = """\
apiVersion: v1
kind: Secret
data:
  a: hush
metadata:
  annotations: {last: hush}
  ownerReferences:
  - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, name: a}
stringData:
  # was: hush
  b: |
    hush
"""
SOPS = "sops:\n  mac: ENC[AES256_GCM,data:bWFj,iv:YQ==,tag:YQ==,type:str]\n"
CIPHERTEXT = "ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]"


def diff_of(text):
    source = Source(text)
    return unified_diff("a.yaml", source, read_source(source), converted(text)[0])


@pytest.mark.parametrize("program", [["git", "apply", "-p0"], ["patch", "-p0"]], ids=str)
@pytest.mark.parametrize(
    "text",
    [
        pytest.param(f"{MACHINE}---\nstringData: {{a: hush}}\nkind: Secret\n", id="Secret below"),
        pytest.param(f"kind: Secret\ndata:\n  a: |\n    hush\n---\n{MACHINE}", id="Secret above"),
        pytest.param(OWNED, id="in the Secret"),
        pytest.param(MACHINE + URL, id="URL on the last line"),
        pytest.param(f"{MACHINE}{URL}    checksum: a\n" + "# b\n" * 5, id="URL on the next line"),
        pytest.param(MACHINE.replace("    format", f"{URL}    format"), id="URL between edits"),
        pytest.param(
            f'{MACHINE}    checksumType: ""\n{URL}    checksum: a\n'.replace("\n", "\r\n"),
            id="a removal just above",
        ),
        pytest.param(
            f"{MACHINE}---\ndata:\n  a: |\n    data: {{a: hush}}\n    kind: Secret\n", id="in text"
        ),
        pytest.param(
            f"{MACHINE}---\nx: &a hushed\ny: {{kind: Secret, data: {{a: *a}}}}\n", id="anchored"
        ),
    ],
)
def test_a_diff_shows_no_secret_and_applies(tmp_path, text, program):
    if not shutil.which(program[0]):
        pytest.skip(f"needs {program[0]}")
    (tmp_path / "a.yaml").write_bytes(text.encode())
    diff = diff_of(text)

    subprocess.run(program, input=diff.text.encode(), cwd=tmp_path, check=True)

    assert ("hush" in diff.text, diff.exposed) == (False, [])
    assert (tmp_path / "a.yaml").read_bytes().decode() == converted(text)[0] != text


def test_a_secret_on_a_line_that_changes_is_pointed_out():
    body = "spec: {image: {format: raw, url: 'https://me:hush@example.com/a'}}\n"

    assert diff_of(manifest("Metal3Machine", body)).exposed == [3]


def test_a_report_quotes_no_password():
    body = f"status: {{phase: 'https://me:{'hush' * 30}@example.com'}}"

    [report] = converted(manifest("Metal3Machine", body))[1]

    assert '"https://<hidden>@example.com"' in report


@pytest.mark.parametrize(
    "url", ["oci://example.com:5000/a@sha256:1", "https://example.com/a?ref=v1 me@example.com"]
)
def test_a_url_without_a_password_stays(url):
    assert without_passwords(url) == url


@pytest.mark.parametrize("text", [MACHINE + SOPS, f"{MACHINE}---\nkind: A\n{SOPS}"])
def test_an_encrypted_file_is_never_edited(text):
    result, [report] = converted(text)

    assert result == text
    assert "convert by hand: SOPS has encrypted this file; run `EDITOR=" in report


def test_an_encrypted_file_with_nothing_to_convert_draws_no_report():
    assert converted(f"apiVersion: v1\nkind: Secret\ndata: {{a: '{CIPHERTEXT}'}}\n{SOPS}")[1] == []


def test_a_file_whose_kind_is_encrypted_draws_a_warning():
    [report] = converted(f"kind: {CIPHERTEXT}\nspec: {{}}\n{SOPS}")[1]

    assert "warning: SOPS has encrypted even the kind" in report
