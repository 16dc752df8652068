"""What a CRD says about its versions, and about the contract of Cluster API that it follows."""

from keelhook.conversion.provider_versions import CORE_GROUP, is_version, rank
from keelhook.objects.fields import LABELS, map_at
from keelhook.objects.paths import Json, items_at


def served_by(crd: Json) -> tuple[str, ...]:
    """Oldest first."""
    versions = (it["name"] for it in items_at(crd, "spec", "versions") if it.get("served"))
    return tuple(sorted(versions, key=rank))


def labelled_contract(crd: Json) -> str:
    """The newest that the labels name, which is what Cluster API goes by. May be ""."""
    if crd["spec"]["group"].startswith("ipam."):
        return ""  # Cluster API never looks these kinds up by contract, and their labels lag.
    keys = (key.partition("/") for key in map_at(LABELS, crd))
    contracts = (name for prefix, _, name in keys if prefix == CORE_GROUP and is_version(name))
    return max(contracts, key=rank, default="")
