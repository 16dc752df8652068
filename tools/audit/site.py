"""What a survey of placement keeps of one namespace: a few words of each object."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from keelhook.objects.fields import ANNOTATIONS, LABELS, NAME, Field, map_at, text_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json, items_at, key_of
from keelhook.webhooks.model.kinds import (
    BARE_METAL_HOST,
    METAL3_CLUSTER,
    METAL3_DATA_TEMPLATE,
    METAL3_MACHINE,
    METAL3_MACHINE_TEMPLATE,
    METAL3_REMEDIATION_TEMPLATE,
)
from keelhook.webhooks.placement.carried import carried_mapping
from keelhook.webhooks.placement.decision import Decision, Why, decide
from keelhook.webhooks.placement.entries import Mapping, MappingEntry
from keelhook.webhooks.placement.machine import DOMAIN_LABEL, Machine, cluster_of, domain_of
from keelhook.webhooks.placement.mapping import mapping_of
from keelhook.webhooks.placement.record import PlacementRecord, record_of
from keelhook.webhooks.placement.references import default_of
from keelhook.webhooks.rules.cluster_api.cluster_classes import CLUSTER_CLASS

MOVE_LABEL = "clusterctl.cluster.x-k8s.io/move"

_DELETED = Field.at("metadata.deletionTimestamp")
_CLUSTER_NAME = Field.at("spec.clusterName")
_SELECTED_DOMAIN = Field.at("spec.template.spec.hostSelector.matchLabels") / DOMAIN_LABEL
_CONSUMER = Field.at("spec.consumerRef")
_STATE = Field.at("status.provisioning.state")
_ERROR = Field.at("status.errorMessage")
#: CAPM3 passes over a host that has one of these annotations.
_SET_ASIDE = (
    "baremetalhost.metal3.io/paused",
    "capm3.metal3.io/unhealthy",
    "capi.metal3.io/unhealthy",
)


class SurveyedMachine(NamedTuple):
    machine: Machine
    #: None if Keelhook never placed it.
    record: PlacementRecord | None
    #: The name of its Metal3MachineTemplate, or "".
    template: str
    carried: Mapping | None


class SurveyedTemplate(NamedTuple):
    mapping: Mapping
    default: MappingEntry
    #: The only domain whose hosts it selects, or "".
    selected_domain: str


class SurveyedDataTemplate(NamedTuple):
    cluster: str
    #: Whether `clusterctl move` takes it, by its owner or its label.
    moves: bool


class SurveyedHost(NamedTuple):
    domain: str
    has_consumer: bool
    #: CAPM3 could choose it, if nothing held it.
    in_order: bool


class SurveyedCluster(NamedTuple):
    """A Metal3Cluster."""

    cluster: str
    failure_domains: Sequence[str]


@dataclass(slots=True)
class Site:
    """Each kind's objects are held by name."""

    namespace: str
    machines: dict[str, SurveyedMachine] = field(default_factory=dict)
    templates: dict[str, SurveyedTemplate] = field(default_factory=dict)
    data_templates: dict[str, SurveyedDataTemplate] = field(default_factory=dict)
    hosts: dict[str, SurveyedHost] = field(default_factory=dict)
    metal3_clusters: dict[str, SurveyedCluster] = field(default_factory=dict)
    #: Whether `clusterctl move` takes each one.
    remediation_templates: dict[str, bool] = field(default_factory=dict)
    #: Whole, since they are read only where a mapping's default is missing.
    classes: list[Json] = field(default_factory=list)
    #: The Clusters that use each machine template, by its label, its owners and its machines.
    users: dict[str, set[str]] = field(default_factory=dict)

    def add(self, kind: Kind, obj: Json) -> None:
        """Takes a Metal3 object as v1beta2. A kind that placement does not concern is ignored."""
        name = text_at(NAME, obj)
        if kind == METAL3_MACHINE:
            self.machines[name] = surveyed = _machine(obj)
            self._note_users(surveyed.template, [surveyed.machine.cluster])
        elif kind == METAL3_MACHINE_TEMPLATE:
            selected = text_at(_SELECTED_DOMAIN, obj)
            self.templates[name] = SurveyedTemplate(mapping_of(obj), default_of(obj), selected)
            self._note_users(name, _clusters_of(obj))
        elif kind == METAL3_DATA_TEMPLATE:
            self.data_templates[name] = SurveyedDataTemplate(
                text_at(_CLUSTER_NAME, obj), _moves(obj)
            )
        elif kind == METAL3_REMEDIATION_TEMPLATE:
            self.remediation_templates[name] = _moves(obj)
        elif kind == CLUSTER_CLASS:
            self.classes.append(obj)
        elif kind == BARE_METAL_HOST:
            self.hosts[name] = _host(obj)
        elif kind == METAL3_CLUSTER:
            domains = [key_of(item, "name") for item in items_at(obj, "spec", "failureDomains")]
            # Until Cluster API has adopted it, the usual naming is all there is to go by.
            self.metal3_clusters[name] = SurveyedCluster([*_clusters_of(obj), name][0], domains)

    def domain_of(self, machine: Machine) -> str | None:
        """The domain of the machine's host: "" if it is unlabelled, None if there is no host."""
        host = self.hosts.get(machine.host)
        return host and host.domain

    def lacks_default_of(self, template: SurveyedTemplate) -> bool:
        name = template.default.usable_name(self.namespace)
        return bool(name and template.mapping.entries) and name not in self.data_templates

    def obstacle_for(self, surveyed: SurveyedMachine) -> Decision | None:
        """Why placement would refuse this waiting machine a host that it may be given."""
        machine, template = surveyed.machine, self.templates.get(surveyed.template)
        mapping = template.mapping if template else surveyed.carried
        if mapping is None or machine.host or machine.settled:
            return None
        decide_for = partial(decide, home=self.namespace, mapping=mapping, default="")
        # The first is for a domain with no entry, which matters if the mapping cannot be read.
        domains = dict.fromkeys(["?", *(entry.failure_domain for entry in mapping.entries)])
        decisions = (
            decide_for(replace(machine, host="any"), host_domain=domain)
            for domain in ([machine.selected_domain] if machine.selected_domain else domains)
        )
        return next((each for each in decisions if each.why is Why.MAPPING_UNUSABLE), None)

    def _note_users(self, template: str, clusters: list[str]) -> None:
        self.users.setdefault(template, set()).update(filter(None, clusters))


