"""The webhook configurations, derived from the rules and mutators so that they cannot drift."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from keelhook.conversion import metal3
from keelhook.manifests.names import NAME, Endpoint, named
from keelhook.objects.fields import Field
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.kinds import METAL3_KINDS, NAME_LABEL
from keelhook.webhooks.model.rule import CREATE, UPDATE, Mutator
from keelhook.webhooks.model.settings import Settings

API_VERSION = "admissionregistration.k8s.io/v1"
VALIDATING = "ValidatingWebhookConfiguration"
MUTATING = "MutatingWebhookConfiguration"
PATHS = {VALIDATING: "/validate", MUTATING: "/mutate"}
#: It judges as /validate does, but always allows the write.
OBSERVE_PATH = "/observe"

_CONDITIONAL = "validate-some."
PROBE_WEBHOOK = "probe.keelhook.io"
PROBE_LABEL = "keelhook.io/probe"
PROBE_NAMESPACE = "default"

# The API server itself rewrites managedFields and generation, and a client may leave out
# resourceVersion. Any other difference sends the update to Keelhook.
_ONLY_REMOVES_FINALIZERS = """
request.operation == 'UPDATE' && has(oldObject.metadata.finalizers)
&& (!has(object.metadata.finalizers)
  || (size(object.metadata.finalizers) < size(oldObject.metadata.finalizers)
    && object.metadata.finalizers.all(f, f in oldObject.metadata.finalizers)))
&& size(object) == size(oldObject)
&& object.all(k, k == 'metadata' || (k in oldObject && object[k] == oldObject[k]))
&& [object.metadata, oldObject.metadata].all(side, side.all(k,
  k in ['finalizers', 'managedFields', 'generation', 'resourceVersion']
  || (k in object.metadata && k in oldObject.metadata
    && object.metadata[k] == oldObject.metadata[k])))
"""
_CLIENTS = {
    "old-clients": f"request.requestKind.version == '{metal3.API.old_version}'",
    "new-clients": f"request.requestKind.version != '{metal3.API.old_version}'",
}


class Enforcement(NamedTuple):
    """How far the registrations reach."""

    #: Only warn, and let every write through, even when Keelhook is down.
    observe: bool = False
    #: A LabelSelector. None or an empty one guards every namespace.
    namespace_selector: Json | None = None

    def path(self, configuration_kind: str) -> str:
        return OBSERVE_PATH if self.observe else PATHS[configuration_kind]


class ServedApis(NamedTuple):
    """What a cluster's CRDs offer. The default assumes the newest."""

    #: The kinds that are served only in the version that Keelhook converts from.
    old_only: Set[Kind] = frozenset()
    has_field: Callable[[Kind, Field], bool] = lambda kind, field: True


class _Write(NamedTuple):
    kind: Kind
    subresource: str
    operation: str


class _CallPolicy(NamedTuple):
    """How the API server calls a webhook. Writes with the same policy share a webhook."""

    fails_open: bool
    #: A key of _CLIENTS, or "" for all clients.
    clients: str


def registrations(
    endpoint: Endpoint,
    catalog: Catalog,
    settings: Settings,
    enforcement: Enforcement,
    served: ServedApis,
) -> list[Json]:
    """The validating configuration, then any mutating one."""
    judged = _rules(_judged_writes(catalog, settings), served.old_only)
    policy = _CallPolicy(fails_open=enforcement.observe, clients="")
    validating = [_webhook("validate", judged, policy), *_conditional_webhooks(catalog, policy)]
    webhooks = {VALIDATING: validating}
    if not enforcement.observe:
        webhooks[MUTATING] = list(_mutating_webhooks(catalog, served))
    selector = enforcement.namespace_selector
    selection = {"namespaceSelector": selector} if selector else {}
    return [
        _configuration(
            named(API_VERSION, kind),
            [webhook | selection for webhook in found],
            endpoint,
            enforcement.path(kind),
            fails_open=enforcement.observe,
        )
        for kind, found in webhooks.items()
    ]


