"""A company's own rules, installed as a package beside Keelhook."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support.api import Refused
from tests.support.commands import keelhook
from tests.support.shared import ROOT
from tests.support.stage import practice_crds

EXAMPLE = ROOT / "examples/company-rules"
RULE = "company-image-mirror"
SAMPLES = yaml.safe_load((EXAMPLE / f"company_rules/examples/{RULE}.yaml").read_text())
MESSAGE = (
    '"https://downloads.example.org/node.iso" is elsewhere; copy it to https://images.example.com/'
)


def beside(folder):
    return {**os.environ, "PYTHONPATH": str(folder)}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plug-in")
    source = shutil.copytree(EXAMPLE, folder / "source")
    offline = ["--no-index", "--no-build-isolation"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", folder / "site", source]
    subprocess.run(pip, check=True, capture_output=True)
    return folder / "site"


@pytest.fixture
def plug_in(tmp_path):
    """Makes an environment in which this source is installed as the plug-in `acme`."""

    def install(source):
        (tmp_path / "acme.py").write_text(f"from keelhook.webhooks import *\n{source}\n")
        record = tmp_path / "acme-1.dist-info"
        record.mkdir()
        (record / "METADATA").write_text("Name: acme\nVersion: 1\n")
        (record / "entry_points.txt").write_text("[keelhook.rules]\nacme = acme:RULES\n")
        return beside(tmp_path)

    return install


def check(which, *arguments, env):
    return keelhook("check", "-", *arguments, stdin=json.dumps(SAMPLES[which]), env=env)


def test_check_runs_the_example(installed):
    failing, passing = (check(which, env=beside(installed)) for which in ("failing", "passing"))

    assert (failing.returncode, passing.returncode) == (1, 0)
    assert MESSAGE in " ".join(failing.stdout.split())


def test_the_configuration_sets_its_mode(installed, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(f"apiVersion: keelhook.io/v1\nrules: {{{RULE}: warn}}\n")

    done = check("failing", f"--config={config}", env=beside(installed))

    assert done.returncode == 0
    assert RULE in done.stdout


def test_explain_shows_its_docstring_and_example(installed):
    shown = " ".join(keelhook("explain", RULE, env=beside(installed)).stdout.split())

    assert "Servers boot only images from the company's mirror." in shown
    assert "https://downloads.example.org/node.iso" in shown


def test_the_api_server_enforces_it(installed, stage, api, namespace, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed))
    stage.install_crds(practice_crds())
    stage.start_keelhook(conversion=False)
    failing, passing = (
        SAMPLES[which] | {"metadata": {"name": which, "namespace": namespace}}
        for which in ("failing", "passing")
    )

    api.create(passing)
    with pytest.raises(Refused) as refusal:
        api.create(failing)

    assert refusal.value.causes == [f"spec.image.url: {MESSAGE} [keelhook: {RULE}]"]


def test_rbac_and_the_chart_follow_its_targets_and_reads(plug_in):
    env = plug_in(
        'WIDGETS = Target(Kind("acme.io", "Widget", "widgets", ("v1",)))\n'
        'POOLS = Reads(Kind("acme.io", "Pool", "pools", ("v1",)))\n'
        'RULES = [Rule("acme-widget", View, lambda *_: (), (WIDGETS,), reads=(POOLS,))]'
    )

    objects = list(yaml.safe_load_all(keelhook("manifests", env=env).stdout))

    def holders_of(resource):
        return {obj["kind"] for obj in objects if f'"{resource}"' in json.dumps(obj)}

    assert holders_of("pools") == {"ClusterRole"}
    for_chart = yaml.safe_load(keelhook("manifests", "--for-chart", env=env).stdout)
    assert "acme-widget" in for_chart["ruleIds"]
    [audited] = [rule for rule in for_chart["auditRules"] if rule["apiGroups"] == ["acme.io"]]
    assert audited["resources"] == ["pools", "widgets"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        pytest.param(
            "import acme_helpers",
            "ModuleNotFoundError: No module named 'acme_helpers'",
            id="fails to import",
        ),
        pytest.param("raise SystemExit(0)", "SystemExit: 0", id="exits as if all were well"),
        pytest.param(
            'RULES = [Rule("metal3-image", View, lambda *_: (), ())]',
            'the rule id "metal3-image" is already taken; choose another',
            id="repeats a built-in id",
        ),
        pytest.param(
            'RULES = [Rule("acme-a", View, lambda *_: (), ())] * 2',
            'the rule id "acme-a" is already taken; choose another',
            id="repeats its own id",
        ),
        pytest.param(
            'RULES = [Rule("Acme A", View, lambda *_: (), ())]',
            '"Acme A" cannot be a rule id; use up to 63 lower-case letters, digits and hyphens',
            id="has an id that the audit log would drop",
        ),
        pytest.param("RULES = 7", "its entry point must name a sequence of Rule", id="no rules"),
    ],
)
def test_a_faulty_plug_in_stops_the_command(plug_in, source, cause):
    done = check("passing", env=plug_in(source))

    assert done.returncode == 2
    assert f'the plug-in "acme" (acme:RULES) cannot be used: {cause}' in done.stderr


@pytest.mark.parametrize("command", ["serve --port=0", "explain", "manifests"])
def test_other_commands_stop_too(plug_in, command, tmp_path):
    env = plug_in("import acme_helpers") | {"XDG_STATE_HOME": str(tmp_path)}

    done = keelhook(*command.split(), env=env)

    assert (done.returncode, done.stdout) == (2, "")
    assert 'the plug-in "acme"' in done.stderr
