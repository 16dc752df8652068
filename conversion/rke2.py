"""What differs between the versions of the RKE2 kinds, written from the old ones to v1beta2.

A control plane replaces its machines if its configuration differs from the stored one, even by a
false or an empty block. So the result is exactly what the cluster stores.
"""

from dataclasses import replace

from keelhook.conversion import shapes
from keelhook.conversion.cluster_api_blocks import deletion, reference, required
from keelhook.conversion.declarations import Limit
from keelhook.conversion.steps.base import Limited, Step
from keelhook.conversion.steps.exclusive import Ineffective, Override, Removed
from keelhook.conversion.steps.fallbacks import Fallback
from keelhook.conversion.steps.seconds import Seconds
from keelhook.conversion.steps.structure import Each, Move, Within
from keelhook.conversion.steps.values import Canonical, Fill, WarnIfAbsent
from keelhook.conversion.table import Api, Table
from keelhook.conversion.zeros import ZeroRule
from keelhook.objects import durations

ZEROS = ZeroRule(
    kept=(
        # Flags and numbers that are pointers.
        "gzipUserData",
        "ntp.enabled",
        "disableAutomaticSnapshots",
        "replicas",
        "maxSurge",
        "maxRetry",
        "nodeDrainTimeoutSeconds",
        "nodeVolumeDetachTimeoutSeconds",
        "nodeDeletionTimeoutSeconds",
        # Required fields.
        ".spec.version",
        "files.path",
        "contentFrom.secret.name",
        "contentFrom.secret.key",
        "contentFrom.configMap.name",
        "contentFrom.configMap.key",
        "s3.endpoint",
        # Blocks that are pointers.
        "kubelet",
        "kubeProxy",
        "ntp",
        "resolvConf",
        "imageCredentialProviderConfigMap",
        "contentFrom",
        "rolloutStrategy",
        "rollingUpdate",
        "kubeAPIServer",
        "kubeControllerManager",
        "kubeScheduler",
        "cloudControllerManager",
        "customConfig",
        "secretsEncryption",
        "encryptionKeySecret",
        "auditPolicySecret",
        "cloudProviderConfigMap",
        "externalDatastoreSecret",
        "endpointCAsecret",
        "s3CredentialSecret",
    ),
    user_data=(
        "labels",
        "annotations",
        "nodeAnnotations",
        "additionalUserData.data",
        "extraEnv",
        "extraMounts",
        "rewrite",
    ),
    maps_of_blocks=("privateRegistriesConfig.configs", "privateRegistriesConfig.mirrors"),
    empty_lists_hold_blocks=True,
    never_empty=("machineTemplate.metadata",),
    applies_to_every_write=True,
)

# Go writes a required string even if it is empty.
FILE_SOURCE = (Fill("name", ""), Fill("key", ""))

CONFIG_SPEC = (
    Each(
        "files",
        "path",
        Fill("path", ""),
        Within("contentFrom", Within("secret", *FILE_SOURCE), Within("configMap", *FILE_SOURCE)),
    ),
    # The provider's own examples misplace these, and the API server pruned them. Any other unknown
    # field passes through, since a later release may have it.
    Ineffective("kubelet"),
    Ineffective("kubeProxy"),
)

BOOTSTRAP_SPEC = (*CONFIG_SPEC, Ineffective("serverConfig"))

_NEEDS_REFERENCE = Limit(
    required=True,
    advice="name the machines' template in machineTemplate.infrastructureRef. In a class, "
    "set the timeouts and labels in its controlPlane instead, and leave machineTemplate out",
)

CONTROL_PLANE_SPEC = (
    *CONFIG_SPEC,
    Within("serverConfig.etcd.backupConfig.s3", Fill("endpoint", "")),
    Within(
        "machineTemplate",
        reference("infrastructureRef"),
        Move("infrastructureRef", to="spec.infrastructureRef"),
        *deletion("spec.deletion"),
        Limited("spec", _NEEDS_REFERENCE),
        Limited("spec.infrastructureRef", _NEEDS_REFERENCE),
    ),
    Within(
        "remediationStrategy",
        Canonical("retryPeriod", durations.canonical),
        Canonical("minHealthyPeriod", durations.canonical),
        Fill("retryPeriod", "0s"),
    ),
)

