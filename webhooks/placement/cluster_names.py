"""Whose machines a Metal3MachineTemplate makes, and whether its data templates are theirs."""

from collections.abc import Iterable, Iterator

from keelhook.objects.fields import LABELS, NAME, SPEC, Field, text_at
from keelhook.objects.kinds import Kind, kind_named
from keelhook.objects.paths import Json, key_of
from keelhook.webhooks.model.cluster import FactsMissing, NoCluster
from keelhook.webhooks.model.faults import Fault, Mode
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.kinds import METAL3_DATA_TEMPLATE, METAL3_MACHINE_TEMPLATE
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.placement.mapping import mapping_of
from keelhook.webhooks.placement.references import default_of, local_references
from keelhook.webhooks.rules.cluster_api.cluster_classes import CLUSTER
from keelhook.webhooks.rules.tenancy.identity_providers import CONTROL_PLANE

_CLUSTER_NAME = SPEC / "clusterName"
_CLUSTER_LABEL = LABELS / "cluster.x-k8s.io/cluster-name"
_CONTROL_PLANE_REF = SPEC / "controlPlaneRef"

_WORKERS = [
    kind_named(CLUSTER.group, name, *CLUSTER.versions)
    for name in ("MachineDeployment", "MachineSet")
]
_OF_WORKERS = Field.at("spec.template.spec.infrastructureRef")
_CONTROL_PLANES = [
    kind_named(CONTROL_PLANE, name, *CLUSTER.versions)
    for name in ("KubeadmControlPlane", "RKE2ControlPlane")
]
_OF_CONTROL_PLANE = [
    Field.at(f"spec.{parent}infrastructureRef")
    for parent in ("machineTemplate.spec.", "machineTemplate.", "")
]


def data_templates_are_the_clusters_own(view: View, context: Context) -> Iterator[Fault]:
    """A machine template's data templates should belong to the cluster that uses it.

    Up to 1.13, CAPM3 renders no data from a template whose `clusterName` is another cluster, and
    the machines wait for ever. A MachineDeployment, a MachineSet or a control plane says whose
    machines they are. Only `check` sees all of these together. In a cluster, `audit` reports the
    same as `data-template-other-cluster`.
    """
    request, template = context.request, context.request.object
    # Declaring these reads would grant them to the replicas, which have no use for them.
    if not request.from_file or request.stored or isinstance(context.cluster, NoCluster):
        return
    home, mapping, default = request.namespace, mapping_of(template), default_of(template)
    if not _names_an_owned_template(context):
        return
    for cluster, user in sorted(dict(_users(text_at(NAME, template), context)).items()):
        for where, name in local_references(mapping, default, home, cluster):
            owner = text_at(_CLUSTER_NAME, context.cluster.get(METAL3_DATA_TEMPLATE, name, home))
            if cluster and owner not in ("", cluster):
                message = (
                    f"Metal3DataTemplate {quote(name)} belongs to cluster {quote(owner)}, but "
                    f"{user} makes machines of {quote(cluster)}; correct its clusterName, or "
                    "name another"
                )
                yield Fault(where, message, value=f"{name} {owner} {cluster}")


def _names_an_owned_template(context: Context) -> bool:
    """A replica holds only the metadata of data templates, so for curl the rule ends here."""
    template, home, cluster = context.request.object, context.request.namespace, context.cluster
    mapping = mapping_of(template)
    candidates: Iterable[Json | None]
    try:
        if mapping.needs_a_cluster():
            candidates = cluster.list(METAL3_DATA_TEMPLATE, home)
        else:
            named = local_references(mapping, default_of(template), home, "")
            candidates = (cluster.get(METAL3_DATA_TEMPLATE, name, home) for _, name in named)
        return any(text_at(_CLUSTER_NAME, each) for each in candidates)
    except FactsMissing:
        return False  # The rule that looks for the data templates reports them as not checked.


def _users(template: str, context: Context) -> Iterator[tuple[str, str]]:
    """The cluster of each object that makes machines from the template, and that object."""

    def stored(kind: Kind) -> Iterator[Json]:
        return iter(context.cluster.list(kind, context.request.namespace))

    for kind in _WORKERS:
        for workers in stored(kind):
            if _names(_OF_WORKERS.read(workers), METAL3_MACHINE_TEMPLATE, template):
                yield (
                    text_at(_CLUSTER_NAME, workers),
                    f"{kind.name} {quote(text_at(NAME, workers))}",
                )
    for kind in _CONTROL_PLANES:
        for plane in stored(kind):
            references = (field.read(plane) for field in _OF_CONTROL_PLANE)
            if any(_names(each, METAL3_MACHINE_TEMPLATE, template) for each in references):
                name = text_at(NAME, plane)
                clusters = (
                    text_at(NAME, cluster)
                    for cluster in stored(CLUSTER)
                    if _names(_CONTROL_PLANE_REF.read(cluster), kind, name)
                )
                yield next(clusters, text_at(_CLUSTER_LABEL, plane)), f"{kind.name} {quote(name)}"


def _names(reference: object, kind: Kind, name: str) -> bool:
    return key_of(reference, "name") == name and key_of(reference, "kind") == kind.name


RULES = (
    Rule(
        "metal3-data-template-cluster",
        View,
        data_templates_are_the_clusters_own,
        (Target(METAL3_MACHINE_TEMPLATE, registered=False),),
        mode=Mode.WARN,
        inputs=Inputs(()),  # It says nothing at admission.
    ),
)
