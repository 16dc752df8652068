"""The chart's values that only a kubelet can judge."""

from keelhook.tools.report.policy_report import API_VERSION
from tests.apiserver.installs import machine
from tests.apiserver.test_policy_reports import report_crds
from tests.pods.cluster import PATIENCE
from tests.support.api import eventually


def test_on_the_nodes_network_and_another_port_denials_are_made_and_logged(cluster):
    privileged = "pod-security.kubernetes.io/enforce=privileged"
    cluster.kubectl("label", "namespace", cluster.home, privileged, "--overwrite")

    with cluster.no_write_fails(versions=["v1beta2"]):
        cluster.helm_deploy(hostNetwork=True, port=10260, replicaCount=1)
        [pod] = cluster.await_enforcing()

    assert pod["status"]["podIP"] == pod["status"]["hostIP"]
    logged = cluster.logged(pod)
    assert [line["url"] for line in logged if "url" in line] == ["https://[::]:10260"]
    denial = next(line for line in logged if line["message"] == "denied")
    me = cluster.kubectl("auth", "whoami", "-ojsonpath={.status.userInfo.username}").stdout
    assert (denial["user"], denial["refusedBy"]) == (me, ["metal3-data-template-namespace"])


def test_the_scheduled_audit_stores_a_standing_violation(cluster):
    def reports(path):
        return cluster.api.request("GET", f"/apis/{API_VERSION}/{path}")["items"]

    def ended_job():
        path = f"/apis/batch/v1/namespaces/{cluster.home}/jobs/now"
        status = cluster.api.request("GET", path)["status"]
        return (status.get("succeeded") or status.get("failed")) and status

    cluster.install_crds(report_crds())
    cluster.api.create(machine(cluster.tenant, "stray", data_from="other"))
    cluster.helm_deploy(replicaCount=1, audit={"schedule": "0 3 1 1 *"})

    cluster.kubectl("create", "job", "now", "--from=cronjob/keelhook-audit")

    assert eventually(ended_job, PATIENCE).get("succeeded"), cluster.kubectl("logs", "job/now")
    [report] = reports(f"namespaces/{cluster.tenant}/policyreports")
    failed = [each["policy"] for each in report["results"] if each["result"] == "fail"]
    assert failed == ["metal3-data-template-namespace"]
    # A right that the Job lacked would show here, as an error or a skip.
    assert [report.get("results", []) for report in reports("clusterpolicyreports")] == [[]]
