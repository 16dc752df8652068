"""Writes to the cluster that are safe to repeat, and that say what they did."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from keelhook.app.cluster.client import FIELD_MANAGER, ApiError, Client, path_of
from keelhook.manifests.kinds import kind_of
from keelhook.manifests.names import title
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json

_ATTEMPTS = 8
_APPLY = "application/apply-patch+yaml"


def path_to(obj: Json) -> str:
    metadata = obj["metadata"]
    kind = kind_of(obj["apiVersion"], obj["kind"])
    return path_of(kind, metadata["name"], metadata.get("namespace"))


@dataclass(frozen=True)
class Writer:
    client: Client
    say: Callable[[str], None]
    dry_run: bool = False

    def apply(self, obj: Json, manager: str = FIELD_MANAGER) -> None:
        path, query = path_to(obj), {"fieldManager": manager, "force": "true", **self._query}
        before = self.client.get(path)
        after = self.client.request("PATCH", path, obj, query=query, content_type=_APPLY)
        self._report_write(before, after)

    def edit(self, path: str, change: Callable[[Json], Json]) -> Json:
        """Read, change and write back, again if someone else wrote in between."""
        for _ in range(_ATTEMPTS):
            stored = self.client.request("GET", path)
            try:
                return self.client.request("PUT", path, change(stored), query=self._query)
            except ApiError as error:
                if error.status != 409:
                    raise
        raise UserError(f"{path} keeps changing; run this again")

    def annotate(self, obj: Json, annotations: Mapping[str, str | None]) -> None:
        """None removes an annotation."""
        patch = {"metadata": {"annotations": annotations}}
        merge = "application/merge-patch+json"
        path = path_to(obj)
        after = self.client.request("PATCH", path, patch, query=self._query, content_type=merge)
        is_same = all(
            obj["metadata"].get("annotations", {}).get(k) == v for k, v in annotations.items()
        )
        self.report(after, "unchanged" if is_same else "updated")

    def delete(self, obj: Json) -> bool:
        """False if it did not exist."""
        try:
            self.client.request("DELETE", path_to(obj), query=self._query)
        except ApiError as error:
            if error.status != 404:
                raise
            return False
        self.report(obj, "deleted")
        return True

    def report(self, obj: Json, outcome: str) -> None:
        self.say(f"{title(obj)} {outcome}{' (dry run)' if self.dry_run else ''}")

    def _report_write(self, before: Json | None, after: Json) -> None:
        if before is None:
            self.report(after, "created")
        else:
            self.report(after, "unchanged" if _content(before) == _content(after) else "updated")

    @property
    def _query(self) -> dict[str, str]:
        return {"dryRun": "All"} if self.dry_run else {}


def _content(obj: Json) -> Json:
    metadata = {key: obj["metadata"].get(key) for key in ("labels", "annotations")}
    return obj | {"metadata": metadata, "status": None}