CONTROL_PLANE = (
    # Up to v0.21 the defaulter copied these two into machineTemplate, so the cluster stores them
    # there. Upstream's converter only drops them.
    Fallback(
        "infrastructureRef",
        reference("infrastructureRef"),
        Move("infrastructureRef", to="machineTemplate.spec.infrastructureRef"),
        of="machineTemplate.infrastructureRef",
        set_by="name",
    ),
    Fallback(
        "nodeDrainTimeout",
        Seconds("nodeDrainTimeout", "machineTemplate.spec.deletion.nodeDrainTimeoutSeconds"),
        of="machineTemplate.nodeDrainTimeout",
    ),
    *CONTROL_PLANE_SPEC,
    Fill("version", ""),
    WarnIfAbsent("rolloutStrategy", "the provider requires rolloutStrategy in either version"),
)

CONTROL_PLANE_TEMPLATE = (
    # A control plane that was made from the template got these, and its defaulter moved them.
    Removed(
        "infrastructureRef",
        message="v1beta2 has no such field; delete it if the class has a machineInfrastructure, "
        "and otherwise move it, and its patches, into machineTemplate",
    ),
    Removed(
        "nodeDrainTimeout",
        message="v1beta2 has no such field; set it in the ClusterClass's controlPlane",
    ),
    # A Cluster's topology always sets the version, but need not set the replicas.
    Ineffective("version"),
    Removed(
        "replicas",
        shapes.int32,
        "v1beta2 has no such field; set spec.topology.controlPlane.replicas in each Cluster",
    ),
    *CONTROL_PLANE_SPEC,
)

NO_AGENT_VERSION = Override("agentConfig.version", "Machine", "spec.version")

V1ALPHA1_CONTROL_PLANE = (
    Move("agentConfig.version", to="version"),
    # Only this version had these defaults. The first cannot change, and the second is required.
    Fill("registrationMethod", "internal-first"),
    Fill("rolloutStrategy", {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}}),
)


BOOTSTRAP = Api("RKE2", "bootstrap.cluster.x-k8s.io", "v1beta1", "v1beta2", zeros=ZEROS)
CONTROL = BOOTSTRAP._replace(group="controlplane.cluster.x-k8s.io")
#: A bootstrap template has these blocks even if they are empty.
BOOTSTRAP_TEMPLATE = BOOTSTRAP._replace(
    zeros=replace(ZEROS, filled=(".spec", ".spec.template", ".spec.template.spec"))
)


def tables(
    api: Api, kind: str, at: str, *steps: Step, v1alpha1: tuple[Step, ...] = (NO_AGENT_VERSION,)
) -> tuple[Table, Table]:
    """`at` is where the kind has its configuration. Only v1alpha1 had a version in that."""
    return (
        Table(api, kind, Within(at, Ineffective("agentConfig.version")), *steps),
        Table(api._replace(old_version="v1alpha1"), kind, Within(at, *v1alpha1), *steps),
    )


TABLES = (
    *tables(BOOTSTRAP, "RKE2Config", "spec", Within("spec", *BOOTSTRAP_SPEC)),
    *tables(
        BOOTSTRAP_TEMPLATE,
        "RKE2ConfigTemplate",
        "spec.template.spec",
        Fill("spec", {}),
        Within("spec", Fill("template", {}), Within("template", Fill("spec", {}))),
        Within("spec.template.spec", *BOOTSTRAP_SPEC),
    ),
    *tables(
        CONTROL,
        "RKE2ControlPlane",
        "spec",
        Within("spec", *CONTROL_PLANE),
        v1alpha1=V1ALPHA1_CONTROL_PLANE,
    ),
    *tables(
        CONTROL,
        "RKE2ControlPlaneTemplate",
        "spec.template.spec",
        Within("spec.template.spec", *CONTROL_PLANE_TEMPLATE),
        *required("spec"),
    ),
)
