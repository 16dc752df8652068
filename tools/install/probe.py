"""Dry-run requests that make the API server call Keelhook."""

import time
from collections.abc import Callable

from keelhook.app.cluster.client import METADATA_LIST, ApiError, Client, path_of
from keelhook.conversion import Table
from keelhook.manifests.kinds import CONFIG_MAP
from keelhook.manifests.registrations import (
    PROBE_LABEL,
    PROBE_NAMESPACE,
    PROBE_WEBHOOK,
    is_observing,
)
from keelhook.objects.errors import UserError
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.install.probe_objects import probe_object

NO_PROBE = f"its webhook {PROBE_WEBHOOK} is missing"

# What /observe says to a probe, as a warning.
_ANSWER = "Keelhook answers"
_PROBE_NAME = "keelhook-probe-"
_DRY_RUN = {"dryRun": "All"}
# From a stricter schema or a policy, a version that is no longer served, or a name that is taken.
_REFUSALS = {400, 403, 404, 409, 422}


def why_not_loaded(client: Client, registration: Json) -> str | None:
    """None once the API server acts on this revision of the registration."""
    complaint = _send(client, registration, {"unrelated": ""})
    if complaint and "no such key: call" in complaint:
        return None
    return complaint or "the API server has not loaded the registration"


def why_unanswered(client: Client, registration: Json) -> str | None:
    """None if the API server called Keelhook through this registration, and got an answer."""
    if is_observing(registration):
        return _send(client, registration, {"call": "true"}, expected_warning=_ANSWER)
    # A dry run also succeeds when no webhook is called, so that is ruled out first.
    return why_not_loaded(client, registration) or _send(client, registration, {"call": "true"})


def why_unconverted(client: Client, kind: Kind, table: Table) -> str | None:
    """None if an object of the old version gets converted, even if a policy then refuses it."""
    path = path_of(kind, None, PROBE_NAMESPACE, version=table.old_version)
    try:
        client.request("POST", path, probe_object(kind.name), query=_DRY_RUN)
    except ApiError as error:
        _raise_if_forbidden(error, kind)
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


def _send(
    client: Client, registration: Json, data: dict[str, str], expected_warning: str = ""
) -> str | None:
    revisions = [
        webhook.get("objectSelector", {}).get("matchLabels", {}).get(PROBE_LABEL)
        for webhook in registration.get("webhooks", [])
        if webhook["name"] == PROBE_WEBHOOK
    ]
    if not any(revisions):
        return NO_PROBE
    metadata = {"generateName": _PROBE_NAME, "labels": {PROBE_LABEL: revisions[0]}}
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
    path = path_of(CONFIG_MAP, None, PROBE_NAMESPACE)
    try:
        if not expected_warning:
            client.request("POST", path, config_map, query=_DRY_RUN)
            return None
        response = client.open("POST", path, config_map, query=_DRY_RUN)
    except ApiError as error:
        _raise_if_forbidden(error, CONFIG_MAP)
        return str(error).rpartition("failed to call webhook: ")[2]
    response.drain_conn()
    if expected_warning in response.headers.get("Warning", ""):
        return None
    return "the call failed open; the API server's log has the cause"


def _raise_if_forbidden(error: ApiError, kind: Kind) -> None:
    """Such a request stops before any webhook, so it shows neither health nor a fault."""
    if error.status == 403 and "cannot create resource" in str(error):
        raise UserError(f"the probe is a dry run of a {kind.name}, but {error}") from error
