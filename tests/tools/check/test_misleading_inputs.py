"""The inputs in ../shared/check, each with the result that its README calls right."""

import pytest

from tests.support.shared import shared
from tests.tools.check.checking import command


@pytest.fixture
def check(monkeypatch, capsys, kustomize_on_path):
    monkeypatch.chdir(shared("check"))
    return lambda *arguments: command(capsys, "check", "--crds", "../crds/metal3", *arguments)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("no-namespace", 2, "give it with -n [metal3-data-template-namespace]"),
        ("no-namespace --allow-unchecked", 0, "1 check not made"),
        ("no-namespace -n edge", 1, '"core" is another namespace; use "edge"'),
        ("no-namespace -n core", 0, "Checked 1 object: 0 denied, 0 warnings."),
        ("kustomize/base", 0, "Checked 1 object: 0 denied, 0 warnings."),
        ("kustomize/base kustomize/sound", 0, "Checked 1 object: 0 denied, 0 warnings."),
        ("helm-chart", 0, "`helm template ./helm-chart/charts/workers | keelhook check -`"),
        ("helm-chart", 0, "Checked 1 object: 0 denied, 0 warnings, 1 check not made."),
    ],
)
def test_status_and_words(check, arguments, status, words):
    found, output = check(*arguments.split())

    assert words in output
    assert found == status


def test_a_fault_that_only_an_overlay_makes(check):
    status, output = check("kustomize/base", "kustomize/faulty")

    assert status == 1
    assert output.splitlines()[0] == (
        "kustomize/faulty/kustomization.yaml:7:67: denied: Metal3MachineTemplate lab/workers: "
        'spec.template.spec.dataTemplate.namespace: "core" is another namespace; use "lab" or '
        "leave it out (in the build of kustomize/faulty) [metal3-data-template-namespace]"
    )


def test_each_reason_is_given_once(check):
    assert check("noise") == (
        0,
        "noise/racks.yaml:4:1: not checked: Metal3DataTemplate rack-1: spec: not all of its "
        "pools were given (the first of 6) [metal3-pool-exists]\n"
        "Checked 6 objects: 0 denied, 0 warnings, 6 checks not made.\n",
    )
