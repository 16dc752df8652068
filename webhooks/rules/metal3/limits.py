"""What v1beta2's schema will refuse of an object that v1beta1's accepts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from keelhook.conversion import METAL3, Table
from keelhook.objects.fields import SPEC, Field, in_any_order
from keelhook.objects.paths import Json, Names, Path, pattern_of, value_at
from keelhook.webhooks.model.faults import Fault, Mode
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.kinds import METAL3_KINDS
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.version_limits import limit_faults
from keelhook.webhooks.model.views import View
from keelhook.webhooks.rules.metal3.versions import written_as_v1beta1

_TABLES = {table.kind: table for table in METAL3}


def v1beta2_would_accept_it(view: View, context: Context) -> Iterator[Fault]:
    """A v1beta1 Metal3 object should stay within the stricter schema of v1beta2.

    That schema bounds lengths and numbers, and demands that a bond has parameters. The API server
    does not check what it converts, so such an object works until it is created again as v1beta2,
    as `clusterctl move` and a restore do. `keelhook convert` reports the same limits.
    """
    request, is_old = context.request, written_as_v1beta1(context)
    # A stored v1beta2 object was not checked either, if its writer used v1beta1.
    if not (is_old or request.stored):
        return
    if request.keeps_spec:
        return
    table = _TABLES[request.kind]
    for fault in limit_faults(table, request.object):
        where = _by_map_key(table, fault.field.path, request.object) if is_old else fault.field
        yield replace(fault, field=where, value=fault.field.read(request.object))


def _by_map_key(table: Table, path: Path, obj: Json) -> Field:
    """An entry that v1beta1 keeps in a map is found there by its name, and not by its index."""
    for depth, part in enumerate(path):
        if isinstance(part, int) and pattern_of(path[:depth]) in _reshaped_fields(table):
            name = value_at(obj, (*path[: depth + 1], "name"))
            if isinstance(name, str):
                return in_any_order((*path[:depth], name))
    return in_any_order(path)


@cache
def _reshaped_fields(table: Table) -> set[Names]:
    return {path for path, name_only in table.differences(table.old_api_version) if not name_only}


RULES = (
    Rule(
        "metal3-v1beta2-limits",
        View,
        v1beta2_would_accept_it,
        tuple(map(Target, METAL3_KINDS)),
        mode=Mode.WARN,
        defers=True,
        inputs=Inputs((SPEC,), old_clients_only=True),
    ),
)
