"""What each kind's controller and webhook do when a field is edited, by its v1beta2 path.

Read from the source of Cluster API, CAPM3, CAPRKE2 and CAPV as it stood in August 2026.
"""

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from keelhook.objects.paths import ABSENT, Names, split


class Consequence(StrEnum):
    """From the gravest to the mildest."""

    REFUSED = "will be refused as immutable"
    DELETES = "deletes machines, once it is pruned"
    REPLACES = "replaces machines"
    #: A class's patches or a provider decide.
    MAY_REPLACE = "may replace machines"
    UNKNOWN = "effect not known"
    NEW_MACHINES = "reaches only new machines, unless a ClusterClass uses it"
    KEEPS = "keeps machines"


class Edit(NamedTuple):
    """Covers a field and all inside it. `*` is any item of a list."""

    path: Names
    consequence: Consequence
    #: Given the field's old and new value.
    applies: Callable[[Any, Any], bool]


class KindUpdates(NamedTuple):
    #: The first that covers a field counts. Any other field keeps machines.
    edits: tuple[Edit, ...] = ()
    #: Writing one of these, or leaving it out, comes to the same.
    defaults: Mapping[Names, Any] = {}
    #: So does writing one of these where conversion would leave it out.
    idle_zeros: tuple[Any, ...] = ()
    owns_machines: bool = False


def _edits(
    consequence: Consequence,
    names: str,
    within: str = "spec",
    when: Callable[[Any, Any], bool] = lambda old, new: True,
) -> tuple[Edit, ...]:
    paths = [f"{within}.{name}" for name in names.split()] or [within]
    return tuple(Edit(split(path), consequence, when) for path in paths)


def _was_set(old: Any, new: Any) -> bool:
    return bool(old is not ABSENT and old)


def _is_removed(old: Any, new: Any) -> bool:
    return new is ABSENT


def _comes_or_goes(old: Any, new: Any) -> bool:
    return old is ABSENT or new is ABSENT


def _is_set(old: Any, new: Any) -> bool:
    return new is not ABSENT


def _is_another_version(old: Any, new: Any) -> bool:
    """The webhooks add the v."""
    return str(old).removeprefix("v") != str(new).removeprefix("v")


def _kubeadm_defaults(within: str) -> dict[Names, Any]:
    return {
        split(f"{within}.format"): "cloud-config",
        split(f"{within}.initConfiguration.nodeRegistration.imagePullPolicy"): "IfNotPresent",
        split(f"{within}.joinConfiguration.nodeRegistration.imagePullPolicy"): "IfNotPresent",
    }


_REFUSED, _REPLACES, _KEEPS = Consequence.REFUSED, Consequence.REPLACES, Consequence.KEEPS
_MAY_REPLACE = Consequence.MAY_REPLACE
_TEMPLATE = "spec.template.spec"
_KUBEADM = "spec.kubeadmConfigSpec"
_TOPOLOGY = "spec.topology"
_EMPTIES: tuple[Any, ...] = ("", [], {})
_CLUSTER_NAME = _edits(_REFUSED, "clusterName")
_FIXED_SPEC = KindUpdates(_edits(_REFUSED, ""))
_FIXED_TEMPLATE = _edits(_REFUSED, "", _TEMPLATE)
#: Machines copy it when they are made. A class makes a new template, and so new machines.
_COPIED = KindUpdates(_edits(Consequence.NEW_MACHINES, "", _TEMPLATE))
_MACHINE_FIELDS = "bootstrap infrastructureRef failureDomain"
_CONTROL_PLANE = (
    *_edits(_REPLACES, "version", when=_is_another_version),
    *_edits(_REPLACES, "machineTemplate.spec.infrastructureRef"),
)
_ROLLOUT_AFTER = _edits(_REPLACES, "rollout.after", when=_is_set)

