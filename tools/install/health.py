"""Checks on an installed Keelhook. Whatever is wrong comes with its remedy."""

from collections.abc import Iterator, Mapping, Set
from datetime import datetime

from keelhook.app.cluster.client import Client, path_of
from keelhook.conversion import Registry, Table, built_in_registry
from keelhook.manifests.deployment import MIN_REPLICAS
from keelhook.manifests.kinds import DEPLOYMENT, convertible_kinds
from keelhook.manifests.names import (
    INJECT_CA_FROM,
    NAME,
    Endpoint,
    address_of,
)
from keelhook.manifests.registrations import (
    MUTATING,
    PROBE_WEBHOOK,
    VALIDATING,
    Enforcement,
    guarded_kinds,
    is_observing,
    registrations,
)
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.install import crds
from keelhook.tools.install.certificate_health import CertificateCheckup
from keelhook.tools.install.diagnosis import Diagnosis, Level
from keelhook.tools.install.installed import read_registrations, registered_endpoint
from keelhook.tools.install.objects import title
from keelhook.tools.install.owners import tool_of
from keelhook.tools.install.permissions import resources_not_granted
from keelhook.tools.install.probe import NO_PROBE, why_unanswered, why_unconverted, why_unlisted
from keelhook.tools.install.records import ConverterRecord, InstallRecord
from keelhook.tools.install.selectors import spell_selector
from keelhook.webhooks.catalog import BUILT_IN
from keelhook.webhooks.model.catalog import Catalog

__all__ = ["Diagnosis", "Level", "examine"]

# With the API server's defaults, for those that a registration leaves out.
_WHEN_CALLED: Json = {
    "failurePolicy": "Fail",
    "matchPolicy": "Equivalent",
    "matchConditions": [],
    "objectSelector": {},
    "namespaceSelector": {},
}


def examine(
    client: Client, now: datetime, catalog: Catalog = BUILT_IN, registry: Registry | None = None
) -> Iterator[Diagnosis]:
    tables = convertible_kinds(registry or built_in_registry())
    registered = read_registrations(client)
    endpoint = registered_endpoint(registered)
    if endpoint is None:
        yield Diagnosis(Level.PROBLEM, "Keelhook is not registered", "run `keelhook install`")
        for crd in crds.read_crds(client, tables).values():
            if crds.converted_by_keelhook(crd, None):
                remedy = "run `keelhook install --conversion`, or `keelhook uninstall`"
                yield Diagnosis(Level.PROBLEM, f"{title(crd)} still calls Keelhook", remedy)
        return
    checkup = _Checkup(client, endpoint, registered.get(VALIDATING), now)
    settings = checkup.record.settings()
    found = crds.read_crds(client, {*tables, *guarded_kinds(catalog, settings)})
    found = dict(sorted(found.items(), key=lambda item: item[0].name))
    served = crds.served_apis(found, tables)
    wanted = registrations(endpoint, catalog, settings, checkup.enforcement, served)
    for each in wanted:
        yield from checkup.registration(each, registered.get(each["kind"]))
    if VALIDATING in registered:
        yield checkup.mode(registered)
    yield from checkup.expiry()
    yield from checkup.replicas()
    yield from checkup.permissions(catalog)
    yield from checkup.coverage(wanted, registered, found, served.old_only)
    for kind, crd in found.items():
        if kind in tables:
            yield checkup.converter(kind, crd, tables[kind])
    if any(crds.converted_by_keelhook(crd, endpoint) for crd in found.values()):
        yield from checkup.conversion_hazards()


