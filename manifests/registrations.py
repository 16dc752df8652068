"""The webhooks, derived from the rules and mutators so that they cannot drift."""

import hashlib
import json
import re
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from keelhook.conversion import metal3
from keelhook.manifests.concerns import concern_of_mutators, concern_of_rules
from keelhook.manifests.conditions import (
    MORE_THAN_REMOVING_FINALIZERS,
    OLD_CLIENT,
    Concern,
    Write,
    matters,
)
from keelhook.manifests.names import NAME, ServerEndpoint, named
from keelhook.manifests.served_apis import ServedApis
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

#: Every webhook whose name ends so is Keelhook's to write, and to remove.
WEBHOOK_DOMAIN = ".keelhook.io"
PROBE_WEBHOOK = "probe.keelhook.io"
PROBE_LABEL = "keelhook.io/probe"
PROBE_NAMESPACE = "default"

_SUFFIX = "[0-9a-f]{32}"

_CLIENTS = {
    "old-clients": OLD_CLIENT,
    "new-clients": f"request.requestKind.version != '{metal3.API.old_version}'",
}


class Enforcement(NamedTuple):
    """How far the registrations reach."""

    #: Only warn, and let every write through, even when Keelhook is down.
    observe: bool = False
    #: A LabelSelector. None or an empty one guards every namespace.
    namespace_selector: Json | None = None

    def path(self, configuration_kind: str, suffix: str = "") -> str:
        route = OBSERVE_PATH if self.observe else PATHS[configuration_kind]
        return f"{route}-{suffix}" if suffix else route


class _CallPolicy(NamedTuple):
    """How the API server calls a webhook. Writes with the same policy share a webhook."""

    fails_open: bool
    #: A key of _CLIENTS, or "" for all clients.
    clients: str


def guarding_webhooks(
    kind: str, catalog: Catalog, settings: Settings, enforcement: Enforcement, served: ServedApis
) -> list[Json]:
    """Those of the VALIDATING or the MUTATING configuration. They have no address yet."""
    if kind == VALIDATING:
        writes = set(_judged_writes(catalog, settings))
        judged = {write: concern_of_rules(write, catalog, served) for write in writes}
        policy = _CallPolicy(fails_open=enforcement.observe, clients="")
        webhooks = [
            _webhook("validate", judged, policy, served),
            *_conditional_webhooks(catalog, policy),
        ]
    else:
        webhooks = [] if enforcement.observe else list(_mutating_webhooks(catalog, served))
    selector = enforcement.namespace_selector
    return [webhook | ({"namespaceSelector": selector} if selector else {}) for webhook in webhooks]


def addressed(
    webhooks: list[Json], endpoint: ServerEndpoint, path: str, *, name: str, fails_open: bool
) -> list[Json]:
    """The webhooks and a probe, all pointing at `path`. `name` tells this probe from others."""
    # Without the suffix, whose rotation must not fail a probe that is under way.
    content = json.dumps([name, webhooks, endpoint.address(path.partition("-")[0])], sort_keys=True)
    revision = hashlib.sha256(content.encode()).hexdigest()[:16]
    return [
        webhook | {"admissionReviewVersions": ["v1"], "clientConfig": endpoint.client_config(path)}
        for webhook in [*webhooks, _probe(revision, fails_open=fails_open)]
    ]


def trial_registration(endpoint: ServerEndpoint, path: str = PATHS[VALIDATING]) -> Json:
    """Guards nothing. It lets `install` try an endpoint before any write depends on it."""
    name = f"{NAME}-trial"
    webhooks = addressed([], endpoint, path, name=name, fails_open=False)
    return named(API_VERSION, VALIDATING, name) | {"webhooks": webhooks}


def own_webhooks(registration: Json | None) -> list[Json]:
    webhooks = (registration or {}).get("webhooks", [])
    return [webhook for webhook in webhooks if webhook["name"].endswith(WEBHOOK_DOMAIN)]


