"""Object in one version to object in the other.

A `Registry` finds a kind's `Table`, whose steps say what differs between the versions.
"""

from keelhook.conversion import cluster_api, kubeadm, metal3, rke2, vsphere
from keelhook.conversion.converted import Converted, Kept
from keelhook.conversion.declarations import Limit
from keelhook.conversion.notes import is_incomplete, is_note
from keelhook.conversion.registry import Registry
from keelhook.conversion.table import Api, Table
from keelhook.objects.paths import Json

__all__ = [
    "METAL3",
    "V1BETA1",
    "V1BETA2",
    "Api",
    "Converted",
    "Kept",
    "Limit",
    "Registry",
    "Table",
    "built_in_registry",
    "convert",
    "is_incomplete",
    "is_note",
]

_PROVIDERS = (metal3, cluster_api, kubeadm, rke2, vsphere)

METAL3 = Registry(metal3.TABLES)
V1BETA1 = f"{metal3.API.group}/{metal3.API.old_version}"
V1BETA2 = f"{metal3.API.group}/{metal3.API.new_version}"


def built_in_registry() -> Registry:
    """The tables of every API that Keelhook converts."""
    return Registry(table for provider in _PROVIDERS for table in provider.TABLES)


def convert(obj: Json, api_version: str, *, notes: bool = True) -> Converted:
    """`Registry.convert` for a Metal3 object."""
    return METAL3.convert(obj, api_version, notes=notes)
