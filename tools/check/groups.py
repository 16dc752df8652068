"""What can be told of an API group and its kinds without their CRDs."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_NO_CRDS = re.compile(
    # Kubernetes' own groups.
    r"[^.]*|(admission|admissionregistration|apiextensions|apiregistration|authentication"
    r"|authorization|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking"
    r"|node|rbac\.authorization|resource|scheduling|storage"
    # Configuration files, which are never applied.
    r"|kubeadm|audit|.*\.config)\.k8s\.io|keelhook\.io"
)
_PROVIDER_KIND = (
    r"[A-Z]\w*(Cluster|Machine|Pool|ControlPlane|Config|Identity|Remediation)(Template)?"
)
#: "Metal3Cluster" with one slip is more alike than this, and two providers' kinds are less so.
_MISSPELT_FROM = 0.9


def is_custom_group(group: str) -> bool:
    return not _NO_CRDS.fullmatch(group)


def seems_a_provider_kind(group: str, kind: str, known: Iterable[str]) -> bool:
    """All of Cluster API's providers share a few groups, so one's CRDs say nothing of another's."""
    if not (group.endswith(".cluster.x-k8s.io") and re.fullmatch(_PROVIDER_KIND, kind[:256])):
        return False
    return not get_close_matches(kind.lower(), [*map(str.lower, known)], 1, _MISSPELT_FROM)
