"""References that may name a namespace, but must name their holder's own."""

from collections.abc import Iterable, Iterator

from keelhook.conversion.field_tree import find
from keelhook.objects.fields import SPEC, Field, in_any_order, text_at
from keelhook.objects.paths import Names, key_of, split
from keelhook.webhooks.model.checks import stays_in_namespace
from keelhook.webhooks.model.faults import Fault, NotChecked
from keelhook.webhooks.model.kinds import BARE_METAL_HOST, METAL3_DATA, METAL3_MACHINE
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.views import View
from keelhook.webhooks.rules.nutanix import common as nutanix

_CONSUMER_KIND = Field.at("consumerRef.kind")
# No controller makes such a write, so an outage of Keelhook stalls none of them.
_GAINS_A_FOREIGN_MACHINE = """has(object.spec) && has(object.spec.consumerRef)
&& has(object.spec.consumerRef.kind) && object.spec.consumerRef.kind == 'Metal3Machine'
&& has(object.spec.consumerRef.namespace)
&& !(object.spec.consumerRef.namespace in ['', request.namespace])
&& !(request.operation == 'UPDATE' && has(oldObject.spec) && has(oldObject.spec.consumerRef)
  && oldObject.spec.consumerRef == object.spec.consumerRef)"""


class LocalReferences:
    """Some references below a rule's target, as dotted paths in which `*` is each list item."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._patterns: tuple[Names, ...] = tuple(map(split, paths))
        #: The target's own fields under which they stand.
        self.holders = tuple({Field(pattern[:1]): None for pattern in self._patterns})

    def faults(self, context: Context) -> Iterator[Fault | NotChecked]:
        for path, reference in find(context.part, *self._patterns):
            if (namespace := key_of(reference, "namespace")) not in ("", context.request.namespace):
                where, name = in_any_order((*path, "namespace")), key_of(reference, "name")
                yield from stays_in_namespace(where, namespace, name, context)


_OF_DATA = LocalReferences(["template", "claim", "metaData", "networkData"])
_BOOTSTRAP = LocalReferences(["bootstrapRef"])
_HOST_SECRETS = LocalReferences(["userData", "metaData", "networkData"])
_CONSUMER = LocalReferences(["consumerRef"])


def data_stays_in_namespace(view: View, context: Context) -> Iterator[Fault | NotChecked]:
    """A Metal3Data's `template`, `claim`, `metaData` and `networkData` are in its own namespace.

    CAPM3 would render the host's data from another tenant's template, and would keep a deleted
    Metal3Data for as long as the other tenant's claim exists. It ignores the namespace of the
    two Secrets, and uses the local ones of those names.
    """
    return _OF_DATA.faults(context)


def bootstrap_stays_in_namespace(view: View, context: Context) -> Iterator[Fault | NotChecked]:
    """A Nutanix machine's `bootstrapRef` names a Secret of its own namespace.

    CAPX reads that Secret from any namespace and gives its `value` to the VM as user data. That
    could be another tenant's kubeconfig.
    """
    return _BOOTSTRAP.faults(context)


def host_stays_in_namespace(view: View, context: Context) -> Iterator[Fault | NotChecked]:
    """A BareMetalHost's Secrets, and the Metal3Machine that consumes it, are in its own namespace.

    baremetal-operator refuses a foreign Secret. CAPM3 follows `consumerRef` into any namespace,
    and may copy the host's labels to that machine's Node. Other consumers, such as a HostClaim,
    may be anywhere. The API server sends Keelhook only a write that points `consumerRef` at a
    Metal3Machine of another namespace.
    """
    yield from _HOST_SECRETS.faults(context)
    if text_at(_CONSUMER_KIND, context.part) == METAL3_MACHINE.name:
        yield from _CONSUMER.faults(context)


RULES = (
    Rule("metal3-data-namespace", View, data_stays_in_namespace, (Target(METAL3_DATA, SPEC),)),
    Rule(
        "nutanix-bootstrap-namespace",
        View,
        bootstrap_stays_in_namespace,
        (nutanix.MACHINE, nutanix.MACHINE_TEMPLATE),
    ),
    Rule(
        "host-namespace",
        View,
        host_stays_in_namespace,
        (Target(BARE_METAL_HOST, SPEC, registered=False, sent_if=_GAINS_A_FOREIGN_MACHINE),),
    ),
)
