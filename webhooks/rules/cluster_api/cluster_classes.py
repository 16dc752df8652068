"""Cluster API's contract for ClusterClasses and their templates."""

from collections.abc import Iterator

import pydantic

from keelhook.objects.fields import ANNOTATIONS, ROOT, SPEC, TEMPLATE_SPEC, Field, map_at
from keelhook.objects.kinds import Kind
from keelhook.webhooks.model.changes import differs
from keelhook.webhooks.model.checks import (
    NO_NAMESPACE,
    foreign_object,
    namespace_is_known,
)
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.kinds import METAL3_MACHINE_TEMPLATE
from keelhook.webhooks.model.rule import UPDATE, Context, Rule, Target
from keelhook.webhooks.model.views import Reference, View
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.nutanix import common as nutanix_common
from keelhook.webhooks.rules.tenancy.references import LocalReferences

CLUSTER = Kind("cluster.x-k8s.io", "Cluster", "clusters", ("v1beta2", "v1beta1"))
CLUSTER_CLASS = Kind("cluster.x-k8s.io", "ClusterClass", "clusterclasses", ("v1beta2", "v1beta1"))

_TOPOLOGY = Field.at("spec.topology")
_TOPOLOGY_DRY_RUN = "topology.cluster.x-k8s.io/dry-run"

# v1beta2's references have no namespace, so there it is only ever seen in a file.
_TEMPLATES = LocalReferences(
    (
        *(
            f"{part}.{field}"
            for part in ("infrastructure", "controlPlane", "controlPlane.machineInfrastructure")
            for field in ("ref", "templateRef")
        ),
        *(
            f"workers.{workers}.*.{field}"
            for workers in ("machineDeployments", "machinePools")
            for part in ("bootstrap", "infrastructure")
            for field in (f"template.{part}.ref", f"{part}.templateRef")
        ),
        *(
            f"{part}.{field}"
            for part in ("controlPlane", "workers.machineDeployments.*")
            for field in (
                "machineHealthCheck.remediationTemplate",
                "healthCheck.remediation.templateRef",
            )
        ),
    )
)


class Topology(View):
    class_ref: Reference | None = None
    class_name: str = pydantic.Field(default="", alias="class")
    class_namespace: str = ""


def templates_stay_in_namespace(view: View, context: Context) -> Iterator[Fault | NotChecked]:
    """A ClusterClass, or a Cluster's topology, refers only to templates of its own namespace.

    Cluster API 1.10 refused any other. Later releases drop the namespace without a word, and
    use whatever local template has that name.
    """
    return _TEMPLATES.faults(context)


def class_comes_from_allowed_namespace(
    topology: Topology, context: Context
) -> Iterator[Fault | NotChecked]:
    """With `clusterClasses.allowedNamespaces` configured, a Cluster takes its class from there.

    Its own namespace is always allowed. Cluster API lets a Cluster use any namespace's class,
    and so copy that namespace's templates and whatever they hold.
    """
    allowed = context.settings.cluster_classes.allowed_namespaces
    if allowed is None:
        return
    reference = topology.class_ref or Reference()
    for where, name, namespace in (
        (Field.at("classRef.namespace"), reference.name, reference.namespace),
        (Field.at("classNamespace"), topology.class_name, topology.class_namespace),
    ):
        if namespace in ("", context.request.namespace, *allowed):
            continue
        if namespace_is_known(context):
            fix = "use a class of this namespace, or ask an administrator which are shared"
            message = f"classes may not be taken from {quote(namespace)}; {fix}"
            yield Fault(where, message, Reason.FORBIDDEN, foreign_object(namespace, name))
        else:
            yield NotChecked(where, NO_NAMESPACE)


def machine_template_is_not_edited(view: View, context: Context) -> Iterator[Fault]:
    """A machine template's `spec.template.spec` should not be edited in place.

    Nothing rolls out, so old and new machines silently differ. Metal3's `automatedCleaningMode`
    is meant to change. The topology controller's dry run, by which it finds out whether to make
    a new template, is exempt.
    """
    request = context.request
    if request.old is None:
        return
    if request.dry_run and _TOPOLOGY_DRY_RUN in map_at(ANNOTATIONS, request.object):
        return
    new, old = (
        {**map_at(TEMPLATE_SPEC, template), "automatedCleaningMode": None}
        for template in (request.object, request.old)
    )
    if differs(new, old, {"namespace": request.namespace}):
        fix = "create a new template and refer to that to roll the change out"
        yield Fault(ROOT, f"existing machines will not follow this edit; {fix}")


RULES = (
    Rule(
        "class-template-namespace",
        View,
        templates_stay_in_namespace,
        (Target(CLUSTER_CLASS, SPEC), Target(CLUSTER, _TOPOLOGY)),
        inputs=Inputs(_TEMPLATES.holders),
    ),
    Rule(
        "class-namespace",
        Topology,
        class_comes_from_allowed_namespace,
        (Target(CLUSTER, _TOPOLOGY),),
        inputs=Inputs.of(Topology),
    ),
    Rule(
        "machine-template-edited",
        View,
        machine_template_is_not_edited,
        (Target(METAL3_MACHINE_TEMPLATE, TEMPLATE_SPEC), nutanix_common.MACHINE_TEMPLATE),
        mode=Mode.WARN,
        operations=(UPDATE,),
        only_when_changed=True,
    ),
)
