"""Finds the machines of a namespace that cannot boot, or will boot on the wrong network.

These checks compare objects that are written in any order, so admission cannot make them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from keelhook.objects.fields import ROOT, Field
from keelhook.objects.kinds import Kind
from keelhook.tools.audit.site import MOVE_LABEL, Site, SurveyedMachine, SurveyedTemplate
from keelhook.webhooks.model.kinds import (
    METAL3_DATA_TEMPLATE,
    METAL3_MACHINE,
    METAL3_MACHINE_TEMPLATE,
    METAL3_REMEDIATION_TEMPLATE,
)
from keelhook.webhooks.model.rule import Request, ShapeRule
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.placement.checks import (
    DOMAIN_WITHOUT_ENTRY,
    HELD,
    LEFT_BEHIND,
    MISSING,
    NO_CLUSTER_LABEL,
    OTHER_CLUSTER,
    WRONG_DEFAULT,
)
from keelhook.webhooks.placement.class_patches import templates_with_patched_default
from keelhook.webhooks.placement.decision import Why, obstacle_in_words
from keelhook.webhooks.placement.entries import Mapping, MappingEntry
from keelhook.webhooks.placement.machine import CLUSTER_LABEL, REFERENCE
from keelhook.webhooks.placement.record import in_words
from keelhook.webhooks.placement.references import local_references, no_such_data_template

_IN_USE = REFERENCE / "name"
_NO_DEFAULT = MappingEntry("", "")


class SiteFault(NamedTuple):
    check: ShapeRule
    kind: Kind
    name: str
    field: Field
    message: str

    def as_request(self, namespace: str) -> Request:
        """Enough of a request to choose the check's mode by."""
        kind = self.kind
        return Request(kind.group, kind.versions[0], kind.name, {}, namespace=namespace)


class DataTemplateHandling(NamedTuple):
    """How the installed CAPM3 treats data templates. The default is that of v1.13."""

    #: A machine can use only a data template of its own cluster.
    bound_to_cluster: bool = True


def diagnose(
    site: Site, handling: DataTemplateHandling | None, always_moved: Collection[Kind] = ()
) -> Iterator[SiteFault]:
    """`handling` is None where the data templates could not be listed.

    `clusterctl move` takes each object of the kinds in `always_moved`, whoever owns it.
    """
    diagnosis = _Diagnosis(site, handling)
    for name in sorted(site.machines):
        yield from diagnosis.of_machine(site.machines[name])
    for name, template in sorted(site.templates.items()):
        if template.mapping.entries:
            yield from dict.fromkeys(diagnosis.of_template(name, template))
    if handling is not None and METAL3_DATA_TEMPLATE not in always_moved:
        yield from diagnosis.data_templates_left_behind()
    if METAL3_REMEDIATION_TEMPLATE not in always_moved:
        yield from diagnosis.remediation_templates_left_behind()