class _Checkup:
    def __init__(
        self, client: Client, endpoint: Endpoint, validator: Json | None, now: datetime
    ) -> None:
        self.record = InstallRecord.on(validator) or InstallRecord()
        self.enforcement = Enforcement(is_observing(validator), self.record.namespace_selector)
        self._client = client
        self._endpoint = endpoint
        self._answers = True
        self._certificate = CertificateCheckup(client, endpoint, now)
        where = f" --url {endpoint.url} --cert-dir DIR" if endpoint.url else ""
        self._install = f"keelhook install{where}"
        self._tool = tool = tool_of(validator)
        self._register_again = (
            f"have {tool} apply Keelhook's manifests again" if tool else f"run `{self._install}`"
        )
        self._see_log = (
            "see the log of `keelhook serve`"
            if endpoint.url
            else f"see `kubectl -n {endpoint.namespace} logs deploy/{NAME}`"
        )

    def registration(self, wanted: Json, registration: Json | None) -> Iterator[Diagnosis]:
        kind, again = wanted["kind"], self._register_again
        if registration is None:
            yield Diagnosis(Level.PROBLEM, f"{kind} {NAME} is missing", again)
            return
        name, webhooks = title(registration), registration.get("webhooks", [])
        address = self._endpoint.address(self.enforcement.path(kind))
        for webhook in webhooks:
            if address_of(webhook["clientConfig"]) != address:
                message = f"{name}: {webhook['name']} points away from {self._endpoint}"
                yield Diagnosis(Level.PROBLEM, message, again)
        # The probe cannot see these: it is a webhook of its own.
        edits = list(_changed_settings(wanted, registration))
        for webhook_name, key in edits:
            # Some managed platforms add a namespaceSelector to every webhook.
            level = Level.WARNING if key == "namespaceSelector" else Level.PROBLEM
            yield Diagnosis(level, f"{name}: the {key} of {webhook_name} was changed", again)
        stale = any(self._certificate.is_stale(webhook["clientConfig"]) for webhook in webhooks)
        if stale:
            yield Diagnosis(Level.PROBLEM, f"{name} has a stale caBundle", again)
        if complaint := why_unanswered(self._client, registration):
            self._answers = False
            revive = self._see_log
            if not self.enforcement.observe:
                revive += "; to let writes through meanwhile, run `keelhook uninstall`"
            probe_is_off = complaint == NO_PROBE or (PROBE_WEBHOOK, "failurePolicy") in edits
            message = f"{name} does not answer: {complaint}"
            yield Diagnosis(Level.PROBLEM, message, again if stale or probe_is_off else revive)
        else:
            yield Diagnosis(Level.OK, f"{name} answers at {self._endpoint}")

    def mode(self, registered: Mapping[str, Json]) -> Diagnosis:
        webhooks = registered[VALIDATING].get("webhooks", [])
        guards = (each for each in webhooks if each["name"] != PROBE_WEBHOOK)
        selector = next((each.get("namespaceSelector") for each in guards), None)
        where = f"the namespaces with {spell_selector(selector)}" if selector else "all namespaces"
        if not self.enforcement.observe:
            return Diagnosis(Level.OK, f"enforcing in {where}")
        if MUTATING in registered:
            message = f"observing in {where}, but {MUTATING} {NAME} can still change writes"
            return Diagnosis(Level.PROBLEM, message, self._register_again)
        return Diagnosis(Level.OK, f"observing in {where}: rules warn, and no write is refused")

    def expiry(self) -> Iterator[Diagnosis]:
        return self._certificate.expiry(self._install, self._see_log)

    def replicas(self) -> Iterator[Diagnosis]:
        if self._endpoint.url:
            return
        deployment = self._client.get(path_of(DEPLOYMENT, NAME, self._endpoint.namespace)) or {}
        ready = deployment.get("status", {}).get("readyReplicas", 0)
        if ready < MIN_REPLICAS:
            remedy = f"see `kubectl -n {self._endpoint.namespace} describe deploy,pods`"
            yield Diagnosis(
                Level.WARNING, f"{ready} of at least {MIN_REPLICAS} replicas are ready", remedy
            )
        else:
            yield Diagnosis(Level.OK, f"{ready} replicas are ready")

    def permissions(self, catalog: Catalog) -> Iterator[Diagnosis]:
        if self._endpoint.url:
            return
        if lacking := resources_not_granted(self._client, catalog, self.record.settings()):
            message = f"ClusterRole {NAME} lacks rights that the rules need: {', '.join(lacking)}"
            yield Diagnosis(Level.PROBLEM, message, self._register_again)

    def coverage(
        self,
        wanted: list[Json],
        registered: Mapping[str, Json],
        found: Mapping[Kind, Json],
        old_only: Set[Kind],
    ) -> Iterator[Diagnosis]:
        missing = set()
        for each in wanted:
            if each["kind"] in registered:
                missing |= _matches(each) - _matches(registered[each["kind"]])
        outdated = {crd_name for crd_name, *_ in missing}
        if names := [kind.name for kind in found if kind.crd_name in outdated]:
            message = f"the webhooks are not registered as these CRDs need: {', '.join(names)}"
            yield Diagnosis(Level.PROBLEM, message, self._register_again)
        for kind, crd in found.items():
            served = crds.served_versions(crd)
            if kind not in old_only and served.isdisjoint(kind.versions):
                message = f"{kind.name} is not guarded: Keelhook knows none of its versions"
                remedy = f"use a Keelhook that knows {' or '.join(sorted(served))}"
                yield Diagnosis(Level.WARNING, message, remedy)

    def converter(self, kind: Kind, crd: Json, table: Table) -> Diagnosis:
        take = f"run `{self._install} --conversion`"
        config = crds.converter_of(crd)
        if config and crds.converted_by_keelhook(crd, self._endpoint):
            if fault := self._conversion_fault(kind, crd, table, config, take):
                return Diagnosis(
                    Level.PROBLEM, f"{kind.name} is converted by Keelhook, but {fault[0]}", fault[1]
                )
            return self._stored_objects(kind, table)
        by = f"{kind.name} is converted by {crds.describe_address(config) if config else 'nobody'}"
        if reason := crds.why_not_convertible(crd, table):
            return Diagnosis(Level.OK, f"{by}: {reason}")
        if self.record.conversion or ConverterRecord.on(crd):
            message = f"{by}, not by Keelhook; it was upgraded or added since the install"
            return Diagnosis(Level.PROBLEM, message, take)
        if config is None and not self.enforcement.observe:
            return Diagnosis(
                Level.WARNING, f"{by}, so {table.old_version} clients lose fields", take
            )
        return Diagnosis(Level.OK, by)

    def conversion_hazards(self) -> Iterator[Diagnosis]:
        if self._endpoint.url:
            yield Diagnosis(Level.WARNING, crds.UPGRADE_HAZARD, crds.UPGRADE_ADVICE)
        # The chart records conversion exactly when it has the hook that hands the CRDs back.
        elif self._tool and not self.record.conversion:
            message = f"if {self._tool} removes Keelhook, the CRDs are left with a dead converter"
            yield Diagnosis(Level.WARNING, message, "run `keelhook uninstall --conversion` first")

    def _stored_objects(self, kind: Kind, table: Table) -> Diagnosis:
        converted = f"{kind.name} is converted by Keelhook"
        error = why_unlisted(self._client, kind, table)
        if error is None:
            return Diagnosis(Level.OK, converted)
        if error.status == 403:
            message = f"{converted}, but its stored objects were not checked: {error}"
            return Diagnosis(Level.WARNING, message, "run this as a user who may list them")
        message = f"{converted}, but listing it in {table.old_version} fails: {error}"
        return Diagnosis(Level.PROBLEM, message, self._see_log)

    def _conversion_fault(
        self, kind: Kind, crd: Json, table: Table, config: Json, take: str
    ) -> tuple[str, str] | None:
        injector = crd["metadata"].get("annotations", {}).get(INJECT_CA_FROM)
        if address_of(config) != self._endpoint.address(crds.CONVERT_PATH):
            return f"at an old address, {crds.describe_address(config)}", take
        if injector != self._endpoint.annotations.get(INJECT_CA_FROM):
            return f"its {INJECT_CA_FROM} would bring in another CA, or none", take
        if self._certificate.is_stale(config):
            return "its caBundle is stale", take
        if unknown := crds.unknown_versions(crd, table):
            remedy = "upgrade Keelhook, or run `keelhook uninstall --conversion`"
            return f"Keelhook cannot convert {', '.join(unknown)}", remedy
        if not self._answers:
            return "Keelhook does not answer", "mend the webhooks, as above"
        if complaint := why_unconverted(self._client, kind, table):
            return f"conversion fails: {complaint}", self._see_log
        return None


def _changed_settings(wanted: Json, registration: Json) -> Iterator[tuple[str, str]]:
    """The webhook and key of each setting in _WHEN_CALLED that differs from `wanted`."""
    originals = {webhook["name"]: webhook for webhook in wanted["webhooks"]}
    for webhook in registration.get("webhooks", []):
        name = webhook["name"]
        for key, default in _WHEN_CALLED.items() if name in originals else ():
            # The probe's selector is a revision, which follows the rules.
            is_revision = (name, key) == (PROBE_WEBHOOK, "objectSelector")
            if not is_revision and webhook.get(key, default) != originals[name].get(key, default):
                yield name, key


def _matches(registration: Json) -> set[tuple[str, ...]]:
    return {
        (f"{resource.partition('/')[0]}.{group}", resource, version, operation, webhook["name"])
        for webhook in registration.get("webhooks", [])
        for rule in webhook.get("rules", [])
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for version in rule["apiVersions"]
        for operation in rule["operations"]
    }
