import json

from keelhook.tools.report.model import Report, ReportedFinding, Result
from keelhook.tools.report.output import AuditFormat, Format
from keelhook.tools.report.policy_report import LEFT_OUT, as_policy_reports
from keelhook.webhooks.model.verdict import Severity

DENIED = ReportedFinding("a-rule", Severity.DENY, "is wrong", "spec.key")
UNLISTED = ReportedFinding("unreadable", Severity.ERROR, "no permission to list things")


def thing(namespace, *entries, name="one"):
    return Result("g/v1", "Thing", namespace, name, entries)


def reports(report):
    items = as_policy_reports(report, now=7)["items"]
    return {(item["kind"], item["metadata"].get("namespace")): item for item in items}


def test_a_report_for_each_namespace_and_one_for_the_cluster():
    every_severity = [ReportedFinding("a-rule", severity, "hm") for severity in Severity]

    found = reports(
        Report([thing("a"), thing("b", *every_severity), thing("", DENIED)], [UNLISTED])
    )

    zeros = dict.fromkeys(["pass", "fail", "warn", "error", "skip"], 0)
    assert {key: each["summary"] for key, each in found.items()} == {
        ("ClusterPolicyReport", None): zeros | {"fail": 1, "error": 1},
        ("PolicyReport", "a"): zeros | {"pass": 1},
        ("PolicyReport", "b"): zeros | {"fail": 1, "warn": 2, "error": 1, "skip": 1},
    }


def test_a_result_names_its_rule_object_and_field():
    result = Result("g/v1", "Thing", "a", "one", (DENIED,), uid="1-2")

    assert reports(Report([result]))["PolicyReport", "a"]["results"] == json.loads("""[{
      "source": "keelhook", "policy": "a-rule", "rule": "a-rule", "result": "fail",
      "severity": "high", "scored": true, "timestamp": {"seconds": 7, "nanos": 0},
      "message": "spec.key: is wrong", "properties": {"field": "spec.key"},
      "resources": [
        {"apiVersion": "g/v1", "kind": "Thing", "namespace": "a", "name": "one", "uid": "1-2"}]
    }]""")


def test_a_clean_cluster_has_a_report_that_replaces_the_last():
    assert reports(Report())["ClusterPolicyReport", None]["results"] == []


def test_an_audit_of_one_namespace_leaves_the_clusters_report_alone():
    found = reports(Report([thing("a")], [UNLISTED], namespace="a"))

    assert [*found] == [("PolicyReport", "a")]
    assert [each["result"] for each in found["PolicyReport", "a"]["results"]] == ["error", "pass"]


def test_a_full_report_keeps_failures_and_counts_what_it_leaves_out():
    passing = [thing("a", name=f"thing-{number}") for number in range(3000)]

    found = reports(Report([*passing, thing("a", DENIED)]))["PolicyReport", "a"]

    assert len(json.dumps(found, separators=(",", ":"))) < 256 * 1024
    assert (found["results"][0]["result"], found["summary"]["pass"]) == ("fail", 3000)
    assert len(found["results"]) + int(found["metadata"]["annotations"][LEFT_OUT]) == 3001


def test_audit_has_every_format_of_check():
    assert set(AuditFormat) == {*Format, "policyreport"}
