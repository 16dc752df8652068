"""Whether a configuration's webhooks are what the record asks for, and get an answer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from keelhook.app.cluster.client import Client
from keelhook.app.registrations.filling import Filling
from keelhook.app.registrations.merging import added_conditions
from keelhook.app.registrations.probe import NO_PROBE
from keelhook.manifests.names import NAME, address_of, title
from keelhook.manifests.records import FillRecord
from keelhook.manifests.registrations import (
    MUTATING,
    PROBE_WEBHOOK,
    VALIDATING,
    guards_in,
    is_observing,
    own_webhooks,
    route_of,
)
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.install.certificate_health import CertificateCheckup
from keelhook.tools.install.diagnosis import Diagnosis, Level
from keelhook.tools.install.registering import why_unanswered
from keelhook.tools.install.remedies import Remedies
from keelhook.tools.install.selectors import spell_selector

_POLICIES = ("failurePolicy", "matchPolicy")


@dataclass(kw_only=True)
class WebhookCheckup:
    client: Client
    registered: Mapping[str, Json]
    #: What this command would write. The replicas may have other rules.
    filling: Filling
    remedies: Remedies
    certificate: CertificateCheckup
    all_answer: bool = True

    def examine(self, found: Mapping[Kind, Json]) -> Iterator[Diagnosis]:
        for kind in (VALIDATING, MUTATING):
            yield from self._configuration(kind)
        if guards_in(self.registered.get(VALIDATING)):
            yield self._mode()
        yield from self._coverage(found)

    def _configuration(self, kind: str) -> Iterator[Diagnosis]:
        stored, is_needed = self.registered.get(kind), bool(self.filling.guards(kind))
        if stored is None:
            if is_needed:
                yield Diagnosis(
                    Level.PROBLEM, f"{kind} {NAME} is missing", self.remedies.install_again
                )
            return
        name, remedy = title(stored), self._refill(stored)
        if not guards_in(stored):
            if is_needed:
                self.all_answer = False
                cause = own_webhooks(stored) and why_unanswered(self.client, kind)
                message = f"{name} guards nothing: {cause or 'no replica has filled it in'}"
                yield Diagnosis(Level.PROBLEM, message, remedy)
            return
        faults = list(self._faults(stored))
        yield from (Diagnosis(Level.PROBLEM, f"{name}{fault}", remedy) for fault in faults)
        yield from self._additions(stored)
        if complaint := why_unanswered(self.client, kind):
            self.all_answer = False
            revive = self.remedies.see_log
            if not is_observing(stored):
                revive += f"; to let writes through meanwhile, delete both configurations {NAME}"
            message = f"{name} does not answer: {complaint}"
            yield Diagnosis(Level.PROBLEM, message, remedy if complaint == NO_PROBE else revive)
        else:
            yield Diagnosis(Level.OK, f"{name} answers at {self.filling.endpoint}")

    def _refill(self, stored: Json) -> str:
        last = FillRecord.on(stored)
        if self.filling.record.version == 1 or (last and last.by_install):
            return self.remedies.install_again
        return f"the replicas should mend this within seconds; {self.remedies.see_log}"

    def _faults(self, stored: Json) -> Iterator[str]:
        """The probe cannot see these: it is a webhook of its own."""
        record, endpoint, last = self.filling.record, self.filling.endpoint, FillRecord.on(stored)
        if record.version > 1 and (last is None or last.install != record.digest):
            yield f" does not follow its annotation {record.annotation} yet"
            return
        ours = own_webhooks(stored)
        for webhook in ours:
            path = record.enforcement.path(stored["kind"], route_of(webhook)[1])
            if address_of(webhook["clientConfig"]) != endpoint.address(path):
                yield f": {webhook['name']} points away from {endpoint}"
        wanted = {each["name"]: each for each in self._wanted(stored)}
        # The conditions follow the CRDs, and `_coverage` says when those have changed.
        is_outdated = _matches([*wanted.values()]) - _matches(ours)
        compared = _POLICIES if is_outdated else (*_POLICIES, "matchConditions")
        for webhook in ours:
            for key in compared if webhook["name"] in wanted else ():
                if webhook.get(key) != wanted[webhook["name"]].get(key):
                    yield f": the {key} of {webhook['name']} was changed"
        if any(self.certificate.is_stale(webhook["clientConfig"]) for webhook in ours):
            yield " has a stale caBundle"

    def _wanted(self, stored: Json) -> list[Json]:
        """Nothing, if the webhooks follow from other rules than this command has."""
        last = FillRecord.on(stored)
        is_comparable = self.filling.record.version > 1 and last is not None
        if not is_comparable or (last and last.catalog != self.filling.catalog_digest):
            return []
        return self.filling.webhooks(stored)

    def _additions(self, stored: Json) -> Iterator[Diagnosis]:
        """What another manager has added stays, so only a person can take it out."""
        remedy = (
            f"unless that is meant, remove it with `kubectl edit {stored['kind'].lower()} {NAME}`"
        )
        asked = spell_selector(self.filling.record.namespace_selector or {})
        for webhook in guards_in(stored):
            narrowed = f"{title(stored)}: another manager has narrowed {webhook['name']}"
            if (spelt := spell_selector(webhook.get("namespaceSelector", {}))) != asked:
                # Some managed platforms do this to every webhook.
                yield Diagnosis(Level.WARNING, f"{narrowed} to namespaces with {spelt}", remedy)
            if spelt := spell_selector(webhook.get("objectSelector", {})):
                yield Diagnosis(Level.PROBLEM, f"{narrowed} to objects with {spelt}", remedy)
            for condition in sorted(added_conditions(stored, webhook)):
                yield Diagnosis(Level.PROBLEM, f'{narrowed} by the condition "{condition}"', remedy)

    def _mode(self) -> Diagnosis:
        validator = self.registered[VALIDATING]
        selector = guards_in(validator)[0].get("namespaceSelector")
        where = f"the namespaces with {spell_selector(selector)}" if selector else "all namespaces"
        if not is_observing(validator):
            return Diagnosis(Level.OK, f"enforcing in {where}")
        if guards_in(mutator := self.registered.get(MUTATING)):
            message = f"observing in {where}, but {MUTATING} {NAME} can still change writes"
            return Diagnosis(Level.PROBLEM, message, self._refill(mutator or validator))
        return Diagnosis(Level.OK, f"observing in {where}: rules warn, and no write is refused")

    def _coverage(self, found: Mapping[Kind, Json]) -> Iterator[Diagnosis]:
        outdated, remedy = set(), ""
        for stored in filter(guards_in, self.registered.values()):
            if missing := _matches(self._wanted(stored)) - _matches(stored["webhooks"]):
                outdated |= {crd_name for crd_name, *_ in missing}
                remedy = self._refill(stored)
        if names := [kind.name for kind in found if kind.crd_name in outdated]:
            message = f"the webhooks are not registered as these CRDs need: {', '.join(names)}"
            yield Diagnosis(Level.PROBLEM, message, remedy)


def _matches(webhooks: list[Json]) -> set[tuple[str, ...]]:
    return {
        (f"{resource.partition('/')[0]}.{group}", resource, version, operation, webhook["name"])
        for webhook in webhooks
        if webhook["name"] != PROBE_WEBHOOK
        for rule in webhook.get("rules", [])
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for version in rule["apiVersions"]
        for operation in rule["operations"]
    }
