"""Keeps an update from turning a stored zero into an absent field, or the reverse.

Objects are stored in both spellings, so no file suits them all. CAPM3 refuses the difference as
an edit, and Cluster API replaces machines for it.
"""

from copy import deepcopy
from typing import Any

from keelhook.conversion import Registry
from keelhook.conversion.zeros import ZeroField
from keelhook.objects.paths import Json
from keelhook.webhooks.model.rule import Context

#: The CEL for a write that may need this. A controller's usual write does not: it only adds to the
#: spec, and each new field is, or directly holds, some text.
MAY_RESPELL = """object.?spec != oldObject.?spec
&& !([object, oldObject].all(o, has(o.spec) && type(o.spec) == map && size(o.spec) <= 100)
  && oldObject.spec.all(k, k in object.spec && object.spec[k] == oldObject.spec[k])
  && object.spec.all(k, k in oldObject.spec || [object.spec[k]].all(added,
    type(added) == map
      ? size(added) <= 100 && added.exists(j, type(added[j]) == string && added[j] != '')
      : type(added) == string && added != '')))"""


def keep_stored_zeros(registry: Registry, obj: Json, context: Context) -> None:
    """Wherever the spec differs from the stored one only between zero and absent, it stays."""
    request = context.request
    table = registry.get(request.group, request.kind)
    spec = table and table.zero_fields and table.zero_fields.child("spec")
    if spec and request.old is not None:
        _respell(obj.get("spec"), request.old.get("spec"), spec)


def _respell(written: Any, stored: Any, field: ZeroField) -> None:
    if isinstance(written, dict) and isinstance(stored, dict):
        _respell_block(written, stored, field)
    elif isinstance(written, list) and isinstance(stored, list) and field.children:
        # An item keeps its spelling when it moves, and a new item has none to keep.
        before = {(at.key, at.repeat): item for at, item in field.keyed(stored)}
        for at, item in field.keyed(written):
            if isinstance(item, dict):
                _respell(item, before.get((at.key, at.repeat)), field)


def _respell_block(written: Json, stored: Json, block: ZeroField) -> None:
    for name, field in (block.children or {}).items():
        new, old = written.get(name), stored.get(name)
        # When an applier takes the last field out of a block, the API server makes it null.
        is_emptied = name in written and new is None and field.holds_nothing(old)
        if not (is_emptied or (field.is_unset(new) and field.is_unset(old))):
            _respell(new, old, field)
        elif old is None:
            written.pop(name, None)
        else:
            written[name] = deepcopy(old)