def _machine(obj: Json) -> SurveyedMachine:
    machine, record = Machine.of(obj), record_of(obj)
    if record and record.reason is Why.LEFT_ALONE:
        record = None
    template = machine.template or (record.template if record else "")
    return SurveyedMachine(machine, record, template, carried_mapping(obj, template))


def _moves(obj: Json) -> bool:
    labels = map_at(LABELS, obj)
    labelled = MOVE_LABEL in labels or f"{MOVE_LABEL}-hierarchy" in labels
    return labelled or any(_owners(obj))


def _host(obj: Json) -> SurveyedHost:
    annotations = map_at(ANNOTATIONS, obj)
    set_aside = _ERROR.read(obj) or _DELETED.read(obj) or any(k in annotations for k in _SET_ASIDE)
    in_order = text_at(_STATE, obj) in ("available", "ready") and not set_aside
    return SurveyedHost(domain_of(obj) or "", _CONSUMER.read(obj) is not None, in_order)


def _clusters_of(obj: Json) -> list[str]:
    owners = (owner["name"] for owner in _owners(obj) if owner["kind"] == "Cluster")
    return [name for name in (cluster_of(obj), *owners) if name]


def _owners(obj: Json) -> Iterator[Json]:
    """Those that are objects of Cluster API or of a provider."""
    for owner in items_at(obj, "metadata", "ownerReferences"):
        if owner["apiVersion"].partition("/")[0].endswith("cluster.x-k8s.io"):
            yield owner
