"""Rules about an object's shape. They have no targets: the engine runs them itself."""

from collections.abc import Iterator

from keelhook import conversion
from keelhook.webhooks.fields import Field
from keelhook.webhooks.rule import Context, Fault, Reason, Rule
from keelhook.webhooks.views import View


def fields_have_their_types(view: View, context: Context) -> tuple[Fault, ...]:
    """A field that another rule reads must have its type, or that rule could not judge it.

    An API server's schema usually refuses these first. Files, curl and values restored from
    conversion notes have no such guard.
    """
    return ()  # Its faults arise while the other rules' views are read.


def fields_belong_to_the_version(view: View, context: Context) -> Iterator[Fault]:
    """A Metal3 manifest uses only the fields of its own apiVersion.

    The API server drops the other version's fields before any webhook sees them, so only
    `check` and curl can tell. This is what raising `apiVersion` by hand leaves behind.
    """
    request = context.request
    if request.group != conversion.GROUP or request.kind not in conversion.KINDS:
        return
    if request.object.get("apiVersion") not in (conversion.V1BETA1, conversion.V1BETA2):
        return
    for path, replacement in conversion.foreign_fields(request.object):
        fix = "remove it, or use the other apiVersion"
        if replacement is not None:
            beside = replacement[:-1] == path[:-1]
            fix = f'use "{Field.of(replacement[-1:] if beside else replacement)}"'
        message = f"{request.version} has no such field, and the API server would drop it; {fix}"
        yield Fault(Field.of(path), message, Reason.FORBIDDEN, value=True)


WELL_FORMED = Rule("well-formed", View, fields_have_their_types, targets=())
FOREIGN_FIELD = Rule("foreign-field", View, fields_belong_to_the_version, targets=())