@dataclass
class _Diagnosis:
    site: Site
    handling: DataTemplateHandling | None

    def of_machine(self, surveyed: SurveyedMachine) -> Iterator[SiteFault]:
        machine, record, site = surveyed.machine, surveyed.record, self.site
        references = {}
        if surveyed.carried and surveyed.template not in site.templates and not machine.host:
            # No template is left to answer for the names that this machine may yet be given.
            carried = self._references(surveyed.carried, _NO_DEFAULT, machine.cluster)
            references = {name: surveyed.carried.at for _, name in carried}
        if machine.data_template and not machine.refers_outside(site.namespace):
            references[machine.data_template] = _IN_USE
        for name, at in references.items():
            for check, message in self._unusable(name, machine.cluster):
                yield SiteFault(check, METAL3_MACHINE, machine.name, at, message)
        if obstacle := site.obstacle_for(surveyed):
            gone = surveyed.template not in site.templates
            why = obstacle_in_words(obstacle, surveyed.template, template_is_gone=gone)
            message = f"the machine waits, since a host could boot on the wrong network: {why}"
            yield SiteFault(HELD, METAL3_MACHINE, machine.name, _IN_USE, message)
            return
        if record is None or machine.data_template != record.data_template:
            return
        if record.lacks_cluster_label:
            message = f"{in_words(record)}; add that label, or replace the machine if it has data"
            yield SiteFault(NO_CLUSTER_LABEL, METAL3_MACHINE, machine.name, _IN_USE, message)
        elif record.reason is Why.TEMPLATE_GONE and (meant := self._meant_for(surveyed)):
            message = (
                f"host {quote(machine.host)} has the default {quote(record.default or None)} "
                f"because Metal3MachineTemplate {quote(record.template)} was gone, but its failure "
                f"domain {quote(site.domain_of(machine))} is mapped to {quote(meant)}; "
                "replace the machine"
            )
            yield SiteFault(WRONG_DEFAULT, METAL3_MACHINE, machine.name, _IN_USE, message)

    def of_template(self, name: str, template: SurveyedTemplate) -> Iterator[SiteFault]:
        mapping = template.mapping
        is_placeholder = self.site.lacks_default_of(template) and name in self._patched_by_a_class
        default = _NO_DEFAULT if is_placeholder else template.default
        for cluster in self._users(name):
            for at, wanted in self._references(mapping, default, cluster):
                for check, message in self._unusable(wanted, cluster):
                    yield SiteFault(check, METAL3_MACHINE_TEMPLATE, name, at, message)
        mapped = {entry.failure_domain for entry in mapping.entries}
        for cluster in sorted(self.site.users.get(name) or self._owners_of_entries(mapping)):
            for domain in self._domains_by_cluster.get(cluster, ()):
                if domain not in mapped and template.selected_domain in ("", domain):
                    message = (
                        f"failure domain {quote(domain)} of cluster {quote(cluster)} has no "
                        "entry, so its hosts get the default; add an entry for it"
                    )
                    kind = METAL3_MACHINE_TEMPLATE
                    yield SiteFault(DOMAIN_WITHOUT_ENTRY, kind, name, mapping.at, message)

    def data_templates_left_behind(self) -> Iterator[SiteFault]:
        site = self.site
        named = {
            wanted
            for name, template in site.templates.items()
            if template.mapping.entries
            for cluster in self._users(name)
            for _, wanted in self._references(template.mapping, template.default, cluster)
        }
        for name in sorted(named & site.data_templates.keys()):
            if not site.data_templates[name].moves:
                message = (
                    "no Cluster owns it, so `clusterctl move` would leave it and its IPPools "
                    "behind; change any annotation on it, and CAPM3 sets the owner, or label it "
                    f"and its IPPools {MOVE_LABEL}"
                )
                yield SiteFault(LEFT_BEHIND, METAL3_DATA_TEMPLATE, name, ROOT, message)

    def remediation_templates_left_behind(self) -> Iterator[SiteFault]:
        for name, moves in sorted(self.site.remediation_templates.items()):
            if not moves:
                message = (
                    "no Cluster or ClusterClass owns it, so `clusterctl move` would leave it "
                    f"behind, and no unhealthy host could be remediated; label it {MOVE_LABEL}"
                )
                yield SiteFault(LEFT_BEHIND, METAL3_REMEDIATION_TEMPLATE, name, ROOT, message)

    def _users(self, template: str) -> list[str]:
        """The clusters that use a machine template, or "" alone if none is known."""
        return sorted(self.site.users.get(template) or [""])

    def _references(
        self, mapping: Mapping, default: MappingEntry, cluster: str
    ) -> Iterator[tuple[Field, str]]:
        return local_references(mapping, default, self.site.namespace, cluster)

    def _unusable(self, name: str, cluster: str) -> Iterator[tuple[ShapeRule, str]]:
        if self.handling is None:
            return
        if (found := self.site.data_templates.get(name)) is None:
            yield MISSING, no_such_data_template(name, self.site.namespace)
        elif self.handling.bound_to_cluster and cluster and found.cluster not in ("", cluster):
            message = (
                f"Metal3DataTemplate {quote(name)} belongs to cluster {quote(found.cluster)}, so "
                f"CAPM3 renders no data from it for a machine of {quote(cluster)}; "
                f"use one whose spec.clusterName equals the label {CLUSTER_LABEL}"
            )
            yield OTHER_CLUSTER, message

    def _owners_of_entries(self, mapping: Mapping) -> set[str]:
        found = (self.site.data_templates.get(entry.name) for entry in mapping.entries)
        return {data_template.cluster for data_template in found if data_template}

    def _meant_for(self, surveyed: SurveyedMachine) -> str | None:
        """What the cluster's other templates and machines give to this machine's domain."""
        machine = surveyed.machine
        domain = self.site.domain_of(machine) or ""
        names = {
            entry.name_in(machine.cluster) or entry.name
            for cluster, entry in self._entries_by_domain.get(domain, ())
            if cluster in ("", machine.cluster) or not machine.cluster
        }
        return None if machine.data_template in names else min(names, default=None)

    @cached_property
    def _patched_by_a_class(self) -> set[str]:
        return templates_with_patched_default(self.site.classes)

    @cached_property
    def _entries_by_domain(self) -> dict[str, set[tuple[str, MappingEntry]]]:
        """Each entry that is still known, with a cluster that uses it."""
        found: dict[str, set[tuple[str, MappingEntry]]] = defaultdict(set)
        for name, template in self.site.templates.items():
            for entry in template.mapping.entries:
                if entry.failure_domain and entry.name:
                    found[entry.failure_domain] |= {(user, entry) for user in self._users(name)}
        for machine, record, _, _ in self.site.machines.values():
            if record and record.reason.is_mapped and record.domain:
                entry = MappingEntry(record.domain, record.data_template)
                found[record.domain].add((machine.cluster, entry))
        return found

    @cached_property
    def _domains_by_cluster(self) -> dict[str, list[str]]:
        clusters = self.site.metal3_clusters.values()
        return {each.cluster: [*filter(None, each.failure_domains)] for each in clusters}
