"""Helm's templates and SOPS's encrypted files, which become manifests only later."""

from pathlib import Path

import pytest

from keelhook.tools.check.run import CheckOptions, check_paths
from keelhook.tools.sandbox.definitions import PRACTICE_CRDS
from tests.support.kustomize import save
from tests.tools.check.checking import BORROWING, TEMPLATE, brief, messages, report_on

CHART = {"chart/Chart.yaml": "apiVersion: v2\nname: workers\n"}
UNRENDERED = TEMPLATE.replace("workers", "{{ .Release.Name }}")
CIPHERTEXT = "ENC[AES256_GCM,data:c2hvcA==,iv:aXY=,tag:dGFn,type:str]"
SOPS = f"sops:\n  mac: {CIPHERTEXT}\n  version: 3.9.0\n"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("chart/templates/a.yaml", UNRENDERED, ["chart-templates"]),
        (
            "chart/templates/deep/a.yaml",
            TEMPLATE.replace("qcow2\n", '"{{ .x }}"\n'),
            ["chart-templates"],
        ),
        ("chart/templates/plain.yaml", BORROWING, ["metal3-data-template-namespace"]),
        ("chart/crds/a.yaml", UNRENDERED, ["unreadable"]),
        ("templates/a.yaml", UNRENDERED, ["unreadable"]),
    ],
    ids=["no YAML", "YAML by chance", "no template", "not rendered by Helm", "no chart"],
)
@pytest.mark.parametrize("is_named", [False, True])
def test_a_charts_templates(tmp_path, name, text, expected, is_named):
    save(tmp_path, CHART | {name: text})

    report = check_paths([tmp_path / name if is_named else tmp_path], CheckOptions())

    assert [entry.rule for _, entry in report.entries()] == expected


def test_a_chart_is_named_once_with_the_command_to_run(tmp_path, monkeypatch):
    save(tmp_path, CHART | {f"chart/templates/{name}.yaml": UNRENDERED for name in "ab"})
    monkeypatch.chdir(tmp_path / "chart")

    assert messages(check_paths([Path()], CheckOptions())) == [
        "not checked: this Helm chart's templates are not YAML yet; "
        "run `helm template . | keelhook check -`"
    ]


@pytest.mark.parametrize("layout", ["{sops}{text}", "{text}{sops}"])
def test_an_encrypted_value_is_not_judged_but_its_neighbours_are(tmp_path, layout):
    text = BORROWING.replace("diskFormat: qcow2", f"diskFormat: {CIPHERTEXT}")
    text = layout.format(sops=SOPS, text=text)

    report = report_on(tmp_path, text, crds=[PRACTICE_CRDS])

    [denial] = [entry for _, entry in report.entries() if not entry.is_unchecked]
    assert denial.place.excerpt.strip() == "namespace: core"
    assert (
        "spec.template.spec.image.diskFormat: not checked: its value holds encrypted text"
        in messages(report)
    )


def test_a_file_that_is_encrypted_whole_is_not_checked(tmp_path):
    report = report_on(tmp_path, f"apiVersion: {CIPHERTEXT}\nkind: {CIPHERTEXT}\n{SOPS}")

    assert (brief(report), report.exit_status) == (["1:1 not-checked encrypted"], 0)
