"""The data templates that a machine template names."""

from collections.abc import Iterator
from itertools import islice

from keelhook.objects.fields import Field, text_at
from keelhook.objects.paths import Json
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.placement.entries import CLUSTER_NAME, Mapping, MappingEntry
from keelhook.webhooks.placement.mapping import DEFAULT, MOST_ENTRIES


def default_of(template: Json) -> MappingEntry:
    """The default, as an entry with no failure domain."""
    name, namespace = (text_at(DEFAULT / key, template) for key in ("name", "namespace"))
    return MappingEntry("", name, namespace)


def local_references(
    mapping: Mapping, default: MappingEntry, home: str, cluster: str
) -> Iterator[tuple[Field, str]]:
    """Each name that a machine of this cluster may get, and where it is written.

    Names in other namespaces are left out, so that no finding reveals what exists there. Only the
    first entries count, since each one costs a read of the cluster.
    """
    for where, entry in islice(mapping.located(), MOST_ENTRIES):
        if entry.usable_name(home) and (name := entry.name_in(cluster)):
            yield where / "dataTemplate" / "name", name
    # A ClusterClass's own template holds a stand-in, which the class patches for each cluster.
    if default.usable_name(home) and (cluster or not mapping.needs_a_cluster()):
        yield DEFAULT / "name", default.name


def no_such_data_template(name: str, home: str) -> str:
    fix = "create it, or correct the name"
    if CLUSTER_NAME in name:
        fix = f"{CLUSTER_NAME} is filled only in a mapping, so set the default by a class patch"
    return f"there is no Metal3DataTemplate {quote(name)} in {quote(home)}; {fix}"
