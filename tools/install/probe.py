"""Requests that make the API server call a CRD's converter."""

import time
from collections.abc import Callable

from keelhook.app.cluster.client import METADATA_LIST, ApiError, Client, path_of
from keelhook.app.registrations.probe import DRY_RUN, raise_if_forbidden
from keelhook.conversion import Table
from keelhook.manifests.registrations import PROBE_NAMESPACE
from keelhook.objects.kinds import Kind
from keelhook.tools.install.probe_objects import probe_object

# From a stricter schema or a policy, a version that is no longer served, or a name that is taken.
_REFUSALS = {400, 403, 404, 409, 422}


def why_unconverted(client: Client, kind: Kind, table: Table) -> str | None:
    """None if an object of the old version gets converted, even if a policy then refuses it."""
    path = path_of(kind, None, PROBE_NAMESPACE, version=table.old_version)
    try:
        client.request("POST", path, probe_object(kind.name), query=DRY_RUN)
    except ApiError as error:
        raise_if_forbidden(error, kind)
        # Other people's webhooks pick their own codes, and are not Keelhook's to answer for.
        by_admission = "admission webhook" in str(error) or "failed calling webhook" in str(error)
        if "conversion webhook" in str(error) or not (by_admission or error.status in _REFUSALS):
            return str(error)
    return None


def why_unlisted(client: Client, kind: Kind, table: Table) -> ApiError | None:
    """None if every stored object can be read in the old version. One bad object fails a LIST."""
    try:
        for _ in client.pages(path_of(kind, version=table.old_version), accept=METADATA_LIST):
            pass
    except ApiError as error:
        return None if error.status == 404 else error  # The version may no longer be served.
    return None


def wait_for(obstacle: Callable[[], str | None], seconds: float) -> str | None:
    """Asks until there is no obstacle, and returns the last one if time runs out."""
    deadline = time.monotonic() + seconds
    pause = 0.05
    while (found := obstacle()) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 1.5, 1.0)
    return found