def trial_registration(endpoint: Endpoint, path: str = PATHS[VALIDATING]) -> Json:
    """Guards nothing. It lets `install` try an endpoint before any write depends on it."""
    configuration = named(API_VERSION, VALIDATING, f"{NAME}-trial")
    return _configuration(configuration, [], endpoint, path, fails_open=False)


def is_observing(registration: Json | None) -> bool:
    """Whether this is the registration of an install that only observes."""
    webhooks = (registration or {}).get("webhooks", [])
    configs = [each["clientConfig"] for each in webhooks if each["name"] != PROBE_WEBHOOK]
    addresses = [each.get("url") or each["service"].get("path", "") for each in configs]
    return any(address.endswith(OBSERVE_PATH) for address in addresses)


def guarded_kinds(catalog: Catalog, settings: Settings) -> set[Kind]:
    mutated = (kind for mutator in catalog.mutators for kind in mutator.kinds)
    judged = (*_judged_writes(catalog, settings), *_conditional_writes(catalog))
    return {*(write.kind for write in judged), *mutated}


def _conditional_writes(catalog: Catalog) -> dict[_Write, list[str]]:
    """The writes that are sent only if one of their CEL conditions holds."""
    conditions = defaultdict(list)
    for rule in catalog.rules:
        for target in rule.targets:
            if target.sent_if and not target.registered:
                for operation in rule.operations:
                    conditions[_Write(target.kind, "", operation)].append(target.sent_if)
    return conditions


def _conditional_webhooks(catalog: Catalog, policy: _CallPolicy) -> Iterator[Json]:
    """One for each kind, since a condition applies to everything that its webhook matches."""
    conditions = _conditional_writes(catalog)
    for kind in dict.fromkeys(write.kind for write in conditions):
        writes = [write for write in conditions if write.kind == kind]
        any_of = dict.fromkeys(f"({cel})" for write in writes for cel in conditions[write])
        webhook = _webhook(f"{_CONDITIONAL}{kind.crd_name}", _rules(writes, frozenset()), policy)
        expression = " ".join(" || ".join(any_of).split())
        webhook["matchConditions"].insert(0, {"name": "worth-judging", "expression": expression})
        yield webhook


def _mutating_webhooks(catalog: Catalog, served: ServedApis) -> Iterator[Json]:
    for policy, writes in sorted(_mutated_writes(catalog, served).items()):
        name = "-".join(filter(None, ["mutate", "optional" * policy.fails_open, policy.clients]))
        writes_events = {"sideEffects": "NoneOnDryRun"}
        yield _webhook(name, _rules(writes, served.old_only), policy) | writes_events


def _registered_versions(kind: Kind, old_only: Set[Kind]) -> tuple[str, ...]:
    return (metal3.API.old_version,) if kind in old_only else kind.versions


def _judged_writes(catalog: Catalog, settings: Settings) -> Iterator[_Write]:
    for rule in catalog.rules:
        for kind in (target.kind for target in rule.targets if target.registered):
            yield from (_Write(kind, "", operation) for operation in rule.operations)
    for kind in settings.configured_kinds:
        yield from (_Write(kind, "", operation) for operation in (CREATE, UPDATE))


def _mutated_writes(catalog: Catalog, served: ServedApis) -> dict[_CallPolicy, list[_Write]]:
    """One call runs every mutator that fits, so each request must match a single webhook."""
    fitting: defaultdict[_Write, list[Mutator]] = defaultdict(list)
    for mutator in catalog.mutators:
        for kind in mutator.kinds:
            if not _can_act(mutator, kind, served):
                continue
            for subresource in mutator.subresources:
                for operation in mutator.operations:
                    if not subresource or operation == UPDATE:
                        fitting[_Write(kind, subresource, operation)].append(mutator)

    by_policy = defaultdict(list)
    for write, mutators in fitting.items():
        for policy in _call_policies(mutators):
            by_policy[policy].append(write)
    return by_policy


