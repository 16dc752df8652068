"""Who manages an object, so that `install` and `uninstall` do not fight them over it."""

from keelhook.app.cluster.client import FIELD_MANAGER
from keelhook.objects.paths import Json

HELM = "Helm"

#: The labels and annotations by which each tool recognises its objects.
_MARKS = {
    "Argo CD": ("argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance"),
    "Flux": ("kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"),
    HELM: ("meta.helm.sh/release-name",),
}
_FIELD_MANAGERS = {"argocd-controller": "Argo CD", "kustomize-controller": "Flux", "helm": HELM}
#: The field managers of `install` and of a person who creates objects with kubectl. Neither comes
#: back to undo a change. `kubectl edit` and the like are left out, since they create nothing.
_ONE_OFF_CREATORS = {FIELD_MANAGER, "kubectl", "kubectl-client-side-apply", "kubectl-create"}


def tool_of(obj: Json | None) -> str | None:
    """The deployment tool that keeps this object equal to a file of its own, if any."""
    metadata = (obj or {}).get("metadata", {})
    marks = metadata.get("labels", {}) | metadata.get("annotations", {})
    tools = [tool for tool, names in _MARKS.items() if marks.keys() & names]
    tools += [_FIELD_MANAGERS[name] for name in _managers(metadata) if name in _FIELD_MANAGERS]
    if marks.get("app.kubernetes.io/managed-by") == HELM:
        tools.append(HELM)
    return next(iter(tools), None)


def owner_of(deployment: Json | None) -> str | None:
    """None if the Deployment does not exist, or was made by `install` or with kubectl."""
    managers = _managers((deployment or {}).get("metadata", {}))
    if managers and _ONE_OFF_CREATORS.isdisjoint(managers):
        return tool_of(deployment) or f'the field manager "{managers[0]}"'
    return tool_of(deployment)


def _managers(metadata: Json) -> list[str]:
    entries = metadata.get("managedFields", [])
    return [entry.get("manager", "") for entry in entries if not entry.get("subresource")]
