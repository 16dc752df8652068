"""The references between Cluster API's own objects, which have a namespace only in v1beta1."""

from collections.abc import Iterator

from keelhook.objects.fields import SPEC
from keelhook.objects.kinds import Kind, kind_named
from keelhook.webhooks.model.faults import Fault, NotChecked
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.views import View
from keelhook.webhooks.rules.cluster_api.cluster_classes import CLUSTER
from keelhook.webhooks.rules.tenancy.identity_providers import CONTROL_PLANE
from keelhook.webhooks.rules.tenancy.references import LocalReferences

_OF_MACHINE = ("infrastructureRef", "bootstrap.configRef")
_OF_TEMPLATE = LocalReferences(f"template.spec.{path}" for path in _OF_MACHINE)


def _kind(name: str, group: str = CLUSTER.group) -> Kind:
    return kind_named(group, name, *CLUSTER.versions)


# v1beta2's paths are here too, since a file that was converted by hand may keep the namespace.
_REFERENCES = {
    CLUSTER: LocalReferences(["infrastructureRef", "controlPlaneRef"]),
    _kind("Machine"): LocalReferences(_OF_MACHINE),
    _kind("MachineSet"): _OF_TEMPLATE,
    _kind("MachineDeployment"): _OF_TEMPLATE,
    _kind("MachinePool"): _OF_TEMPLATE,
    _kind("MachineHealthCheck"): LocalReferences(
        ["remediationTemplate", "remediation.templateRef"]
    ),
    _kind("KubeadmControlPlane", CONTROL_PLANE): LocalReferences(
        ["machineTemplate.infrastructureRef", "machineTemplate.spec.infrastructureRef"]
    ),
}
_BY_NAME = {kind.name: references for kind, references in _REFERENCES.items()}


def references_stay_in_namespace(view: View, context: Context) -> Iterator[Fault | NotChecked]:
    """A Cluster, a machine or a control plane refers only to objects of its own namespace.

    Cluster API drops the namespace of a v1beta1 reference without a word, and uses whatever
    local object has that name. Since nothing crosses the border, only Clusters are sent to
    Keelhook by the API server. The other kinds are judged in files and by curl.
    """
    return _BY_NAME[context.request.kind].faults(context)


RULES = (
    Rule(
        "cluster-reference-namespace",
        View,
        references_stay_in_namespace,
        tuple(Target(kind, SPEC, registered=kind == CLUSTER) for kind in _REFERENCES),
        inputs=Inputs(tuple(field for each in _REFERENCES.values() for field in each.holders)),
    ),
)
