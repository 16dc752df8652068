"""Which of a cluster's CRDs Keelhook can convert."""

from collections.abc import Iterable

from keelhook.app.cluster.client import CRD, Client, path_of
from keelhook.conversion import Table
from keelhook.manifests.served_apis import served_versions
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json

#: clusterctl merges CAPM3's Service into each CRD, and the API server refuses it beside a URL.
UPGRADE_HAZARD = "`clusterctl upgrade` fails half-way on a CRD that is converted at a URL"
UPGRADE_ADVICE = "run `keelhook uninstall --conversion` before it"


def read_crds(client: Client, kinds: Iterable[Kind]) -> dict[Kind, Json]:
    found = {kind: client.get(path_of(CRD, kind.crd_name)) for kind in kinds}
    return {kind: crd for kind, crd in found.items() if crd}


def unknown_versions(crd: Json, table: Table) -> list[str]:
    # Unserved versions count too: objects may still be stored in them.
    return sorted({version["name"] for version in crd["spec"]["versions"]} - _known(table))


def why_not_convertible(crd: Json, table: Table) -> str | None:
    versions = {version["name"] for version in crd["spec"]["versions"]}
    if unknown := unknown_versions(crd, table):
        return f"Keelhook cannot convert {', '.join(unknown)}"
    if len(versions) == 1:
        return f"it has only {versions.pop()}"
    old = table.old_version
    return f"it serves only {old}" if served_versions(crd) == {old} else None


def may_have_stale_cache(crd: Json) -> bool:
    """Whether its converter is as release 0.1.0 set it, whose v1beta1 lacks the notes of zeros."""
    webhook = crd["spec"].get("conversion", {}).get("webhook", {})
    return bool(webhook.get("conversionReviewVersions") == ["v1"])


def _known(table: Table) -> set[str]:
    return {table.old_version, table.new_version}
