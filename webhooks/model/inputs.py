"""What a rule reads of the written object. An update that leaves that alone is not sent."""

from dataclasses import dataclass

from keelhook.objects.fields import METADATA, ROOT, Field, map_at
from keelhook.objects.paths import Json
from keelhook.webhooks.model.views import View

#: The API server itself rewrites managedFields and generation, and a client may leave out
#: resourceVersion. So these may differ in an update that only removes finalizers.
INCIDENTAL_METADATA = ("finalizers", "managedFields", "generation", "resourceVersion")


@dataclass(frozen=True, slots=True)
class Inputs:
    """All that a rule reads of an object. What no update can change, such as a name, is free."""

    #: Relative to the rule's target. The default is the whole target.
    fields: tuple[Field, ...] = (ROOT,)
    #: From the object's root.
    elsewhere: tuple[Field, ...] = ()
    #: At admission, the rule judges only a Metal3 object that a client wrote in v1beta1.
    old_clients_only: bool = False

    @classmethod
    def of(cls, view: type[View]) -> "Inputs":
        """The fields that this view of the target has."""
        return cls(tuple(ROOT / (field.alias or name) for name, field in view.model_fields.items()))

    def from_root(self, at: Field) -> tuple[Field, ...]:
        return (*(at / field for field in self.fields), *self.elsewhere)


def only_removes_finalizers(obj: Json, old: Json) -> bool:
    """Such an update is never sent, whatever is declared, so that an outage blocks no deletion."""
    metadata, stored = map_at(METADATA, obj), map_at(METADATA, old)
    left, had = metadata.get("finalizers", []), stored.get("finalizers")
    if not (isinstance(had, list) and isinstance(left, list) and len(left) < len(had)):
        return False
    incidental = dict.fromkeys(INCIDENTAL_METADATA)
    return (
        {*map(str, left)} <= {*map(str, had)}
        and metadata | incidental == stored | incidental
        and obj | {"metadata": None} == old | {"metadata": None}
    )
