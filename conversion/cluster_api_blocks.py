"""Blocks of fields that several of Cluster API's kinds share, written from v1beta1 to v1beta2."""

from keelhook.conversion.declarations import Limit
from keelhook.conversion.spec_table import SpecTable
from keelhook.conversion.steps.base import Limited, Step
from keelhook.conversion.steps.forms import ApiGroup, Duration, OwnNamespace
from keelhook.conversion.steps.omissions import Ineffective, Omit, Prune
from keelhook.conversion.steps.structure import Within
from keelhook.conversion.table import Api
from keelhook.objects.names import DNS_SUBDOMAIN, KIND

PRUNE = Prune(
    verbatim=("variables.value", "overrides.value", "openAPIV3Schema"),
    user_data=(
        "labels",
        "annotations",
        "matchLabels",
        "featureGates",
        "extraArgs",
        "kubeletExtraArgs",
        "authProvider.config",
        "external.settings",
        "jsonPatches",
    ),
    may_be_empty=(
        # Each of these means something else when it is absent.
        "nodeRegistration.taints",
        "joinConfiguration.controlPlane",
        "dataSecretName",
        "extraEnvs.valueFrom",
        # These are required. Upstream leaves them out, and its own schema refuses the result.
        "selector",
        "clusterSelector",
        "bootstrap",
        # These are required strings of Kubernetes' own types, which Go writes even when empty.
        "key",
        "matchExpressions.operator",
        "taints.effect",
        "extraEnvs.name",
        "fieldRef.fieldPath",
        "resourceFieldRef.resource",
        "fileKeyRef.path",
        "fileKeyRef.volumeName",
    ),
)


def api(group: str) -> Api:
    return Api("Cluster API", group, "v1beta1", "v1beta2")


def table(group: str, kind: str, *steps: Step, needs_spec: bool = True) -> SpecTable:
    """A kind whose spec differs by `steps`, and holds no empty values in v1beta2."""
    limit = Limit(required=True) if needs_spec else None
    return SpecTable(
        api(group), kind, Within("spec", *steps, PRUNE), Omit("spec", {}).limited(limit)
    )


def required(*paths: str) -> tuple[Step, ...]:
    """Blocks that v1beta2 requires, and that v1beta1 lets be absent or empty."""
    return tuple(Limited(path, Limit(required=True)) for path in paths)


def filled_list(path: str, most: int) -> Step:
    """A list of which v1beta2 requires at least one item."""
    return Limited(path, Limit(1, most, required=True))


def deletion(block: str) -> tuple[Step, ...]:
    names = ("nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout")
    return tuple(Duration(name, f"{block}.{name}Seconds") for name in names)


_DNS_NAME = Limit(1, 253, DNS_SUBDOMAIN, required=True)
KIND_NAME = Limit(1, 63, KIND, required=True)
API_VERSION = Limit(1, 317, f"{DNS_SUBDOMAIN}/[a-z](?:[-a-z0-9]*[a-z0-9])?", required=True)

_ANY_REFERENCE = (
    Limited("kind", KIND_NAME),
    Limited("name", _DNS_NAME),
    Ineffective("uid"),
    Ineffective("resourceVersion"),
    Ineffective("fieldPath"),
)


def reference(path: str) -> Step:
    """A reference to an object, whose version the controllers look up in v1beta2."""
    group = ApiGroup(_DNS_NAME, known_kinds=("Kubeadm", "Metal3"))
    return Within(path, group, OwnNamespace(), *_ANY_REFERENCE)


def template_reference(path: str) -> Step:
    """A reference that keeps its version, in which a class's patches are written."""
    return Within(path, Limited("apiVersion", API_VERSION), OwnNamespace(), *_ANY_REFERENCE)