def _can_act(mutator: Mutator, kind: Kind, served: ServedApis) -> bool:
    if mutator.old_clients_only and (kind in served.old_only or kind not in METAL3_KINDS):
        return False
    return mutator.needs_field is None or served.has_field(kind, mutator.needs_field)


def _call_policies(mutators: Sequence[Mutator]) -> list[_CallPolicy]:
    for_all = [mutator for mutator in mutators if not mutator.old_clients_only]
    old = _CallPolicy(all(mutator.fails_open for mutator in mutators), "old-clients")
    new = _CallPolicy(all(mutator.fails_open for mutator in for_all), "new-clients")
    if not for_all:
        return [old]
    return [_CallPolicy(old.fails_open, "")] if old.fails_open == new.fails_open else [old, new]


def _rules(writes: Iterable[_Write], old_only: Set[Kind]) -> list[Json]:
    operations = defaultdict(set)
    for kind, subresource, operation in writes:
        resource = f"{kind.plural}/{subresource}".removesuffix("/")
        operations[kind.group, _registered_versions(kind, old_only), resource].add(operation)
    resources = defaultdict(list)
    for (group, versions, resource), found in sorted(operations.items()):
        resources[group, versions, tuple(sorted(found))].append(resource)
    return [
        {
            "apiGroups": [group],
            "apiVersions": list(versions),
            "operations": list(verbs),
            "resources": names,
        }
        for (group, versions, verbs), names in resources.items()
    ]


def _webhook(name: str, rules: list[Json], policy: _CallPolicy) -> Json:
    conditions = {policy.clients: _CLIENTS[policy.clients]} if policy.clients else {}
    conditions["more-than-removing-finalizers"] = f"!({' '.join(_ONLY_REMOVES_FINALIZERS.split())})"
    return {
        "name": f"{name}.keelhook.io",
        "rules": rules,
        "matchPolicy": "Equivalent",
        "matchConditions": [{"name": key, "expression": cel} for key, cel in conditions.items()],
        "failurePolicy": "Ignore" if policy.fails_open else "Fail",
        "sideEffects": "None",
        # Nobody should wait long for what is optional.
        "timeoutSeconds": 3 if policy.fails_open else 10,
    }


def _probe(revision: str, *, fails_open: bool) -> Json:
    """Matches only the dry run of a ConfigMap that `install` and `status` send.

    It needs no CRD. A ConfigMap without `data.call` makes the condition fail, which shows, with
    no call made, that the API server has loaded this revision of the configuration.
    """
    resources = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}
    return {
        "name": PROBE_WEBHOOK,
        "rules": [resources | {"operations": [CREATE]}],
        "namespaceSelector": {"matchLabels": {NAME_LABEL: PROBE_NAMESPACE}},
        "objectSelector": {"matchLabels": {PROBE_LABEL: revision}},
        "matchConditions": [
            {"name": "probe", "expression": "request.dryRun && object.data.call == 'true'"}
        ],
        "failurePolicy": "Ignore" if fails_open else "Fail",
        "sideEffects": "None",
        "timeoutSeconds": 5,
    }


def _configuration(
    configuration: Json, webhooks: list[Json], endpoint: Endpoint, path: str, *, fails_open: bool
) -> Json:
    identity = [configuration["kind"], configuration["metadata"]["name"]]
    content = json.dumps([*identity, webhooks, endpoint.address(path)])
    revision = hashlib.sha256(content.encode()).hexdigest()[:16]
    if endpoint.annotations:
        configuration["metadata"]["annotations"] = endpoint.annotations
    ordered = [*webhooks, _probe(revision, fails_open=fails_open)]
    # The conditional ones go last, since an overlay's JSON patch finds a webhook by its index.
    ordered.sort(key=lambda webhook: webhook["name"].startswith(_CONDITIONAL))
    configuration["webhooks"] = [
        webhook | {"admissionReviewVersions": ["v1"], "clientConfig": endpoint.client_config(path)}
        for webhook in ordered
    ]
    return configuration
