"""Gathers what `audit` and `placement` need in order to judge placement across objects."""

from collections.abc import Iterator
from contextlib import suppress

from keelhook.app.cluster.client import CRD, ApiError, Client, path_of
from keelhook.app.cluster.live import LiveCluster
from keelhook.app.cluster.reads import open_list
from keelhook.conversion import Registry
from keelhook.objects.errors import UserError
from keelhook.objects.fields import LABELS, NAMESPACE, map_at, text_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.audit.diagnosis import DataTemplateHandling, Problem, diagnose
from keelhook.tools.audit.site import MOVE_LABEL, Site
from keelhook.webhooks.model.cluster import lacks_namespace
from keelhook.webhooks.model.kinds import (
    BARE_METAL_HOST,
    METAL3_CLUSTER,
    METAL3_DATA_TEMPLATE,
    METAL3_MACHINE,
    METAL3_MACHINE_TEMPLATE,
)

#: Of a data template, only fields that both versions share are read.
_CONVERTED = (METAL3_CLUSTER, METAL3_MACHINE, METAL3_MACHINE_TEMPLATE)


class Survey:
    def __init__(self, registry: Registry) -> None:
        #: By namespace.
        self.sites: dict[str, Site] = {}
        #: The kinds of which every object has been added.
        self.listed: set[Kind] = set()
        self._registry = registry
        self._handling = DataTemplateHandling()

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

    def note_data_template_crd(self, crd: Json) -> None:
        """The CAPM3 that lets clusters share a data template also made `clusterName` optional."""
        stored = next(version for version in crd["spec"]["versions"] if version["storage"])
        spec = stored["schema"]["openAPIV3Schema"].get("properties", {}).get("spec", {})
        declared = "clusterName" in spec.get("properties", {})
        self._handling = DataTemplateHandling(
            bound_to_cluster=not declared or "clusterName" in spec.get("required", ()),
            always_moved=MOVE_LABEL in map_at(LABELS, crd),
        )

    def problems(self, site: Site) -> Iterator[Problem]:
        return diagnose(site, self._handling if METAL3_DATA_TEMPLATE in self.listed else None)


def survey_cluster(
    client: Client, registry: Registry, namespace: str | None
) -> tuple[Survey, list[str]]:
    """The survey, and a sentence for each kind that it had to do without."""
    survey, gaps = Survey(registry), []
    dispensable = (METAL3_DATA_TEMPLATE, METAL3_CLUSTER)
    # Machines come first, since whatever they refer to was made before them.
    for kind in (METAL3_MACHINE, METAL3_MACHINE_TEMPLATE, BARE_METAL_HOST, *dispensable):
        try:
            survey.read(client, kind, namespace)
        except ApiError as error:
            message = f"cannot list {kind.plural}: {error}"
            if error.status != 403 or kind not in dispensable:
                raise UserError(message) from error
            gaps.append(message)
    # A tenant may not read CRDs. The survey then expects the stricter CAPM3.
    with suppress(ApiError):
        if crd := client.get(path_of(CRD, METAL3_DATA_TEMPLATE.crd_name)):
            survey.note_data_template_crd(crd)
    # A misspelt namespace must not pass for one in good order.
    if namespace and not survey.sites and lacks_namespace(LiveCluster(client), namespace):
        raise UserError(f'there is no namespace "{namespace}"')
    return survey, gaps