def guards_in(registration: Json | None) -> list[Json]:
    return [webhook for webhook in own_webhooks(registration) if webhook["name"] != PROBE_WEBHOOK]


def route_of(webhook: Json) -> tuple[str, str]:
    """The route that a webhook calls, such as /validate, and the suffix of its path."""
    config = webhook["clientConfig"]
    address = config.get("url") or config["service"].get("path", "")
    route, _, suffix = address.rpartition("/")[2].partition("-")
    return f"/{route}", suffix


def new_suffix() -> str:
    """A secret that only the API server is told, by which the replicas know it."""
    return secrets.token_hex(16)


def is_suffix(text: str) -> bool:
    return re.fullmatch(_SUFFIX, text) is not None


def without_suffixes(message: str) -> str:
    """For a message of the API server, which quotes the whole URL that it called."""
    return re.sub(f"-{_SUFFIX}", "-<suffix>", message)


def suffix_of(registration: Json | None) -> str:
    """The secret in the paths of a configuration's webhooks, or "" if they have none."""
    suffixes = (route_of(webhook)[1] for webhook in own_webhooks(registration))
    return next(filter(is_suffix, suffixes), "")


def is_observing(registration: Json | None) -> bool:
    """Whether the webhooks, as they stand, only observe."""
    return any(route_of(webhook)[0] == OBSERVE_PATH for webhook in own_webhooks(registration))


def guarded_kinds(catalog: Catalog, settings: Settings) -> set[Kind]:
    mutated = (kind for mutator in catalog.mutators for kind in mutator.kinds)
    judged = (*_judged_writes(catalog, settings), *_conditional_writes(catalog))
    return {*(write.kind for write in judged), *mutated}


def _conditional_writes(catalog: Catalog) -> dict[Write, list[str]]:
    """The writes that are sent only if one of their CEL conditions holds."""
    conditions = defaultdict(list)
    for rule in catalog.rules:
        for target in rule.targets:
            if target.sent_if and not target.registered:
                for operation in rule.operations:
                    conditions[Write(target.kind, "", operation)].append(target.sent_if)
    return conditions


def _conditional_webhooks(catalog: Catalog, policy: _CallPolicy) -> Iterator[Json]:
    """One for each kind, since a condition applies to everything that its webhook matches."""
    conditions = _conditional_writes(catalog)
    for kind in dict.fromkeys(write.kind for write in conditions):
        writes = [write for write in conditions if write.kind == kind]
        concerns = {write: Concern(conditions=frozenset(conditions[write])) for write in writes}
        yield _webhook(f"validate-some.{kind.crd_name}", concerns, policy, ServedApis())


def _mutating_webhooks(catalog: Catalog, served: ServedApis) -> Iterator[Json]:
    for policy, writes in sorted(_mutated_writes(catalog, served).items()):
        name = "-".join(filter(None, ["mutate", "optional" * policy.fails_open, policy.clients]))
        old_client = "" if policy.clients == "old-clients" else OLD_CLIENT
        concerns = {
            write: concern_of_mutators(write, mutators, served, old_client=old_client)
            for write, mutators in writes.items()
        }
        yield _webhook(name, concerns, policy, served) | {"sideEffects": "NoneOnDryRun"}


def _registered_versions(kind: Kind, old_only: Set[Kind]) -> tuple[str, ...]:
    return (metal3.API.old_version,) if kind in old_only else kind.versions


def _judged_writes(catalog: Catalog, settings: Settings) -> Iterator[Write]:
    for rule in catalog.rules:
        for kind in (target.kind for target in rule.targets if target.registered):
            yield from (Write(kind, "", operation) for operation in rule.operations)
    for kind in settings.configured_kinds:
        yield from (Write(kind, "", operation) for operation in (CREATE, UPDATE))


