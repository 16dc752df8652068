"""`audit -o policyreport`, applied with kubectl.

POLICY_REPORT_CRDS may name a folder with the Policy Working Group's own v1alpha2 CRDs. Without it
the reports go to CRDs that take any field, which still prove their names, scopes and size.
"""

import json
import os
from pathlib import Path

import pytest

from keelhook.tools.report.model import Report, ReportedFinding, Result
from keelhook.tools.report.policy_report import API_VERSION, LEFT_OUT, as_policy_reports
from keelhook.tools.sandbox.definitions import load_crds
from keelhook.webhooks.model.verdict import Severity
from tests.support.api import eventually
from tests.support.commands import keelhook
from tests.support.stage import CRDS, main_crds
from tests.webhooks.rules.mistakes import machine
from tests.webhooks.rules.objects import namespace_object, node_class


def open_crd(kind, scope):
    group, version = API_VERSION.split("/")
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


def report_crds():
    if folder := os.environ.get("POLICY_REPORT_CRDS"):
        return load_crds([Path(folder)])
    return [open_crd("PolicyReport", "Namespaced"), open_crd("ClusterPolicyReport", "Cluster")]


@pytest.fixture(scope="module", autouse=True)
def installed(stage):
    stage.install_crds([*main_crds(), *report_crds()])


def apply(api, reports):
    applied = api.kubectl("apply", "--validate=strict", "-f-", stdin=reports)
    assert (applied.returncode, applied.stderr) == (0, "")


def stored(api, namespace=None):
    kind = "PolicyReport" if namespace else "ClusterPolicyReport"
    metadata = {"name": "keelhook", "namespace": namespace}
    return api.get({"apiVersion": API_VERSION, "kind": kind, "metadata": metadata})


def outcomes(report):
    return [(each["result"], each["policy"]) for each in report["results"]]


def test_reports_follow_the_cluster(api, stage, namespace):
    def audit_and_apply(*options):
        finished = keelhook("audit", f"--kubeconfig={stage.kubeconfig}", "-opolicyreport", *options)
        apply(api, finished.stdout)
        return finished.returncode

    api.create(namespace_object("reports-clean"))
    api.create(machine() | {"metadata": {"name": "good", "namespace": "reports-clean"}})
    faulty = machine(hostSelector={"matchLabels": {"rack": "Rack 1"}})
    faulty = api.create(faulty | {"metadata": {"name": "bad", "namespace": namespace}})
    api.create(node_class({"httpTokens": "Optional"}))

    assert audit_and_apply() == 1
    assert outcomes(stored(api, "reports-clean")) == [("pass", "keelhook")]
    assert outcomes(stored(api, namespace)) == [("fail", "metal3-host-selector")]
    assert stored(api, namespace)["results"][0]["resources"][0]["uid"] == faulty["metadata"]["uid"]

    api.patch(faulty, {"spec": {"hostSelector": {"matchLabels": {"rack": "rack-1"}}}})

    assert audit_and_apply(f"-n{namespace}") == 0
    assert stored(api, namespace)["summary"]["fail"] == 0
    assert outcomes(stored(api)) == [("warn", "imds-optional-tokens")]


def test_a_report_with_every_severity_and_too_many_results_applies(api, namespace):
    findings = tuple(ReportedFinding("a-rule", each, '<é> & "x"' * 20, "a.b") for each in Severity)
    results = [Result("g/v1", "Thing", namespace, f"t-{n}", findings) for n in range(200)]
    reports = as_policy_reports(Report(results, namespace=namespace), now=1)
    small = as_policy_reports(Report(results[:1], namespace=namespace), now=1)

    apply(api, json.dumps(small))
    assert stored(api, namespace)["results"] == small["items"][0]["results"]
    apply(api, json.dumps(reports))

    report = stored(api, namespace)
    left_out = int(report["metadata"]["annotations"][LEFT_OUT])
    assert 0 < left_out == sum(report["summary"].values()) - len(report["results"])


def test_apply_reports_stores_them_and_deletes_only_its_outdated_ones(api, stage, namespace):
    def audit(*options):
        done = keelhook("audit", f"--kubeconfig={stage.kubeconfig}", "--apply-reports", *options)
        assert done.returncode == 0, done.stderr

    def names():
        listed = api.request("GET", f"/apis/{API_VERSION}/namespaces/{namespace}/policyreports")
        return [report["metadata"]["name"] for report in listed["items"]]

    def faulty_in(home):
        faulty = machine(hostSelector={"matchLabels": {"rack": "Rack 1"}})
        return api.create(faulty | {"metadata": {"name": "bad", "namespace": home}})

    faulty = faulty_in(namespace)
    ending = api.create(namespace_object("reports-ending"))
    faulty_in("reports-ending")
    api.delete(ending)
    anothers = {"name": "another", "namespace": namespace}
    api.create({"apiVersion": API_VERSION, "kind": "PolicyReport", "metadata": anothers})

    audit()
    assert outcomes(stored(api, namespace)) == [("fail", "metal3-host-selector")]

    api.delete(faulty)
    audit("--namespace=default")
    assert names() == ["another", "keelhook"]
    audit()
    assert names() == ["another"]


def test_apply_reports_names_the_crd_that_is_missing(api, stage):
    crd = f"{CRDS}/clusterpolicyreports.wgpolicyk8s.io"
    api.request("DELETE", crd)
    eventually(lambda: "ClusterPolicyReport" not in api.http.get(f"/apis/{API_VERSION}").text)
    eventually(lambda: api.http.get(crd).status_code == 404)

    done = keelhook("audit", f"--kubeconfig={stage.kubeconfig}", "--apply-reports")
    stage.install_crds(report_crds())

    assert done.returncode == 2
    assert f"the cluster serves no ClusterPolicyReport in {API_VERSION}" in done.stderr
