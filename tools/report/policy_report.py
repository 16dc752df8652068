"""An audit as the PolicyReports of Kubernetes' Policy Working Group, for `kubectl apply`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

from keelhook.objects.paths import Json
from keelhook.tools.report.model import Report, ReportedFinding, Result
from keelhook.tools.report.safe import printable
from keelhook.webhooks.model.verdict import Severity

API_VERSION = "wgpolicyk8s.io/v1alpha2"
LEFT_OUT = "keelhook.io/results-left-out"
_NAME = "keelhook"

#: The most urgent first. Results are listed, and kept, in this order.
_OUTCOMES = ("error", "fail", "warn", "skip", "pass")
_OUTCOME_AND_SEVERITY = {
    Severity.ERROR: ("error", "high"),
    Severity.DENY: ("fail", "high"),
    Severity.WARN: ("warn", "medium"),
    Severity.AUDIT: ("warn", "low"),
    Severity.NOT_CHECKED: ("skip", "info"),
}
# `kubectl apply` copies an object into an annotation, and those may hold 256 KiB in all.
_MOST_BYTES = 250_000


def as_policy_reports(report: Report, *, now: int) -> Json:
    """A List with a report for each namespace, and one for the cluster. `now` is Unix time.

    An audit of one namespace gives only that namespace's report, so that applying it cannot
    overwrite what a full audit found about the cluster.
    """
    by_namespace: defaultdict[str, list[Json]] = defaultdict(list)
    by_namespace[report.namespace] = [_finding(problem) for problem in report.problems]
    for result in report.results:
        by_namespace[result.namespace] += _results_of(result)
    reports = [_report(name, by_namespace[name], now) for name in sorted(by_namespace)]
    return {"apiVersion": "v1", "kind": "List", "items": reports}


def _results_of(result: Result) -> Iterator[Json]:
    resource = {
        "apiVersion": result.api_version,
        "kind": result.kind,
        "namespace": result.namespace,
        "name": result.name,
        "uid": result.uid,
    }
    about = {"resources": [{key: value for key, value in resource.items() if value}]}
    for entry in result.entries:
        yield _finding(entry) | about
    if not result.entries:
        yield {"policy": _NAME, "rule": "all-rules", "result": "pass"} | about


def _finding(entry: ReportedFinding) -> Json:
    outcome, severity = _OUTCOME_AND_SEVERITY[entry.severity]
    return {
        "policy": printable(entry.rule),
        "rule": printable(entry.rule),
        "result": outcome,
        "severity": severity,
        "message": printable(str(entry)),
        **({"properties": {"field": printable(entry.field)}} if entry.field else {}),
    }


def _report(namespace: str, results: list[Json], now: int) -> Json:
    counts = Counter(result["result"] for result in results)
    kept = [*_as_many_as_fit(results, now)]
    metadata: Json = {
        "name": _NAME,
        "labels": {"app.kubernetes.io/managed-by": _NAME},
        "annotations": {LEFT_OUT: str(len(results) - len(kept))},
    }
    return {
        "apiVersion": API_VERSION,
        "kind": "PolicyReport" if namespace else "ClusterPolicyReport",
        "metadata": metadata | ({"namespace": namespace} if namespace else {}),
        "summary": {outcome: counts[outcome] for outcome in _OUTCOMES},
        "results": kept,
    }


def _as_many_as_fit(results: list[Json], now: int) -> Iterator[Json]:
    common = {"source": _NAME, "scored": True, "timestamp": {"seconds": now, "nanos": 0}}
    room = _MOST_BYTES
    for result in sorted(results, key=lambda result: _OUTCOMES.index(result["result"])):
        text = json.dumps(whole := result | common, separators=(",", ":"))
        # kubectl spells each of these three with six bytes, and a comma follows the result.
        room -= len(text) + 5 * sum(map(text.count, "<>&")) + 1
        if room < 0:
            return
        yield whole
