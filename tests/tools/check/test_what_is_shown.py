"""What reaches a terminal or a CI log: each reason once, no Secret, and no control character."""

import json
from xml.etree import ElementTree

import pytest

from keelhook.tools.report.output import Format
from tests.apiserver.policy_set import policy, rule
from tests.tools.check.checking import BORROWING, MAPPED, OLD_TEMPLATE, TEMPLATE, command

NASTY = "a\x1b[2J\x07\x9b\u202eb"


def many(text, count):
    return "---\n".join(text.replace("workers", f"workers-{number}") for number in range(count))


def test_sound_objects_take_few_lines_and_machines_get_every_finding(tmp_path, capsys):
    (tmp_path / "new.yaml").write_text(many(MAPPED, 100))
    (tmp_path / "old.yaml").write_text(many(OLD_TEMPLATE.replace("edge", "core"), 100))

    status, text = command(capsys, "check", tmp_path)
    results = json.loads(command(capsys, "check", tmp_path, "-ojson")[1])["results"]

    assert status == 0
    assert len(text.splitlines()) < 10
    assert text.count("(the first of 100)") == 3
    assert sum(len(result["findings"]) for result in results) == 300


@pytest.mark.parametrize(
    ("mode", "options", "lines"), [("deny", [], 3), ("warn", ["--strict"], 3), ("warn", [], 1)]
)
def test_what_fails_the_run_is_listed_one_by_one(
    tmp_path, capsys, monkeypatch, mode, options, lines
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.yaml").write_text(many(BORROWING, 3))
    rules = {"metal3-data-template-namespace": mode}
    config = {"apiVersion": "keelhook.io/v1", "kind": "Configuration", "rules": rules}
    (tmp_path / "config").write_text(json.dumps(config))

    _, text = command(capsys, "check", "a.yaml", "--config=config", *options)

    assert text.count("is another namespace") == lines
    assert all(f"a.yaml:{line}:9" in text for line in (15, 31, 47))


@pytest.mark.parametrize(
    "text",
    [
        "apiVersion: v1\nkind: Secret\nstringData:\n  password: *hunter2\n",
        "apiVersion: v1\nkind: Secret\nstringData:\n  password: &hunter2 [*hunter2]\n",
        "apiVersion: v1\nkind: SecretList\nitems:\n- data:\n    password: hunter2: x\n",
        "apiVersion: v1\nkind: SecretList\nitems: {password: a, password: hunter2}\n",
        "apiVersion: v1\nkind: &k Secret\ndata:\n  password: hunter2: x\n",
        "apiVersion: v1\nkind: secret\ndata: {password: a, password: hunter2}\n",
        "stringData:\n  password: hunter2: x\n",
        "secretGenerator:\n- literals: [password=hunter2}\n",
    ],
)
@pytest.mark.parametrize("arguments", ["check", "check -ojson", "convert --to v1beta2 --diff"])
def test_no_error_quotes_a_secret(tmp_path, capsys, text, arguments):
    (tmp_path / "a.yaml").write_text(text)

    status, output = command(capsys, *arguments.split(), tmp_path / "a.yaml")

    assert status or "convert" in arguments
    assert "hunter2" not in output


@pytest.mark.parametrize("output", Format)
def test_a_policys_name_stays_text(tmp_path, capsys, output):
    rules = [rule("metal3machinetemplates", "*")]
    (tmp_path / "p").write_text(json.dumps(policy(NASTY, "false", rules=rules, action="Deny")))
    (tmp_path / "a.yaml").write_text(TEMPLATE)

    status, text = command(capsys, "check", "--policies", tmp_path / "p", "-o", output, tmp_path)

    assert status == 1
    assert text.replace("\n", "").isprintable()
    if output is Format.JUNIT:
        assert ElementTree.fromstring(text).find(".//failure").get("type").startswith(r"a\x1b[2J")


def test_a_fatal_error_stays_text(tmp_path, capsys):
    status, text = command(capsys, "check", "--crds", tmp_path / NASTY, tmp_path)

    assert status == 2
    assert r"a\x1b[2J\x07\x9b\u202eb:1:1: cannot be read" in text
