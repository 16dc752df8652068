"""What placement needs to know of a Metal3Machine, whatever shape it arrives in."""

from dataclasses import dataclass
from typing import Self

from keelhook.objects.fields import ANNOTATIONS, LABELS, NAME, UID, Field, map_at, text_at
from keelhook.objects.paths import Json
from keelhook.webhooks.model.kinds import METAL3_MACHINE_TEMPLATE

DOMAIN_LABEL = "infrastructure.cluster.x-k8s.io/failure-domain"
CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name"
HOST_ANNOTATION = "metal3.io/BareMetalHost"
REFERENCE = Field.at("spec.dataTemplate")

_CLUSTER = LABELS / CLUSTER_LABEL
_DOMAIN = LABELS / DOMAIN_LABEL
_REFERENCE_NAME = REFERENCE / "name"
_REFERENCE_NAMESPACE = REFERENCE / "namespace"
_HOST = ANNOTATIONS / HOST_ANNOTATION
_CLONED_FROM_NAME = ANNOTATIONS / "cluster.x-k8s.io/cloned-from-name"
_CLONED_FROM_KIND = ANNOTATIONS / "cluster.x-k8s.io/cloned-from-groupkind"
_TEMPLATE_KIND = f"{METAL3_MACHINE_TEMPLATE.name}.{METAL3_MACHINE_TEMPLATE.group}"
PAUSED_ANNOTATION = "cluster.x-k8s.io/paused"
_ASSIGNED_DOMAIN = Field.at("spec.failureDomain")
_SELECTED_DOMAIN = Field.at("spec.hostSelector.matchLabels") / DOMAIN_LABEL
_SIGNS_OF_SETTLING = tuple(
    Field.at(dotted)
    for dotted in (
        "status.renderedData",
        "status.initialization.provisioned",
        "spec.providerID",
        "metadata.deletionTimestamp",
    )
)
#: An update that changes one of these may have the machine placed again.
FOLLOWED = (REFERENCE, _HOST, _CLONED_FROM_NAME, _CLONED_FROM_KIND, _CLUSTER)


@dataclass(frozen=True, slots=True)
class Machine:
    """What placing needs to know of a Metal3Machine."""

    name: str = ""
    uid: str = ""
    #: The Metal3MachineTemplate that it was cloned from.
    template: str = ""
    #: A name alone: a host is only ever looked for in the machine's own namespace.
    host: str = ""
    assigned_domain: str = ""
    selected_domain: str = ""
    data_template: str = ""
    data_template_namespace: str = ""
    paused: bool = False
    #: Its data is rendered, or it is provisioned or being deleted.
    settled: bool = False
    cluster: str = ""

    @classmethod
    def of(cls, obj: Json) -> Self:
        cloned = text_at(_CLONED_FROM_KIND, obj) == _TEMPLATE_KIND
        return cls(
            name=text_at(NAME, obj),
            uid=text_at(UID, obj),
            template=text_at(_CLONED_FROM_NAME, obj) if cloned else "",
            host=text_at(_HOST, obj).rpartition("/")[2],
            assigned_domain=text_at(_ASSIGNED_DOMAIN, obj),
            selected_domain=text_at(_SELECTED_DOMAIN, obj),
            data_template=text_at(_REFERENCE_NAME, obj),
            data_template_namespace=text_at(_REFERENCE_NAMESPACE, obj),
            paused=PAUSED_ANNOTATION in map_at(ANNOTATIONS, obj),
            settled=any(sign.read(obj) for sign in _SIGNS_OF_SETTLING),
            cluster=cluster_of(obj),
        )

    def refers_outside(self, home: str) -> bool:
        return self.data_template_namespace not in ("", home)


def cluster_of(obj: Json) -> str:
    """The Cluster that an object is labelled with, or ""."""
    return text_at(_CLUSTER, obj)


def domain_of(host: Json | None) -> str | None:
    """The host's failure domain: "" if it is unlabelled, None if there is no such host."""
    return None if host is None else text_at(_DOMAIN, host)
