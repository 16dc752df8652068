"""Read CRDs from files and install them."""

import time
from collections.abc import Iterable
from pathlib import Path

from keelhook.app.cluster.client import CRD, ApiError, Client, path_of
from keelhook.objects.documents.sources import load_objects
from keelhook.objects.errors import UserError
from keelhook.objects.fields import NAME, text_at
from keelhook.objects.paths import Json

PRACTICE_CRDS = Path(__file__).parent / "crds"

_SERVED_WITHIN_SECONDS = 60


def load_crds(paths: Iterable[Path]) -> list[Json]:
    """The CRDs in files and folders. Where two have one name, the later wins."""
    crds: dict[str, Json] = {}
    for path in paths:
        found = [obj for obj in load_objects([path]) if obj["kind"] == CRD.name]
        if not found:
            raise UserError(f"{path} holds no {CRD.name}")
        crds |= {text_at(NAME, crd): crd for crd in found}
    return list(crds.values())


def install_crds(client: Client, crds: list[Json]) -> None:
    """Returns once discovery lists every served version, since kubectl needs that."""
    for crd in crds:
        client.apply(path_of(CRD, text_at(NAME, crd)), crd)
    deadline = time.monotonic() + _SERVED_WITHIN_SECONDS
    for crd in crds:
        while not _is_served(client, crd["spec"]):
            if time.monotonic() > deadline:
                raise UserError(f"the API server does not serve {text_at(NAME, crd)}")
            time.sleep(0.05)


def _is_served(client: Client, spec: Json) -> bool:
    def lists(version: str) -> bool:
        found = client.request("GET", f"/apis/{spec['group']}/{version}")["resources"]
        return any(resource["name"] == spec["names"]["plural"] for resource in found)

    try:
        return all(lists(version["name"]) for version in spec["versions"] if version["served"])
    except ApiError:
        return False
