"""Writes to the cluster that are safe to repeat, and that say what they did."""

from collections.abc import Callable
from dataclasses import dataclass

from keelhook.app.cluster.client import ApiError, Client, path_of
from keelhook.manifests.kinds import kind_of
from keelhook.manifests.names import INJECT_CA_FROM
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json

_ATTEMPTS = 8


def path_to(obj: Json) -> str:
    metadata = obj["metadata"]
    kind = kind_of(obj["apiVersion"], obj["kind"])
    return path_of(kind, metadata["name"], metadata.get("namespace"))


def title(obj: Json) -> str:
    place = filter(None, (obj["metadata"].get("namespace"), obj["metadata"]["name"]))
    return f"{obj['kind']} {'/'.join(place)}"


@dataclass(frozen=True)
class Writer:
    client: Client
    say: Callable[[str], None]
    dry_run: bool = False

    def apply(self, obj: Json) -> None:
        before = self.client.get(path_to(obj))
        after = self.client.apply(path_to(obj), obj, dry_run=self.dry_run)
        self._report_write(before, after)

    def replace(self, obj: Json) -> None:
        """Unlike an apply, leaves nothing of an earlier or tampered-with version behind."""
        before = self.client.get(path_to(obj))
        if before is None:
            self.apply(obj)
            return

        def renewed(stored: Json) -> Json:
            metadata = dict(stored["metadata"])
            for key in ("labels", "annotations"):
                kept = {k: v for k, v in metadata.get(key, {}).items() if k != INJECT_CA_FROM}
                metadata[key] = kept | obj["metadata"].get(key, {})
            return obj | {"metadata": metadata}

        self._report_write(before, self.edit(path_to(obj), renewed))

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

    def annotate(self, obj: Json, annotations: dict[str, str]) -> None:
        patch = {"metadata": {"annotations": annotations}}
        merge = "application/merge-patch+json"
        self.client.request("PATCH", path_to(obj), patch, query=self._query, content_type=merge)
        self.report(obj, "updated")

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
