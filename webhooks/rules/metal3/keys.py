"""The lists that Metal3's v1beta2 keys, and v1beta1 does not."""

from collections.abc import Iterable, Iterator
from functools import cache

from keelhook.conversion import METAL3
from keelhook.conversion.field_tree import FieldTree
from keelhook.objects.fields import Field, in_any_order
from keelhook.webhooks.model.checks import repeats
from keelhook.webhooks.model.faults import Fault, Mode, Reason
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.rule import Context, Rule
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.metal3.clusters import CLUSTER_SPECS
from keelhook.webhooks.rules.metal3.data_template import DATA_TEMPLATE_SPEC
from keelhook.webhooks.rules.metal3.machines import MACHINE_SPECS
from keelhook.webhooks.rules.metal3.versions import written_as_v1beta1

_KEY_TYPES = (str, int)
_SPECS = (*DATA_TEMPLATE_SPEC, *MACHINE_SPECS, *CLUSTER_SPECS)
_HOLDERS = Inputs(
    tuple(map(Field.at, ("metaData", "networkData", "hostSelector", "failureDomains")))
)


def keys_are_unique(view: View, context: Context) -> Iterable[Fault]:
    """A keyed list of a v1beta2 Metal3 object holds each key once.

    Failure domains are keyed by name, host selector expressions and metadata by key, links and
    networks by id, VLANs by vlanID, and routes by network alone. The CRD's schema says the
    same, but files have no such guard.
    """
    if written_as_v1beta1(context):
        return ()
    return _repeated_keys(context, "remove or change one of them")


def keys_would_be_unique(view: View, context: Context) -> Iterable[Fault]:
    """A v1beta1 Metal3 object should not repeat what v1beta2 uses as a key.

    v1beta1 allows one VLAN id on two links, or routes to 10.0.0.0/8 and 10.0.0.0/16. Such an object
    cannot be created again as v1beta2, as a move or a restore would. And once a v1beta2 client
    owns any of its fields, the API server fails every server-side apply of it.
    """
    if not written_as_v1beta1(context):
        return ()
    return _repeated_keys(context, "v1beta2 refuses that, so change one before you migrate")


@cache
def _keyed_lists(kind: str, depth: int) -> FieldTree[str]:
    """Each list below a target of this depth, with the field that keys it. A set has ""."""
    keys = METAL3.of_kind(kind).keyed_lists
    return FieldTree({path[depth:]: key or "" for path, key in keys.items()})


def _repeated_keys(context: Context, fix: str) -> Iterator[Fault]:
    lists = _keyed_lists(context.request.kind, len(context.at.segments))
    for path, items, key in lists.find(context.part):
        if not isinstance(items, list) or len(items) < 2:
            continue
        if key:
            items = [item.get(key) if isinstance(item, dict) else None for item in items]
        keys = [item if isinstance(item, _KEY_TYPES) else None for item in items]
        if len(set(keys)) == len(keys):
            continue
        for index, first in repeats(keys):
            where = in_any_order((*path, index, key) if key else (*path, index))
            message = f"{quote(keys[index])} is already used by item {first}; {fix}"
            yield Fault(where, message, Reason.DUPLICATE)


RULES = (
    Rule("metal3-unique-keys", View, keys_are_unique, _SPECS, inputs=_HOLDERS),
    Rule(
        "metal3-v1beta2-keys", View, keys_would_be_unique, _SPECS, mode=Mode.WARN, inputs=_HOLDERS
    ),
)
