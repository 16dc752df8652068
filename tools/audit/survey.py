"""Gathers what `audit` and `placement` need in order to judge placement across objects."""

from collections.abc import Iterator
from contextlib import suppress

from keelhook.app.cluster.client import CRD, ApiError, Client, path_of
from keelhook.app.cluster.live import LiveCluster
from keelhook.app.cluster.reads import open_list
from keelhook.conversion import Registry
from keelhook.objects.errors import UserError
from keelhook.objects.fields import LABELS, NAME, NAMESPACE, map_at, text_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.audit.diagnosis import DataTemplateHandling, SiteFault, diagnose
from keelhook.tools.audit.site import MOVE_LABEL, Site
from keelhook.webhooks.model.cluster import Cluster, ReadFailed
from keelhook.webhooks.model.kinds import (
    BARE_METAL_HOST,
    METAL3_CLUSTER,
    METAL3_DATA_TEMPLATE,
    METAL3_MACHINE,
    METAL3_MACHINE_TEMPLATE,
    METAL3_REMEDIATION_TEMPLATE,
    NAMESPACE_KIND,
)
from keelhook.webhooks.rules.cluster_api.cluster_classes import CLUSTER_CLASS

#: Of a data template, only fields that both versions share are read.
_CONVERTED = (METAL3_CLUSTER, METAL3_MACHINE, METAL3_MACHINE_TEMPLATE)
_MAY_BE_LEFT_BEHIND = (METAL3_DATA_TEMPLATE, METAL3_REMEDIATION_TEMPLATE)


class Survey:
    def __init__(self, registry: Registry) -> None:
        #: By namespace.
        self.sites: dict[str, Site] = {}
        #: The kinds of which every object has been added.
        self.listed: set[Kind] = set()
        self._registry = registry
        self._handling = DataTemplateHandling()
        self._always_moved: set[Kind] = set()

    def read(
        self, client: Client, kind: Kind, namespace: str | None, *, metadata_only: bool = False
    ) -> None:
        """Adds every object of a kind, a page at a time. Raises ApiError."""
        if listing := open_list(client, kind, namespace, metadata_only=metadata_only):
            for page in listing[1]:
                for obj in page["items"] or ():
                    self.add(kind, obj)
            self.listed.add(kind)

    def add(self, kind: Kind, obj: Json) -> None:
        """Takes an object in any version."""
        table = self._registry.find(obj.get("apiVersion"), obj.get("kind"))
        if table and kind in _CONVERTED:
            obj = table.convert(obj, table.new_api_version, notes=False).object
        namespace = text_at(NAMESPACE, obj)
        if namespace not in self.sites:
            self.sites[namespace] = Site(namespace)
        self.sites[namespace].add(kind, obj)

    def read_classes(self, client: Client) -> Iterator[str]:
        """Where a missing default may be a class's placeholder. Yields what cannot be read."""
        if METAL3_DATA_TEMPLATE not in self.listed:
            return
        for home, site in self.sites.items():
            if any(map(site.lacks_default_of, site.templates.values())):
                try:
                    self.read(client, CLUSTER_CLASS, home)
                except ApiError as error:
                    doubt = "so a default that a class replaces may be reported as missing"
                    yield f"cannot list {CLUSTER_CLASS.plural}, {doubt}: {error}"

    def note_crd(self, crd: Json) -> None:
        """Takes the CRD of any kind."""
        name = text_at(NAME, crd)
        if MOVE_LABEL in map_at(LABELS, crd):
            self._always_moved.update(k for k in _MAY_BE_LEFT_BEHIND if k.crd_name == name)
        if name == METAL3_DATA_TEMPLATE.crd_name:
            # The CAPM3 that lets clusters share a data template also made `clusterName` optional.
            stored = next(version for version in crd["spec"]["versions"] if version["storage"])
            spec = stored["schema"]["openAPIV3Schema"].get("properties", {}).get("spec", {})
            declared = "clusterName" in spec.get("properties", {})
            bound = not declared or "clusterName" in spec.get("required", ())
            self._handling = DataTemplateHandling(bound_to_cluster=bound)

    def problems(self, site: Site) -> Iterator[SiteFault]:
        handling = self._handling if METAL3_DATA_TEMPLATE in self.listed else None
        return diagnose(site, handling, self._always_moved)


def survey_cluster(
    client: Client, registry: Registry, namespace: str | None
) -> tuple[Survey, list[str]]:
    """The survey, and a sentence for each kind that it had to do without."""
    survey, gaps = Survey(registry), []
    dispensable = (METAL3_DATA_TEMPLATE, METAL3_CLUSTER, METAL3_REMEDIATION_TEMPLATE)
    # Machines come first, since whatever they refer to was made before them.
    for kind in (METAL3_MACHINE, METAL3_MACHINE_TEMPLATE, BARE_METAL_HOST, *dispensable):
        try:
            survey.read(client, kind, namespace)
        except ApiError as error:
            message = f"cannot list {kind.plural}: {error}"
            if error.status != 403 or kind not in dispensable:
                raise UserError(message) from error
            gaps.append(message)
    gaps += survey.read_classes(client)
    for kind in _MAY_BE_LEFT_BEHIND:
        # A tenant may not read CRDs. The survey then expects the stricter CAPM3.
        with suppress(ApiError):
            if crd := client.get(path_of(CRD, kind.crd_name)):
                survey.note_crd(crd)
    # A misspelt namespace must not pass for one in good order.
    if namespace and not survey.sites and lacks_namespace(LiveCluster(client), namespace):
        raise UserError(f'there is no namespace "{namespace}"')
    return survey, gaps


def lacks_namespace(cluster: Cluster, name: str) -> bool:
    """Whether it is known not to exist. A tenant may not be allowed to ask."""
    try:
        return cluster.get(NAMESPACE_KIND, name) is None
    except ReadFailed:
        return False
