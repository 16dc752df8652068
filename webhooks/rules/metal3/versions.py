"""For the rules whose answer depends on the version that the client wrote."""

from keelhook.conversion.metal3 import API
from keelhook.objects.fields import Field
from keelhook.webhooks.model.rule import Context


def written_as_v1beta1(context: Context) -> bool:
    return context.request.written_version == API.old_version


def entry_name(entries: Field, index: int, name: str, context: Context) -> Field:
    """Where an entry's name is written, in a list that v1beta1 has as a map."""
    return entries / name if written_as_v1beta1(context) else entries.item(index, name) / "name"