def _mutated_writes(
    catalog: Catalog, served: ServedApis
) -> dict[_CallPolicy, dict[Write, list[Mutator]]]:
    """One call runs every mutator that fits, so each request must match a single webhook."""
    fitting: defaultdict[Write, list[Mutator]] = defaultdict(list)
    for mutator in catalog.mutators:
        for kind in mutator.kinds:
            if not _can_act(mutator, kind, served):
                continue
            for subresource in mutator.subresources:
                for operation in mutator.operations:
                    if not subresource or operation == UPDATE:
                        fitting[Write(kind, subresource, operation)].append(mutator)

    by_policy: defaultdict[_CallPolicy, dict[Write, list[Mutator]]] = defaultdict(dict)
    for write, mutators in fitting.items():
        for policy in _call_policies(mutators):
            by_policy[policy][write] = [
                mutator
                for mutator in mutators
                if policy.clients != "new-clients" or not mutator.old_clients_only
            ]
    return by_policy


def _can_act(mutator: Mutator, kind: Kind, served: ServedApis) -> bool:
    if mutator.old_clients_only and (kind in served.old_only or kind not in METAL3_KINDS):
        return False
    return (kind, mutator.needs_field) not in served.pruned


def _call_policies(mutators: Sequence[Mutator]) -> list[_CallPolicy]:
    for_all = [mutator for mutator in mutators if not mutator.old_clients_only]
    old = _CallPolicy(all(mutator.fails_open for mutator in mutators), "old-clients")
    new = _CallPolicy(all(mutator.fails_open for mutator in for_all), "new-clients")
    if not for_all:
        return [old]
    return [_CallPolicy(old.fails_open, "")] if old.fails_open == new.fails_open else [old, new]


def _rules(writes: Iterable[Write], old_only: Set[Kind]) -> list[Json]:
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
            # The API server's default, spelt out so that a stored rule compares equal.
            "scope": "*",
        }
        for (group, versions, verbs), names in resources.items()
    ]


def _webhook(
    name: str, concerns: Mapping[Write, Concern], policy: _CallPolicy, served: ServedApis
) -> Json:
    conditions = {policy.clients: _CLIENTS[policy.clients]} if policy.clients else {}
    # Both tests go by the name that 0.1.0 gave the first. A rollback replaces conditions by name,
    # and would leave one of another name in force.
    conditions["more-than-removing-finalizers"] = MORE_THAN_REMOVING_FINALIZERS
    if some_matter := matters(concerns):
        conditions["more-than-removing-finalizers"] += f" && ({some_matter})"
    return {
        "name": name + WEBHOOK_DOMAIN,
        "rules": _rules(concerns, served.old_only),
        "matchPolicy": "Equivalent",
        "matchConditions": [{"name": key, "expression": cel} for key, cel in conditions.items()],
        "failurePolicy": "Ignore" if policy.fails_open else "Fail",
        "sideEffects": "None",
        # Nobody should wait long for what is optional.
        "timeoutSeconds": 3 if policy.fails_open else 10,
    }


def _probe(revision: str, *, fails_open: bool) -> Json:
    """Matches only a labelled dry run: a command's of a ConfigMap, or a replica's of an Event.

    It needs no CRD. An object without the field that asks for a call makes the condition fail,
    which shows, with no call made, that the API server has loaded this revision of the webhooks.
    """
    resources = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps", "events"]}
    wants_call = "(request.kind.kind == 'Event' ? object.action : object.data.call) == 'true'"
    return {
        "name": PROBE_WEBHOOK,
        "rules": [resources | {"operations": [CREATE], "scope": "*"}],
        "namespaceSelector": {"matchLabels": {NAME_LABEL: PROBE_NAMESPACE}},
        "objectSelector": {"matchLabels": {PROBE_LABEL: revision}},
        "matchPolicy": "Equivalent",
        "matchConditions": [{"name": "probe", "expression": f"request.dryRun && {wants_call}"}],
        "failurePolicy": "Ignore" if fails_open else "Fail",
        "sideEffects": "None",
        "timeoutSeconds": 5,
    }
