"""What the replicas may do. Reads are derived from what the rules and mutators declare."""

from collections import defaultdict
from collections.abc import Iterable

from keelhook.conversion import Registry
from keelhook.conversion.provider_versions import read_families
from keelhook.manifests.kinds import CLUSTER_POLICY_REPORT, POLICY_REPORT, convertible_kinds
from keelhook.manifests.names import (
    CONVERSION_ROLE,
    HAND_BACK_JOB,
    LAST_GOOD_CONFIG_MAP,
    NAME,
    OWN_SECRET,
    named,
)
from keelhook.objects.paths import Json
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings

_GROUP = "rbac.authorization.k8s.io"
_CRDS = ("apiextensions.k8s.io", ["customresourcedefinitions"])
_REGISTRATIONS = (
    "admissionregistration.k8s.io",
    ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"],
)


def access(
    namespace: str, catalog: Catalog, settings: Settings, *, cert_manager: bool
) -> list[Json]:
    at_home = [_allow("", ["configmaps"], ["get", "patch"], [LAST_GOOD_CONFIG_MAP])]
    if not cert_manager:
        # A create can be held to one name because it is sent as a server-side apply.
        at_home.append(_allow("", ["secrets"], ["get", "create", "patch", "update"], [OWN_SECRET]))
    rules = cluster_rules(catalog, settings)
    return _grant("ClusterRole", NAME, namespace, rules) + _grant("Role", NAME, namespace, at_home)


def cluster_rules(catalog: Catalog, settings: Settings) -> list[Json]:
    """What the replicas need, whoever issues the certificate."""
    rules = [
        *_reads(catalog, settings),
        _allow(*_CRDS, ["get", "list", "watch"]),
        _allow("", ["events"], ["create"]),
        # No create, so that deleting the configurations stays the way out of an outage.
        _allow(*_REGISTRATIONS, ["get", "watch", "patch"], [NAME]),
        _allow("batch", ["jobs"], ["get", "watch"], [HAND_BACK_JOB]),
    ]
    if any(rule.reviews_access for rule in catalog.rules):
        rules.append(_allow("authorization.k8s.io", ["subjectaccessreviews"], ["create"]))
    return rules


def conversion_access(namespace: str, registry: Registry) -> list[Json]:
    """Lets the replicas keep the CRDs' caBundles in step. Only `--conversion` grants it."""
    crds = sorted(kind.crd_name for kind in convertible_kinds(registry))
    return _grant("ClusterRole", CONVERSION_ROLE, namespace, [_allow(*_CRDS, ["patch"], crds)])


def audit_rules(catalog: Catalog) -> list[Json]:
    """What `audit --apply-reports` needs."""
    # Any kind of Cluster API or of a provider may be written in an old version.
    whole = {family.group for family in read_families()}
    plurals = defaultdict(set, {_CRDS[0]: {*_CRDS[1]}})
    for kind in (*catalog.judged_kinds(), *(reads.kind for reads in catalog.kinds_read())):
        if kind.group not in whole:
            plurals[kind.group].add(kind.plural)
    read = ["get", "list"]
    policies = ["validatingadmissionpolicies", "validatingadmissionpolicybindings"]
    reports = [CLUSTER_POLICY_REPORT.plural, POLICY_REPORT.plural]
    return [
        *(_allow(group, ["*"], read) for group in sorted(whole)),
        *(_allow(group, sorted(names), read) for group, names in sorted(plurals.items())),
        _allow("admissionregistration.k8s.io", policies, read),
        _allow(POLICY_REPORT.group, reports, ["list", "create", "patch", "delete"], [NAME]),
    ]


def _reads(catalog: Catalog, settings: Settings) -> list[Json]:
    plurals = defaultdict(list)
    for reads in catalog.kinds_read():
        plurals[reads.kind.group, reads.watch].append(reads.kind.plural)
    for extra in settings.extra_kinds:
        plurals[extra.group, False].append(extra.plural)
    return [
        _allow(group, sorted(names), ["get", "list", "watch"] if watch else ["get", "list"])
        for (group, watch), names in sorted(plurals.items())
    ]


def _allow(group: str, resources: list[str], verbs: list[str], names: Iterable[str] = ()) -> Json:
    rule = {"apiGroups": [group], "resources": [*resources], "verbs": [*verbs]}
    return rule | ({"resourceNames": list(names)} if names else {})


def _grant(kind: str, name: str, namespace: str, rules: list[Json]) -> list[Json]:
    scope = namespace if kind == "Role" else None
    binding = named(f"{_GROUP}/v1", f"{kind}Binding", name, scope) | {
        "roleRef": {"apiGroup": _GROUP, "kind": kind, "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": NAME, "namespace": namespace}],
    }
    # The binding comes first, since `uninstall` finds the namespace by it.
    return [binding, named(f"{_GROUP}/v1", kind, name, scope) | {"rules": rules}]
