"""One write as policies see it: its `object`, `oldObject`, `request` and `namespaceObject`."""

from dataclasses import dataclass, replace
from functools import cached_property

from keelhook.objects.fields import LABELS, METADATA, NAME, NAMESPACE, map_at, text_at
from keelhook.objects.paths import Json, walk
from keelhook.objects.variables import holds_variable
from keelhook.tools.check.policies.inputs import READS_VARIABLE, PolicyInput
from keelhook.tools.check.policies.resources import ApiResource
from keelhook.tools.check.unchecked import ASK_FOR_NAMESPACE
from keelhook.webhooks.model.cluster import Cluster, FactsMissing, ReadFailed
from keelhook.webhooks.model.kinds import NAME_LABEL, NAMESPACE_KIND
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.wording import quote

_SET_BY_SERVER = ("uid", "creationTimestamp", "resourceVersion", "generation", "managedFields")
#: How `Schema.as_stored` ends a name that it makes from `generateName`.
_GENERATED = "xxxxx"
_WRITER = "it depends on who writes the object"
AUTHORIZER = PolicyInput(unknown={(): f"{_WRITER} (authorizer)"})


def from_manifest(obj: Json, resource: ApiResource, namespace: str) -> PolicyInput:
    """The object with the metadata that the API server gives it, as far as that is known."""
    metadata = {key: value for key, value in map_at(METADATA, obj).items() if value}
    metadata.pop("namespace", None)
    if namespace:
        metadata["namespace"] = namespace
    if resource.is_namespace:
        metadata["labels"] = map_at(LABELS, obj) | {NAME_LABEL: text_at(NAME, obj)}
    unknown: dict[tuple[str, ...], str] = {
        ("metadata", key): f"it reads metadata.{key}, which the API server sets"
        for key in _SET_BY_SERVER
    }
    if "generateName" in metadata and text_at(NAME, obj)[-5:] in ("", _GENERATED):
        unknown["metadata", "name"] = "it reads the name, which the API server generates"
    if not namespace and resource.namespaced is not False:
        unknown["metadata", "namespace"] = ASK_FOR_NAMESPACE
    return PolicyInput(
        {**obj, "metadata": metadata},
        unknown,
        from_file=True,
        lacks_defaults=resource.built_in and resource.kind != "ConfigMap",
    )


def _variables(obj: Json) -> set[str]:
    return {value for _, value in walk(obj.get("spec")) if holds_variable(value)}


@dataclass
class AdmittedWrite:
    request: Request
    resource: ApiResource
    cluster: Cluster

    @cached_property
    def namespaced(self) -> bool | None:
        """None where it is not known."""
        if self.resource.namespaced is None and text_at(NAMESPACE, self.request.object):
            return True
        return self.resource.namespaced

    @cached_property
    def object(self) -> PolicyInput:
        if self.request.stored:
            return PolicyInput(self.request.object)
        namespace = self.request.namespace if self.namespaced else ""
        whole = from_manifest(self.request.object, self.resource, namespace)
        return replace(whole, partial=self.request.partial)

    def name(self) -> str:
        """Raises FactsMissing."""
        if why := self.object.why_unknown(("metadata", "name")):
            raise FactsMissing(why)
        return text_at(NAME, self.object.value)

    def namespace(self) -> str:
        """Empty for a cluster-scoped object. Raises FactsMissing."""
        if self.resource.is_namespace:
            return self.name()
        if not self.is_namespaced():
            return ""
        if not self.request.namespace:
            raise FactsMissing(ASK_FOR_NAMESPACE)
        if holds_variable(self.request.namespace):
            raise FactsMissing(READS_VARIABLE)
        return self.request.namespace

    def is_namespaced(self) -> bool:
        """Raises FactsMissing."""
        if self.namespaced is None:
            raise FactsMissing(f"only its CRD says whether a {self.resource.kind} is namespaced")
        return self.namespaced

    @cached_property
    def namespace_object(self) -> PolicyInput:
        if self.namespaced is False:
            return PolicyInput(None)
        try:
            name = self.namespace()
        except FactsMissing as error:
            return PolicyInput(unknown={(): str(error)})
        try:
            found = self.cluster.get(NAMESPACE_KIND, name)
            fix = "" if self.cluster.complete else ", or --kubeconfig"
            why = f"the Namespace {quote(name)} was not found; add its file{fix}"
        except (FactsMissing, ReadFailed) as error:
            found, why = None, str(error)
        if found is None:
            return PolicyInput({"metadata": {"labels": {NAME_LABEL: name}}}, {(): why})
        if "uid" in map_at(METADATA, found):
            known = PolicyInput(found)
        else:
            namespaces = ApiResource("", "Namespace", "namespaces", False, built_in=True)
            known = from_manifest(found, namespaces, "")
            if self.cluster.complete:
                why = "it reads annotations that the stored Namespace may have beside its file's"
                known = replace(known, unknown={**known.unknown, ("metadata", "annotations"): why})
        # The API server hides these from policies.
        hidden = ("managedFields", "ownerReferences")
        metadata = {key: each for key, each in known.value["metadata"].items() if key not in hidden}
        body = {key: known.value[key] for key in ("spec", "status") if key in known.value}
        return replace(known, value={"metadata": metadata, **body})

    def inputs(self, version: str) -> dict[str, PolicyInput]:
        """For the validations of a policy that matched this version. Raises FactsMissing."""
        request, convert = self.request, self.resource.convert
        obj = convert(self.object.value, version, partial=request.partial)
        unknown = {**self.object.unknown}
        if (
            version != request.version
            and self.object.from_file
            and _variables(self.object.value) - _variables(obj)
        ):
            # Conversion dropped a variable, so what its value would become is not known.
            unknown["spec",] = READS_VARIABLE
        return {
            "object": replace(self.object, value=obj, unknown=unknown),
            "oldObject": PolicyInput(request.old and convert(request.old, version)),
            "request": self._admission_request(version, version),
            "namespaceObject": self.namespace_object,
            "authorizer": AUTHORIZER,
        }

    def for_conditions(
        self, inputs: dict[str, PolicyInput], version: str
    ) -> dict[str, PolicyInput]:
        """The API server gives match conditions no namespace, and the resource as written."""
        request = self._admission_request(version, self.request.version)
        return inputs | {"namespaceObject": PolicyInput(None), "request": request}

    def _admission_request(self, kind_version: str, resource_version: str) -> PolicyInput:
        group, written = self.resource.group, self.request.version
        kind = {"group": group, "kind": self.resource.kind}
        resource = {"group": group, "resource": self.resource.plural}
        value = {
            "kind": kind | {"version": kind_version},
            "resource": resource | {"version": resource_version},
            "requestKind": kind | {"version": written},
            "requestResource": resource | {"version": written},
            "operation": self.request.operation,
            "dryRun": False,
        }
        unknown: dict[tuple[str, ...], str] = {
            (key,): f"{_WRITER} (request.{key})" for key in ("userInfo", "options")
        }
        for key, read in (("name", self.name), ("namespace", self.namespace)):
            try:
                if text := read():
                    value[key] = text
            except FactsMissing as error:
                unknown[key,] = str(error)
        return PolicyInput(value, unknown)
