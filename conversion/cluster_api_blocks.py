"""Blocks of fields that several of Cluster API's kinds share, written from v1beta1 to v1beta2."""

from keelhook.conversion import shapes
from keelhook.conversion.declarations import Limit
from keelhook.conversion.steps.base import Limited, Step
from keelhook.conversion.steps.exclusive import Added, Ineffective
from keelhook.conversion.steps.references import ApiGroup, OwnNamespace
from keelhook.conversion.steps.seconds import Seconds
from keelhook.conversion.steps.structure import Within
from keelhook.conversion.table import Api, Table
from keelhook.conversion.zeros import ZeroRule
from keelhook.objects.names import DNS_SUBDOMAIN, KIND

ZEROS = ZeroRule(
    # Most numbers and flags are pointers in both versions, so their zeros stay.
    zeros=("", [], {}),
    new_pointers={
        "spec.paused": False,
        "controlPlaneEndpoint.port": 0,
        "clusterNetwork.apiServerPort": 0,
        "matchResources.controlPlane": False,
        "matchResources.infrastructureCluster": False,
        "before.certificatesExpiryDays": 0,
        "localAPIEndpoint.bindPort": 0,
        "extraVolumes.readOnly": False,
        "files.append": False,
        "containerLinuxConfig.strict": False,
        "bootstrapToken.unsafeSkipCAVerification": False,
        "cluster.insecureSkipTLSVerify": False,
        "exec.provideClusterInfo": False,
        # At any depth of a variable's schema.
        "uniqueItems": False,
        "exclusiveMaximum": False,
        "exclusiveMinimum": False,
        "x-kubernetes-preserve-unknown-fields": False,
        "x-kubernetes-int-or-string": False,
    },
    verbatim=("variables.value", "overrides.value", "default", "example"),
    maps_of_blocks=("properties",),
    user_data=(
        "enum",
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
    kept=(
        # Each of these means something else when it is absent.
        "nodeRegistration.taints",
        "joinConfiguration.controlPlane",
        "dataSecretName",
        "extraEnvs.valueFrom",
        "openAPIV3Schema",
        "additionalProperties",
        "items",
        "not",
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


def table(
    group: str, kind: str, *steps: Step, needs_spec: bool = True, zeros: ZeroRule | None = ZEROS
) -> Table:
    """A kind whose spec differs by `steps`."""
    api = Api("Cluster API", group, "v1beta1", "v1beta2", zeros=zeros)
    return Table(api, kind, Within("spec", *steps), *(required("spec") if needs_spec else ()))


def added_seconds(path: str) -> Step:
    return Added(path, shapes.int32).limited(Limit(0))


def required(*paths: str) -> tuple[Step, ...]:
    """Blocks that v1beta2 requires, and that v1beta1 lets be absent or empty."""
    return tuple(Limited(path, Limit(required=True)) for path in paths)


def filled_list(path: str, most: int) -> Step:
    """A list of which v1beta2 requires at least one item."""
    return Limited(path, Limit(1, most, required=True))


def deletion(block: str) -> tuple[Step, ...]:
    names = ("nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout")
    return tuple(Seconds(name, f"{block}.{name}Seconds") for name in names)


DNS_NAME = Limit(1, 253, DNS_SUBDOMAIN, required=True)
KIND_NAME = Limit(1, 63, KIND, required=True)
API_VERSION = Limit(1, 317, f"{DNS_SUBDOMAIN}/[a-z](?:[-a-z0-9]*[a-z0-9])?", required=True)

POOL_REFERENCE = (
    Limited("apiGroup", DNS_NAME),
    Limited("kind", KIND_NAME),
    Limited("name", DNS_NAME),
)

_ANY_REFERENCE = (
    Limited("kind", KIND_NAME),
    Limited("name", DNS_NAME),
    Ineffective("uid"),
    Ineffective("resourceVersion"),
    Ineffective("fieldPath"),
)


def reference(path: str) -> Step:
    """A reference to an object, whose version the controllers look up in v1beta2."""
    return Within(path, ApiGroup().limited(DNS_NAME), OwnNamespace(), *_ANY_REFERENCE)


def template_reference(path: str) -> Step:
    """A reference that keeps its version, in which a class's patches are written."""
    return Within(path, Limited("apiVersion", API_VERSION), OwnNamespace(), *_ANY_REFERENCE)