_CLUSTER_API = {
    "Cluster": KindUpdates(
        (
            *_edits(_REFUSED, "infrastructureRef controlPlaneRef", when=_is_removed),
            *_edits(_REFUSED, "topology", when=_comes_or_goes),
            *_edits(Consequence.UNKNOWN, "infrastructureRef controlPlaneRef"),
            *_edits(_REPLACES, "version", _TOPOLOGY, _is_another_version),
            *_edits(_REPLACES, "controlPlane.rollout.after", _TOPOLOGY, _is_set),
            *_edits(_MAY_REPLACE, "classRef variables controlPlane.variables", _TOPOLOGY),
            *_edits(
                _MAY_REPLACE,
                "name class variables failureDomain rollout.after",
                f"{_TOPOLOGY}.workers.machineDeployments.*",
            ),
            *_edits(
                _MAY_REPLACE,
                "name class variables failureDomains",
                f"{_TOPOLOGY}.workers.machinePools.*",
            ),
            # A class's patches can read these.
            *_edits(_MAY_REPLACE, "clusterNetwork"),
        ),
        owns_machines=True,
    ),
    "ClusterClass": KindUpdates(
        (
            *_edits(_MAY_REPLACE, "patches variables"),
            *_edits(_MAY_REPLACE, "templateRef machineInfrastructure", "spec.controlPlane"),
            *_edits(
                _MAY_REPLACE,
                "class bootstrap infrastructure failureDomain",
                "spec.workers.machineDeployments.*",
            ),
            *_edits(_MAY_REPLACE, "workers.machinePools"),
        )
    ),
    "MachineDeployment": KindUpdates(
        (
            *_CLUSTER_NAME,
            *_ROLLOUT_AFTER,
            *_edits(_REPLACES, "version", _TEMPLATE, _is_another_version),
            *_edits(_REPLACES, _MACHINE_FIELDS, _TEMPLATE),
        ),
        owns_machines=True,
    ),
    "MachinePool": KindUpdates(
        (
            *_CLUSTER_NAME,
            *_edits(_MAY_REPLACE, f"version {_MACHINE_FIELDS}", _TEMPLATE),
            *_edits(_MAY_REPLACE, "failureDomains"),
        ),
        owns_machines=True,
    ),
    "MachineSet": KindUpdates(_CLUSTER_NAME, owns_machines=True),
    "Machine": KindUpdates(
        (*_CLUSTER_NAME, *_edits(_MAY_REPLACE, f"version {_MACHINE_FIELDS}")), owns_machines=True
    ),
    "MachineHealthCheck": KindUpdates(
        # A machine that was healthy by the old check may not be by the new.
        (*_CLUSTER_NAME, *_edits(_MAY_REPLACE, "checks selector"))
    ),
    "MachineDrainRule": KindUpdates(),
}
_BOOTSTRAP = {
    "KubeadmConfig": KindUpdates(),
    "KubeadmConfigTemplate": _COPIED._replace(
        defaults=_kubeadm_defaults(_TEMPLATE), idle_zeros=_EMPTIES
    ),
    "RKE2Config": KindUpdates(),
    "RKE2ConfigTemplate": _COPIED._replace(
        defaults={split(f"{_TEMPLATE}.agentConfig.format"): "cloud-config"},
        idle_zeros=(*_EMPTIES, False, 0),
    ),
}
_RKE2_CONFIG = (
    "files gzipUserData preRKE2Commands postRKE2Commands privateRegistriesConfig agentConfig "
    "serverConfig"
)
_CONTROL_PLANES = {
    "KubeadmControlPlane": KindUpdates(
        (
            *_CONTROL_PLANE,
            *_ROLLOUT_AFTER,
            *_edits(_MAY_REPLACE, "rollout.before", when=_is_set),
            *_edits(
                _REFUSED,
                "controlPlaneEndpoint certificatesDir caCertificateValidityPeriodDays",
                f"{_KUBEADM}.clusterConfiguration",
            ),
            *_edits(_REFUSED, "clusterConfiguration.etcd.external", _KUBEADM, _comes_or_goes),
            *_edits(
                _KEEPS,
                "clusterConfiguration.dns joinConfiguration.discovery "
                "initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds "
                "joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
                _KUBEADM,
            ),
            *_edits(_REPLACES, "", _KUBEADM),
        ),
        _kubeadm_defaults(_KUBEADM),
        _EMPTIES,
        owns_machines=True,
    ),
    "KubeadmControlPlaneTemplate": KindUpdates(
        _FIXED_TEMPLATE,
        _kubeadm_defaults(f"{_TEMPLATE}.kubeadmConfigSpec")
        | {
            split(f"{_TEMPLATE}.rollout.strategy.type"): "RollingUpdate",
            split(f"{_TEMPLATE}.rollout.strategy.rollingUpdate.maxSurge"): 1,
        },
    ),
    "RKE2ControlPlane": KindUpdates(
        (
            *_CONTROL_PLANE,
            *_edits(_REFUSED, "registrationMethod", when=_was_set),
            *_edits(_REPLACES, _RKE2_CONFIG),
        ),
        {split("spec.agentConfig.format"): "cloud-config"},
        (*_EMPTIES, False, 0),
        owns_machines=True,
    ),
    "RKE2ControlPlaneTemplate": KindUpdates(
        (
            *_edits(_REFUSED, "registrationMethod", _TEMPLATE, _was_set),
            # Only a class uses it.
            *_edits(_REPLACES, _RKE2_CONFIG, _TEMPLATE),
        ),
        {split(f"{_TEMPLATE}.agentConfig.format"): "cloud-config"},
        (*_EMPTIES, False, 0),
    ),
}
_INFRASTRUCTURE = {
    "Metal3Cluster": KindUpdates(),
    "Metal3ClusterTemplate": KindUpdates(),
    "Metal3Machine": KindUpdates(),
    "Metal3MachineTemplate": _COPIED,
    "Metal3DataTemplate": KindUpdates(_edits(_REFUSED, "metaData networkData")),
    "Metal3Data": KindUpdates(_edits(_REFUSED, "index claim template"), {("spec", "index"): 0}),
    "Metal3DataClaim": KindUpdates(_edits(_REFUSED, "template")),
    "Metal3Remediation": KindUpdates(),
    "Metal3RemediationTemplate": KindUpdates(),
    "VSphereCluster": KindUpdates(),
    "VSphereClusterIdentity": KindUpdates(),
    "VSphereClusterTemplate": KindUpdates(_FIXED_TEMPLATE),
    "VSphereDeploymentZone": KindUpdates(),
    "VSphereFailureDomain": _FIXED_SPEC,
    "VSphereMachine": KindUpdates(
        (
            *_edits(
                _KEEPS, "providerID powerOffMode guestSoftPowerOffTimeoutSeconds network.devices"
            ),
            *_FIXED_SPEC.edits,
        )
    ),
    "VSphereMachineTemplate": KindUpdates(
        _FIXED_TEMPLATE, {split(f"{_TEMPLATE}.powerOffMode"): "hard"}
    ),
}
_ADDONS = {
    "ClusterResourceSet": KindUpdates(
        _edits(_REFUSED, "strategy clusterSelector"), {("spec", "strategy"): "ApplyOnce"}
    ),
    "ClusterResourceSetBinding": KindUpdates(_edits(_REFUSED, "clusterName", when=_was_set)),
}

#: By apiVersion and kind.
UPDATES = {
    (f"{group}cluster.x-k8s.io/v1beta2", kind): updates
    for group, kinds in {
        "": _CLUSTER_API,
        "addons.": _ADDONS,
        "bootstrap.": _BOOTSTRAP,
        "controlplane.": _CONTROL_PLANES,
        "infrastructure.": _INFRASTRUCTURE,
        "ipam.": {"IPAddress": _FIXED_SPEC, "IPAddressClaim": _FIXED_SPEC},
        "runtime.": {"ExtensionConfig": KindUpdates(_edits(_MAY_REPLACE, ""))},
    }.items()
    for kind, updates in kinds.items()
}
