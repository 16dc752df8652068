"""Fields that mean something else than they did when they are left out."""

from collections.abc import Iterator

from keelhook.conversion import V1BETA2
from keelhook.conversion.metal3 import CLUSTER_SPEC_AT
from keelhook.objects.fields import Field
from keelhook.objects.paths import Json, read
from keelhook.webhooks.model.faults import Fault

#: The second is still there only if it holds a variable.
_FIELDS = ("cloudProviderEnabled", "noCloudProvider")
_CLOUD_PROVIDER = (
    "neither cloudProviderEnabled nor noCloudProvider is set, and the default changed from true "
    "in CAPM3 1.12 to false in 1.13; set cloudProviderEnabled to what the running cluster has"
)


def changed_defaults(obj: Json) -> Iterator[Fault]:
    """For a whole object that has just been converted to v1beta2."""
    at = obj["apiVersion"] == V1BETA2 and CLUSTER_SPEC_AT.get(obj["kind"])
    if at and all(read(obj, (*at, name)) is None for name in _FIELDS):
        yield Fault(Field.of(at), _CLOUD_PROVIDER)
