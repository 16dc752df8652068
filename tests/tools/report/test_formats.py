import json
from xml.etree import ElementTree

import pytest

from keelhook.tools.report.model import Inventory, OldWriter, Place, Report, ReportedFinding, Result
from keelhook.tools.report.output import Format, render
from keelhook.webhooks.model.verdict import Severity


def sample(file="a.yaml", name="one", message="is wrong", excerpt="  名: {key: x}"):
    place = Place(file, 3, 7, excerpt, 6)
    entries = (
        ReportedFinding("schema", Severity.DENY, message, "spec.key", place),
        ReportedFinding("hosts", Severity.NOT_CHECKED, "not checked: no host was given", "", place),
    )
    return Report(
        results=[Result("g/v1", "Thing", "edge", name, entries, Place(file))],
        problems=[
            ReportedFinding(
                "unreadable", Severity.ERROR, "is broken", place=Place("b c.yaml", 2, 1)
            )
        ],
        skipped=1,
    )


def shown(report, output, **options):
    return "\n".join(render(report, output, **options))


SUMMARY = (
    "Checked 1 object: 1 denied, 0 warnings, 1 check not made, 1 error. "
    "No rule applies to 1 other object."
)


def test_text():
    assert shown(sample(), Format.TEXT).splitlines() == [
        "a.yaml:3:7: denied: Thing edge/one: spec.key: is wrong [schema]",
        "    3 |   名: {key: x}",
        "      |        ^",
        "a.yaml:3:7: not checked: Thing edge/one: no host was given [hosts]",
        "b c.yaml:2:1: error: is broken [unreadable]",
        SUMMARY,
    ]


def test_github():
    assert shown(sample("a,b:c.yaml", message="100%"), Format.GITHUB).splitlines() == [
        "::error file=a%2Cb%3Ac.yaml,line=3,col=7,title=schema::Thing edge/one: spec.key: 100%25",
        "::notice file=a%2Cb%3Ac.yaml,line=3,col=7,title=hosts::Thing edge/one: not checked: "
        "no host was given",
        "::error file=b c.yaml,line=2,col=1,title=unreadable::is broken",
        SUMMARY,
    ]


def test_json_version_1():
    assert json.loads(shown(sample(), Format.JSON)) == json.loads("""{
      "version": 1, "allowed": false,
      "summary": {"objects": 1, "skipped": 1,
        "findings": {"deny": 1, "warn": 0, "audit": 0, "not-checked": 1, "error": 1}},
      "results": [{"apiVersion": "g/v1", "kind": "Thing", "namespace": "edge", "name": "one",
        "file": "a.yaml", "line": 1, "column": 1, "allowed": false, "findings": [
          {"rule": "schema", "severity": "deny", "field": "spec.key", "message": "is wrong",
           "file": "a.yaml", "line": 3, "column": 7},
          {"rule": "hosts", "severity": "not-checked", "field": "",
           "message": "not checked: no host was given",
           "file": "a.yaml", "line": 3, "column": 7}]}],
      "problems": [{"rule": "unreadable", "severity": "error", "field": "", "message": "is broken",
        "file": "b c.yaml", "line": 2, "column": 1}]}""")


def test_sarif():
    (run,) = json.loads(shown(sample(message="see [x](http://y)"), Format.SARIF))["runs"]

    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [
        "hosts",
        "schema",
        "unreadable",
    ]
    assert [result["level"] for result in run["results"]] == ["error", "note", "error"]
    assert run["results"][0]["message"]["text"] == r"Thing edge/one: spec.key: see \[x\](http://y)"
    assert run["results"][2]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "b%20c.yaml"},
        "region": {"startLine": 2, "startColumn": 1},
    }


def test_sarif_doubles_braces():
    (run,) = json.loads(shown(sample(message="${A} is {0}"), Format.SARIF))["runs"]

    assert run["results"][0]["message"]["text"] == "Thing edge/one: spec.key: ${{A}} is {{0}}"


def test_sarif_gives_what_is_in_a_cluster_a_physical_location():
    entries = (ReportedFinding("schema", Severity.DENY, "is wrong", "spec.key"),)
    report = Report(
        [Result("g/v1", "Thing", namespace, "a:b", entries) for namespace in ("edge", "")],
        [ReportedFinding("unreadable", Severity.ERROR, "no permission")],
    )

    results = json.loads(shown(report, Format.SARIF))["runs"][0]["results"]

    assert [result["locations"][0]["physicalLocation"] for result in results] == [
        {"artifactLocation": {"uri": uri}, "region": {"startLine": 1, "startColumn": 1}}
        for uri in ("cluster/edge/Thing/a%3Ab", "cluster/Thing/a%3Ab", "cluster")
    ]
    assert len({each["partialFingerprints"]["primaryLocationLineHash"] for each in results}) == 3


def test_objects_without_a_schema_are_counted_before_the_summary():
    report = sample()
    report.without_schema = 3

    assert shown(report, Format.TEXT).splitlines()[-2:] == [
        "3 objects had no schema, so the API server may still refuse them. Save your cluster's "
        "CRDs with `kubectl get crds -o yaml > crds.yaml`, and add `--crds crds.yaml`.",
        SUMMARY,
    ]
    assert json.loads(shown(report, Format.JSON))["summary"]["withoutSchema"] == 3


def test_junit():
    root = ElementTree.fromstring(shown(sample(message="<b>é</b>"), Format.JUNIT))

    totals = {"tests": "2", "failures": "1", "errors": "1", "skipped": "0"}
    assert root.attrib == {"name": "keelhook", **totals}
    failure = root.find("testsuite[@name='a.yaml']/testcase[@name='Thing edge/one']/failure")
    assert failure.text == "a.yaml:3:7: spec.key: <b>é</b> [schema]"


@pytest.mark.parametrize(("strict", "failures"), [(False, "0"), (True, "1")])
def test_junit_fails_on_a_warning_only_when_strict(strict, failures):
    result = Result("g/v1", "Thing", "", "one", (ReportedFinding("r", Severity.WARN, "hm"),))

    root = ElementTree.fromstring(shown(Report([result], strict=strict), Format.JUNIT))

    assert root.get("failures") == failures


@pytest.mark.parametrize("output", list(Format))
def test_text_from_a_file_stays_text(output):
    nasty = "::stop-commands::x\x1b[2J\x9b\u202e\udce9\x00\r\n::error::forged ##[error]]]>"
    report = sample(nasty, nasty, nasty, nasty)
    report.inventory = Inventory([OldWriter(nasty, "Thing", 1)])

    text = shown(report, output)

    assert text.replace("\n", "").isprintable()
    commands = [line for line in text.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == (3 if output is Format.GITHUB else 0)
    assert "##[" not in text
    if output is Format.JSON:
        assert json.loads(text)["results"][0]["name"] == nasty
    if output is Format.JUNIT:
        assert ElementTree.fromstring(text).get("tests") == "2"
