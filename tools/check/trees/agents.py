"""Says where Flux or Argo CD will patch objects that were judged without those patches.

They are not applied here: the agent's source may be another repository, or another revision.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from keelhook.objects.fields import API_VERSION, KIND, NAME, text_at
from keelhook.objects.paths import Json
from keelhook.tools.check.reading import Manifest
from keelhook.tools.check.trees.builds import Forest
from keelhook.tools.check.trees.origins import Origins
from keelhook.tools.kustomize.gitops import GROUPS, deliveries_in
from keelhook.tools.kustomize.kustomizations import Kustomizations, real
from keelhook.tools.report.model import GITOPS_PATCHES, Place, ReportedFinding, Result
from keelhook.webhooks.model.wording import quote


class AgentObject(NamedTuple):
    value: Json
    place: Place


def agent_objects(manifests: Sequence[Manifest], forest: Forest) -> list[AgentObject]:
    found = [
        AgentObject(each.document.value, Place(each.file, *each.document.locate(())))
        for each in manifests
        if _is_for_an_agent(each)
    ]
    origins = Origins(forest.files)
    return found + [
        AgentObject(built.manifest.document.value, origins.place_of_object(built, folder))
        for folder, objects in forest.built
        for built in objects
        if _is_for_an_agent(built.manifest) and not built.is_excluded
    ]


def patches_not_applied(
    agents: Sequence[AgentObject], results: Sequence[Result], kustomizations: Kustomizations
) -> Iterator[ReportedFinding]:
    """Most such objects deliver applications, of which Keelhook has nothing to say."""
    files = {result.place.file for result in results if result.place} if agents else ()
    judged, told = {real(Path(file)) for file in files}, set()
    for obj, place in agents if judged else ():
        builds = (build for each in deliveries_in(obj, Path(place.file)) for build in each.builds)
        if place not in told and any(kustomizations.needs(each).files & judged for each in builds):
            told.add(place)
            is_flux = text_at(KIND, obj) == "Kustomization"
            command = "flux build kustomization" if is_flux else "argocd app manifests"
            why = (
                f"the patches and components that {quote(text_at(NAME, obj))} adds to its folder; "
                f"pipe the output of `{command}` in"
            )
            yield ReportedFinding.unchecked(GITOPS_PATCHES, why, place)


def _is_for_an_agent(manifest: Manifest) -> bool:
    return text_at(API_VERSION, manifest.document.value).startswith(GROUPS)
