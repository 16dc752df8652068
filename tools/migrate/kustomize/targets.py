"""Keeps a selector selecting the same objects, and tells of those converted without it."""

from collections.abc import Collection

from keelhook.objects.fields import Field
from keelhook.tools.migrate.kustomize.drafts import DraftField
from keelhook.tools.migrate.kustomize.objects import Effect, ObjectConverter, describe
from keelhook.tools.migrate.kustomize.resources import Resources, Selector
from keelhook.tools.migrate.migration import Outcome
from keelhook.webhooks.model.wording import quote

_LEFT_BEHIND = "restore that object and convert both in one run, or update this by hand"


class KustomizeTarget:
    """A selector as it is written, over all the builds that use it."""

    def __init__(self, place: DraftField, selector: Selector, objects: ObjectConverter) -> None:
        self.selector = selector
        self._place, self._objects, self._run = place / "version", objects, objects.run
        written, new = selector.version, self._run.version
        names_converted_kind = any(it.kind == selector.kind for it in objects.tables_for(selector))
        is_raised = names_converted_kind and not selector.matches(written, new)
        #: The versions that have selected the right objects in every build so far, best first.
        self._versions = [new, written] if is_raised else [written, new]
        if not selector.is_literal:
            self._versions.append(f"{written}|{new}")

    def select(self, resources: Resources) -> list[int]:
        selected = resources.select(self.selector)
        if self.selector.version:
            self._compare(resources, set(selected))
        return selected

    def convert(self) -> None:
        if not self.selector.version:
            return
        if self._versions:
            self._place.set(self._versions[0])
        else:
            problem = f"this would also select objects that become {self._run.version}"
            self._place.report(Outcome.BY_HAND, f"{problem}; narrow it with a kind or a name")

    def _compare(self, resources: Resources, selected: set[int]) -> None:
        selector, run = self.selector, self._run
        for key in resources.select(selector._replace(version="")):
            obj = resources[key].value
            version = str(obj["apiVersion"]).rpartition("/")[2]
            if run.table_for(obj):
                version = run.version
            elif not selected and self._is_left_behind(obj["apiVersion"], obj["kind"]):
                problem = f"this selects nothing, since {describe(obj)} is {version} already"
                self._place.report(Outcome.BY_HAND, f"{problem}; {_LEFT_BEHIND}")
            self._keep_versions_that(version, select=key in selected)
        if reason := why_unseen(selector, resources, selected):
            self._allow_for_unseen(reason)

    def _is_left_behind(self, api_version: str, kind: str) -> bool:
        return self._run.registry.find(api_version, kind) in self._objects.tables_for(self.selector)

    def _allow_for_unseen(self, reason: str) -> None:
        selector, new = self.selector, self._run.version
        tables = self._objects.tables_for(selector)
        if not tables or selector.matches(selector.version, new):
            return
        self._keep_versions_that(new, select=True)
        if not selector.kind and not selector.is_literal:
            # What is unseen may include kinds that stay as they are.
            self._versions = [each for each in self._versions if each != new]
        edit = f"write {quote(self._versions[0] if self._versions else new)}"
        self._place.report(Outcome.BY_HAND, unseen_message(reason, new, edit))

    def _keep_versions_that(self, version: str, *, select: bool) -> None:
        matches = self.selector.matches
        self._versions = [each for each in self._versions if matches(each, version) == select]


def report_old_fields(place: DraftField, effect: Effect, objects: ObjectConverter) -> None:
    """For an object that was converted without this overlay. The API server would prune those."""
    (before, after), run = effect, objects.run
    table = run.registry.find(after["apiVersion"], after["kind"])
    if table and not run.table_for(after):
        for path, _ in set(table.foreign_fields(after)) - set(table.foreign_fields(before)):
            problem = f"{describe(after)} is {run.version}, which has no {Field.of(path)}"
            place.report(Outcome.BY_HAND, f"{problem}; {_LEFT_BEHIND}")


def why_unseen(selector: Selector, resources: Resources, selected: Collection[int]) -> str:
    """Why the selector may select further objects than these, or "" if it cannot."""
    if not (selected or selector.is_literal) and selector.without_variables() != selector:
        return "the target holds a variable"
    if not selected:
        return resources.unseen or resources.unmatched
    return "" if selector.names_one_object else resources.unseen


def unseen_message(reason: str, version: str, edit: str) -> str:
    return f"{reason}, so what this applies to is not known; once that is {version}, {edit}"
