"""Dry runs that show whether the API server reaches Keelhook through a configuration."""

from collections.abc import Callable
from typing import NamedTuple

from keelhook.app.cluster.client import ApiError, Client, path_of
from keelhook.manifests.kinds import CONFIG_MAP, kind_of
from keelhook.manifests.registrations import (
    PROBE_LABEL,
    PROBE_NAMESPACE,
    PROBE_WEBHOOK,
    without_suffixes,
)
from keelhook.objects.errors import UserError
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json

NO_PROBE = f"its webhook {PROBE_WEBHOOK} is missing"
DRY_RUN = {"dryRun": "All"}

# What /observe says to a probe, as a warning.
_ANSWER = "Keelhook answers"


class Probe(NamedTuple):
    """The kind of object that is sent."""

    kind: Kind
    #: Its content, given whether Keelhook is to be called.
    content: Callable[[bool], Json]
    #: The key whose absence makes the webhook's condition fail.
    key: str

    def why_not_loaded(self, client: Client, registration: Json) -> str | None:
        """None once the API server acts on this revision of the registration."""
        complaint = self._send(client, registration, call=False)
        if complaint and f"no such key: {self.key}" in complaint:
            return None
        return complaint or "the API server has not loaded the registration"

    def why_unanswered(self, client: Client, registration: Json) -> str | None:
        """None if the API server called Keelhook through this registration, and got an answer."""
        if probe_in(registration).get("failurePolicy") == "Ignore":
            return self._send(client, registration, call=True, expected_warning=_ANSWER)
        # A dry run also succeeds when no webhook is called, so that is ruled out first.
        return self.why_not_loaded(client, registration) or self._send(
            client, registration, call=True
        )

    def _send(
        self, client: Client, registration: Json, *, call: bool, expected_warning: str = ""
    ) -> str | None:
        labels = probe_in(registration).get("objectSelector", {}).get("matchLabels", {})
        if PROBE_LABEL not in labels:
            return NO_PROBE
        metadata = {"generateName": "keelhook-probe-", "labels": labels}
        obj = {"apiVersion": "v1", "kind": self.kind.name, "metadata": metadata}
        path = path_of(self.kind, None, PROBE_NAMESPACE)
        try:
            response = client.open("POST", path, obj | self.content(call), query=DRY_RUN)
        except ApiError as error:
            raise_if_forbidden(error, self.kind)
            return without_suffixes(str(error).rpartition("failed to call webhook: ")[2])
        response.drain_conn()
        if expected_warning in response.headers.get("Warning", ""):
            return None
        return "the call failed open; the API server's log has the cause"


COMMAND_PROBE = Probe(CONFIG_MAP, lambda call: {"data": {"call" if call else "no": "true"}}, "call")
#: Creating Events is a right that the replicas have anyway.
REPLICA_PROBE = Probe(
    kind_of("v1", "Event"),
    lambda call: {
        "involvedObject": {"namespace": PROBE_NAMESPACE},
        "action" if call else "reason": "true",
    },
    "action",
)


def probe_in(registration: Json) -> Json:
    """Its probe webhook, or an empty mapping."""
    webhooks = registration.get("webhooks", [])
    return next((webhook for webhook in webhooks if webhook["name"] == PROBE_WEBHOOK), {})


def raise_if_forbidden(error: ApiError, kind: Kind) -> None:
    """Such a request stops before any webhook, so it shows neither health nor a fault."""
    if error.status == 403 and "cannot create resource" in str(error):
        raise UserError(f"the probe is a dry run of a {kind.name}, but {error}") from error
