"""Gathers ValidatingAdmissionPolicies for `check` and `audit`, from files and a cluster."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from keelhook.conversion import Registry
from keelhook.objects.fields import NAME, text_at
from keelhook.objects.kinds import Kind, plural_of, split_api_version
from keelhook.objects.paths import Json
from keelhook.tools.check.facts import FileFacts
from keelhook.tools.check.groups import is_custom_group
from keelhook.tools.check.policies.definitions import BINDING, GROUP, POLICY, Binding, Policy
from keelhook.tools.check.policies.params import Params
from keelhook.tools.check.policies.resources import CLUSTER_SCOPED, ApiResource
from keelhook.tools.check.policies.validator import PolicyValidator
from keelhook.tools.check.policy_files import PolicyFiles, read_policy_files
from keelhook.tools.check.stored import refusal_as_failed_read
from keelhook.tools.report.model import UNBOUND_POLICY, UNREADABLE, Report, ReportedFinding
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.cluster import Cluster, ReadFailed
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.verdict import Severity
from keelhook.webhooks.model.views import UnreadableView, read_view
from keelhook.webhooks.model.wording import quote

if TYPE_CHECKING:
    from keelhook.app.cluster.client import Client
    from keelhook.tools.check.crds import Crds
    from keelhook.tools.discovery import Discovery

_Spec = TypeVar("_Spec", Policy, Binding)
_POLICIES = Kind(GROUP, POLICY, "validatingadmissionpolicies", ("v1",), namespaced=False)
_BINDINGS = Kind(GROUP, BINDING, "validatingadmissionpolicybindings", ("v1",), namespaced=False)


class PolicyLoader:
    def __init__(
        self, client: Client | None, crds: Crds | None, catalog: Catalog, registry: Registry
    ) -> None:
        self._client = client
        self._crds = crds
        self._registry = registry
        self._judged = {(kind.group, kind.name): kind for kind in catalog.judged_kinds()}

    def load(
        self, paths: Sequence[Path], facts: Cluster, namespace: str, report: Report
    ) -> PolicyValidator | None:
        """None without any policy. The files win over what the cluster has of the same name."""
        files, problems = read_policy_files(paths), report.problems
        policies, bindings = files.policies, files.bindings
        try:
            policies = self._stored(_POLICIES, Policy, problems) | policies
            bindings = self._stored(_BINDINGS, Binding, problems) | bindings
        except ReadFailed as error:
            report.policies_not_run = str(error)
            why = f"the cluster's policies cannot be listed: {error}"
            problems.append(ReportedFinding.unchecked(UNREADABLE, why, fails=True))
        problems += _unbound(files, policies, bindings)
        if not (policies and bindings):
            return None
        cluster = FileFacts(files.others, namespace, facts, self._registry)
        params = Params(cluster, cache(self._resource), self._as_stored)
        return PolicyValidator(policies, bindings.values(), params)

    def _stored(
        self, kind: Kind, spec_type: type[_Spec], problems: list[ReportedFinding]
    ) -> dict[str, _Spec]:
        if self._client is None:
            return {}
        from keelhook.app.cluster.reads import open_list

        with refusal_as_failed_read():
            _, pages = open_list(self._client, kind) or ("", ())
            objects = [obj for page in pages for obj in page["items"] or ()]
        specs = {}
        for obj in objects:
            name = text_at(NAME, obj)
            try:
                spec, faults = read_view(spec_type, obj["spec"])
            except UnreadableView as error:
                faults = error.faults
            if faults:  # A later Kubernetes may allow more.
                message = f"{kind.name} {quote(name)}: {faults[0].field}: {faults[0].message}"
                problems.append(ReportedFinding.unchecked(UNREADABLE, message, fails=True))
            else:
                specs[name] = spec
        return specs

    def _resource(self, group: str, kind: str) -> ApiResource:
        table = self._registry.get(group, kind)
        resource = ApiResource(
            group, kind, plural_of(kind), namespaced=True if table else None, table=table
        )
        if not is_custom_group(group):
            resource = replace(resource, built_in=True, namespaced=kind not in CLUSTER_SCOPED)
        elif known := self._judged.get((group, kind)):
            resource = replace(resource, plural=known.plural, namespaced=known.namespaced)
        with suppress(ReadFailed):  # A tenant may not read CRDs, but may use discovery.
            if crd := self._crds and self._crds.definition(group, kind):
                return resource.defined_by(crd)
        with suppress(ReadFailed), refusal_as_failed_read():
            if self._discovery is None:
                return resource
            if (served := self._discovery.find(group, kind)) is None:
                return replace(resource, unserved=True)
            plural, namespaced, versions = served.plural, served.namespaced, served.versions
            return replace(resource, plural=plural, namespaced=namespaced, versions=versions)
        return resource

    @cached_property
    def _discovery(self) -> Discovery | None:
        if self._client is None:
            return None
        from keelhook.tools.discovery import Discovery

        return Discovery(self._client)

    def _as_stored(self, obj: Json) -> Json:
        request = Request(*split_api_version(obj["apiVersion"]), obj["kind"], obj)
        return self._crds.as_stored(request, obj) if self._crds else obj


def _unbound(
    files: PolicyFiles, policies: Mapping[str, Policy], bindings: Mapping[str, Binding]
) -> Iterator[ReportedFinding]:
    """The API server ignores both in silence, which nobody who passes them means."""
    bound = {binding.policy_name for binding in bindings.values()}
    for (kind, name), place in files.places.items():
        if kind == POLICY and name not in bound:
            message = f"the policy {quote(name)} has no binding, so it does nothing; add one"
        elif kind == BINDING and (wanted := bindings[name].policy_name) not in policies:
            message = f"the binding {quote(name)} does nothing: there is no policy {quote(wanted)}"
        else:
            continue
        yield ReportedFinding(UNBOUND_POLICY, Severity.WARN, message, place=place)
