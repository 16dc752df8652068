"""Kinds of object, and the ones that several parts of Keelhook share."""

from dataclasses import dataclass

from keelhook.conversion import metal3

INFRASTRUCTURE = metal3.API.group


@dataclass(frozen=True, slots=True)
class Kind:
    """A kind of object, with what it takes to find its URL."""

    group: str
    name: str
    plural: str
    #: The versions that rules understand and `install` registers, the preferred one first.
    versions: tuple[str, ...]
    namespaced: bool = True

    @property
    def crd_name(self) -> str:
        return f"{self.plural}.{self.group}"

    def api_version(self, version: str | None = None) -> str:
        return f"{self.group}/{version or self.versions[0]}".removeprefix("/")


def split_api_version(api_version: str) -> tuple[str, str]:
    group, _, version = api_version.rpartition("/")
    return group, version


def plural_of(kind: str) -> str:
    """The plural that Kubernetes' code generators give a kind."""
    name = kind.lower()
    if name.endswith("y") and not name.endswith(("ay", "ey", "oy", "uy")):
        return f"{name[:-1]}ies"
    if name.endswith(("s", "x", "ch", "sh")):
        return name if kind == "Endpoints" else f"{name}es"
    return f"{name}s"


def kind_named(group: str, name: str, *versions: str, namespaced: bool = True) -> Kind:
    return Kind(group, name, plural_of(name), versions, namespaced)


def _metal3(name: str) -> Kind:
    # Rules are written for the new version alone; the engine converts older objects first.
    return kind_named(INFRASTRUCTURE, name, metal3.API.new_version)


METAL3_CLUSTER = _metal3("Metal3Cluster")
METAL3_CLUSTER_TEMPLATE = _metal3("Metal3ClusterTemplate")
METAL3_MACHINE = _metal3("Metal3Machine")
METAL3_MACHINE_TEMPLATE = _metal3("Metal3MachineTemplate")
METAL3_DATA_TEMPLATE = _metal3("Metal3DataTemplate")
METAL3_DATA = _metal3("Metal3Data")
METAL3_DATA_CLAIM = _metal3("Metal3DataClaim")
METAL3_REMEDIATION = _metal3("Metal3Remediation")
METAL3_REMEDIATION_TEMPLATE = _metal3("Metal3RemediationTemplate")

METAL3_KINDS = tuple(_metal3(table.kind) for table in metal3.TABLES)

BARE_METAL_HOST = Kind("metal3.io", "BareMetalHost", "baremetalhosts", ("v1alpha1",))
NAMESPACE_KIND = Kind("", "Namespace", "namespaces", ("v1",), namespaced=False)
#: The API server labels every namespace with its name.
NAME_LABEL = "kubernetes.io/metadata.name"
