"""Stores an audit in the cluster, as PolicyReports."""

import time
from collections.abc import Iterator

from keelhook.app.cluster.client import METADATA_LIST, ApiError, Client, path_of
from keelhook.manifests.kinds import CLUSTER_POLICY_REPORT, POLICY_REPORT
from keelhook.manifests.names import NAME, title
from keelhook.objects.errors import UserError
from keelhook.tools.discovery import Discovery
from keelhook.tools.report.model import Report
from keelhook.tools.report.policy_report import as_policy_reports
from keelhook.webhooks.model.verdict import Severity

_OURS = {
    "fieldSelector": f"metadata.name={NAME}",
    "labelSelector": f"app.kubernetes.io/managed-by={NAME}",
}


def require_report_crds(client: Client) -> None:
    discovery = Discovery(client)
    for kind in (POLICY_REPORT, CLUSTER_POLICY_REPORT):
        served = discovery.find(kind.group, kind.name)
        if served is None or kind.versions[0] not in served.versions:
            raise UserError(
                f"the cluster serves no {kind.name} in {kind.api_version()};"
                " install the CRDs of Kubernetes' Policy Working Group"
            )


def publish(client: Client, report: Report) -> None:
    """Stores all that it can. Raises UserError with what it could not."""
    if failures := [*_failures(client, report)]:
        raise UserError("\n".join(failures))


def _failures(client: Client, report: Report) -> Iterator[str]:
    covered = set()
    for obj in as_policy_reports(report, now=int(time.time()))["items"]:
        namespace = obj["metadata"].get("namespace")
        covered.add(namespace)
        kind = POLICY_REPORT if namespace else CLUSTER_POLICY_REPORT
        try:
            client.apply(path_of(kind, NAME, namespace), obj)
        except ApiError as error:
            # A namespace that is being deleted takes nothing new, and may stay so for long.
            if error.status != 404 and "is being terminated" not in str(error):
                yield f"{title(obj)} was not stored: {error}"
    # After a partial audit, a namespace may lack results only because nobody looked.
    if not report.namespace and not report.counts()[Severity.ERROR]:
        for namespace in sorted(_namespaces_with_reports(client) - covered):
            try:
                client.request("DELETE", path_of(POLICY_REPORT, NAME, namespace))
            except ApiError as error:
                if error.status != 404:
                    yield f"the outdated PolicyReport {namespace}/{NAME} was not deleted: {error}"


def _namespaces_with_reports(client: Client) -> set[str]:
    pages = client.pages(path_of(POLICY_REPORT), query=_OURS, accept=METADATA_LIST)
    return {obj["metadata"]["namespace"] for page in pages for obj in page["items"] or ()}
