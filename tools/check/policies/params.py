"""The objects that a binding hands to its policy as `params`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from keelhook.objects.fields import UID, text_at
from keelhook.objects.kinds import split_api_version
from keelhook.objects.paths import Json
from keelhook.tools.check.policies.definitions import ParamKind, ParamRef
from keelhook.tools.check.policies.inputs import PolicyInput
from keelhook.tools.check.policies.matching import selects
from keelhook.tools.check.policies.resources import ApiResource
from keelhook.tools.check.policies.writes import AdmittedWrite, from_manifest
from keelhook.webhooks.model.cluster import Cluster, FactsMissing
from keelhook.webhooks.model.wording import quote


class Misconfigured(Exception):
    """The API server cannot run the binding, so the policy's failurePolicy decides."""


@dataclass(frozen=True, slots=True)
class Params:
    cluster: Cluster
    #: By group and kind.
    find_resource: Callable[[str, str], ApiResource]
    #: Prunes and defaults an object from a file by its CRD.
    as_stored: Callable[[Json], Json]

    def require_kind(self, kind: ParamKind) -> ApiResource:
        resource = self.find_resource(split_api_version(kind.api_version)[0], kind.kind)
        if resource.unserved:
            raise Misconfigured(f"the cluster does not serve its paramKind, {kind.kind}")
        return resource

    def collect(
        self, kind: ParamKind | None, ref: ParamRef | None, write: AdmittedWrite
    ) -> list[PolicyInput]:
        """The policy runs once for each. Raises Misconfigured, FactsMissing or ReadFailed."""
        if kind is None or ref is None:
            return [PolicyInput(None)]
        resource = self.require_kind(kind)
        version = split_api_version(kind.api_version)[1]
        namespace = _namespace(resource, ref, write)
        if ref.selector is None:
            named = self.cluster.get(resource.as_kind(version), ref.name, namespace)
            found = [self._input(named, resource, version, namespace)] if named else []
        else:
            listed = self.cluster.list(resource.as_kind(version), namespace)
            inputs = (self._input(each, resource, version, namespace) for each in listed)
            found = [each for each in inputs if selects(ref.selector, each)]
        if found:
            return found
        wanted = f"{kind.kind} {quote(ref.name) if ref.name else 'with the selected labels'}"
        wanted += f" in {quote(namespace)}" if namespace else ""
        if not self.cluster.complete:
            raise FactsMissing(f"its params, {wanted}, are in no file; add them, or --kubeconfig")
        if ref.parameter_not_found_action == "Deny":
            raise Misconfigured(f"no params found: there is no {wanted}")
        return []

    def _input(self, obj: Json, resource: ApiResource, version: str, namespace: str) -> PolicyInput:
        if text_at(UID, obj):
            param = PolicyInput(obj)
        else:
            param = from_manifest(self.as_stored(obj), resource, namespace)
        return replace(param, value=resource.convert(param.value, version))


def _namespace(resource: ApiResource, ref: ParamRef, write: AdmittedWrite) -> str:
    if resource.namespaced is False:
        if ref.namespace:
            raise Misconfigured(f"paramRef has a namespace, but a {resource.kind} has none")
        return ""
    namespace = ref.namespace or write.namespace()
    if not namespace and resource.namespaced:
        raise Misconfigured("paramRef needs a namespace, since the object has none to lend it")
    return namespace
