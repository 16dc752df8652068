"""How the API server serves a kind: under which name, in which scope, and in which versions."""

from dataclasses import dataclass, replace
from typing import Self

from keelhook.conversion import Table
from keelhook.objects.fields import Field, text_at
from keelhook.objects.kinds import Kind, split_api_version
from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import FactsMissing

#: Kubernetes' own kinds that have no namespace.
CLUSTER_SCOPED = frozenset(
    """APIService CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding
    ClusterTrustBundle CustomResourceDefinition DeviceClass FlowSchema IPAddress IngressClass
    MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass
    PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass
    ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass""".split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class ApiResource:
    group: str
    kind: str
    plural: str
    #: None where it is not known, as for `versions`.
    namespaced: bool | None = None
    versions: tuple[str, ...] | None = None
    table: Table | None = None
    #: Its CRD has no converter, so its versions differ in name alone.
    only_relabelled: bool = False
    #: Defined by Kubernetes itself rather than by a CRD.
    built_in: bool = False
    has_crd: bool = False
    #: A cluster was asked, and does not serve it.
    unserved: bool = False

    def defined_by(self, crd: Json) -> Self:
        versions = [each for each in crd["spec"]["versions"] if isinstance(each, dict)]
        # A CRD is often published without its converter, which kustomize adds later.
        alike = all(each.get("schema") == versions[0].get("schema") for each in versions)
        strategy = text_at(Field.at("spec.conversion.strategy"), crd)
        return replace(
            self,
            plural=text_at(Field.at("spec.names.plural"), crd) or self.plural,
            namespaced=text_at(Field.at("spec.scope"), crd) != "Cluster",
            versions=tuple(str(version.get("name")) for version in versions),
            only_relabelled=strategy == "None" or (alike and not strategy),
            has_crd=True,
        )

    @property
    def is_namespace(self) -> bool:
        return (self.group, self.kind) == ("", "Namespace")

    def as_kind(self, version: str) -> Kind:
        return Kind(self.group, self.kind, self.plural, (version,), self.namespaced is not False)

    def table_between(self, one: str, other: str) -> Table | None:
        table = self.table
        return table if table and {one, other} == {table.old_version, table.new_version} else None

    def convert(self, obj: Json, version: str, *, partial: bool = False) -> Json:
        """Raises FactsMissing where only the cluster's converter knows the result."""
        written = split_api_version(obj["apiVersion"])[1]
        if written == version:
            return obj
        api_version = self.as_kind(version).api_version()
        if table := self.table_between(written, version):
            return table.convert(obj, api_version, partial=partial).object
        if self.only_relabelled:
            return {**obj, "apiVersion": api_version}
        raise FactsMissing(f"Keelhook cannot convert a {self.kind} from {written} to {version}")
