"""The v1beta1 objects that `status` sends as dry runs, to see each kind converted.

Each satisfies its schema, CAPM3's webhook and the built-in rules. An invalid one would count as a
denial in metrics and logs, and one with no `spec` makes CAPM3's webhook panic.
"""

from keelhook.conversion import V1BETA1
from keelhook.manifests.registrations import PROBE_NAMESPACE
from keelhook.objects.paths import Json

_REFERENCE = {"name": "keelhook-probe", "namespace": PROBE_NAMESPACE}
_IMAGE = "https://images.invalid/probe.raw"
_CLUSTER = {"controlPlaneEndpoint": {"host": "probe.invalid", "port": 6443}}
_MACHINE = {"image": {"url": _IMAGE, "checksum": f"{_IMAGE}.sha256sum", "format": "raw"}}
_REMEDIATION = {"strategy": {"type": "Reboot", "retryLimit": 1, "timeout": "10m0s"}}
_SPECS: dict[str, Json] = {
    "Metal3Cluster": _CLUSTER,
    "Metal3ClusterTemplate": {"template": {"spec": _CLUSTER}},
    "Metal3Machine": _MACHINE,
    "Metal3MachineTemplate": {"template": {"spec": _MACHINE}},
    "Metal3DataTemplate": {"clusterName": "keelhook-probe"},
    "Metal3Data": {"index": 1, "template": _REFERENCE, "claim": _REFERENCE},
    "Metal3DataClaim": {"template": _REFERENCE},
    "Metal3Remediation": _REMEDIATION,
    "Metal3RemediationTemplate": {"template": {"spec": _REMEDIATION}},
}


def probe_object(kind: str) -> Json:
    # CAPM3 demands that a Metal3Data be named after its template and index.
    metadata = {"name": "keelhook-probe-1"}
    return {"apiVersion": V1BETA1, "kind": kind, "metadata": metadata, "spec": _SPECS[kind]}
