"""Which kinds a cluster serves. Any signed-in user may ask, unlike for CRDs."""

from dataclasses import replace

from keelhook.app.cluster.client import Client
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json


class Discovery:
    def __init__(self, client: Client) -> None:
        self._client = client
        groups: list[Json] = client.request("GET", "/apis").get("groups", [])
        self._versions = {
            group["name"]: [entry["version"] for entry in group["versions"]] for group in groups
        } | {"": ["v1"]}
        self._kinds: dict[str, dict[str, Kind]] = {}

    def groups(self) -> list[str]:
        return [*self._versions]

    def find(self, group: str, name: str) -> Kind | None:
        """The kind, with the versions in which it is served."""
        return self.kinds(group).get(name)

    def versions(self, group: str, name: str) -> tuple[str, ...]:
        """Empty for a kind that is not served."""
        kind = self.find(group, name)
        return kind.versions if kind else ()

    def kinds(self, group: str) -> dict[str, Kind]:
        """All the kinds of one API group, by name."""
        if group not in self._kinds:
            self._kinds[group] = self._read_group(group)
        return self._kinds[group]

    def _read_group(self, group: str) -> dict[str, Kind]:
        kinds: dict[str, Kind] = {}
        for version in self._versions.get(group, ()):
            listing = self._client.get(f"/apis/{group}/{version}" if group else "/api/v1") or {}
            for resource in listing.get("resources", ()):
                if "/" not in resource["name"]:
                    new = Kind(
                        group, resource["kind"], resource["name"], (), resource["namespaced"]
                    )
                    kind = kinds.get(new.name, new)
                    kinds[new.name] = replace(kind, versions=(*kind.versions, version))
        return kinds
