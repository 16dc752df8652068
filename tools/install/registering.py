"""Creates the webhook configurations, and waits until the API server acts on their webhooks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from keelhook.app.cluster.client import ApiError, Client
from keelhook.app.registrations.filling import FILL_ORDER, Filling, registration_path
from keelhook.app.registrations.probe import COMMAND_PROBE
from keelhook.manifests.names import INJECT_CA_FROM, NAME, ServerEndpoint
from keelhook.manifests.records import FillRecord, InstallRecord
from keelhook.manifests.registrations import VALIDATING, own_webhooks, trial_registration
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json
from keelhook.tools.install.objects import Writer, path_to
from keelhook.tools.install.probe import wait_for

_LOAD_SECONDS = 10
_UNLOAD_SECONDS = 5


@contextmanager
def trial(
    writer: Writer, endpoint: ServerEndpoint, read_bundle: Callable[[], bytes], path: str
) -> Iterator[Callable[[], str | None]]:
    """Gives a function that tries the endpoint, through a registration that guards nothing.

    Only the API server can tell whether the API server reaches the endpoint.
    """
    quiet = replace(writer, say=lambda line: None)
    written: Json = {}

    def why_unreachable() -> str | None:
        nonlocal written
        try:
            bundle = read_bundle()
        except UserError as error:
            return str(error)
        wanted = trial_registration(replace(endpoint, ca_bundle=bundle), path)
        if wanted != written:
            written = wanted
            quiet.apply(written)
            wait_for(partial(COMMAND_PROBE.why_not_loaded, writer.client, written), _LOAD_SECONDS)
        return COMMAND_PROBE.why_unanswered(writer.client, written)

    try:
        yield why_unreachable
    finally:
        quiet.delete(trial_registration(endpoint))


def write_records(writer: Writer, record: InstallRecord, endpoint: ServerEndpoint) -> None:
    """Webhooks that are there stay in force until they are replaced."""
    for empty in record.empty_registrations(endpoint):
        if stored := writer.client.get(path_to(empty)):
            writer.annotate(stored, {INJECT_CA_FROM: None} | empty["metadata"]["annotations"])
        else:
            writer.apply(empty)


def why_unfilled(client: Client) -> str | None:
    """None once a server has written the webhooks that the record asks for."""
    for kind in FILL_ORDER:
        stored = client.get(registration_path(kind))
        if stored and not is_kept(stored):
            return f"no replica has filled in {kind} {NAME}"
    return None


def is_kept(registration: Json) -> bool:
    record, last = InstallRecord.on(registration), FillRecord.on(registration)
    return bool(record and last and last.install == record.digest and not last.by_install)


def fill(client: Client, filling: Filling) -> None:
    """For a server that cannot: it reads no cluster, may not write there, or is older."""

    def attempt(kind: str) -> str | None:
        stored = client.request("GET", registration_path(kind))
        try:
            if not is_kept(stored):
                filling.fill(client, stored, by_install=True)
        except ApiError as error:
            if error.status != 409:
                raise
            return f"{kind} {NAME} keeps changing; run this again"
        return None

    for kind in FILL_ORDER:
        if obstacle := wait_for(partial(attempt, kind), _LOAD_SECONDS):
            raise UserError(obstacle)


def why_unanswered(client: Client, kind: str) -> str | None:
    """None if the API server gets an answer through the configuration as it now stands."""
    path = registration_path(kind)
    stored = client.get(path)
    if stored is None:
        return f"{kind} {NAME} is missing"
    if not own_webhooks(stored):
        # An install that only observes has no mutators.
        return f"no replica has filled in {kind} {NAME}" if kind == VALIDATING else None
    complaint = COMMAND_PROBE.why_unanswered(client, stored)
    if complaint and (newer := client.get(path)) and newer != stored:
        # A replica wrote it just now.
        return wait_for(partial(COMMAND_PROBE.why_unanswered, client, newer), 1)
    return complaint


def unregister(writer: Writer, registration: Json) -> None:
    stored = writer.client.get(path_to(registration))
    if stored and writer.delete(stored) and not writer.dry_run:
        wait_for(partial(_still_loaded, writer, stored), _UNLOAD_SECONDS)


def _still_loaded(writer: Writer, registration: Json) -> str | None:
    try:
        return None if COMMAND_PROBE.why_not_loaded(writer.client, registration) else "still loaded"
    except UserError:
        return None  # The wait is a courtesy; leaving must not need the right to probe.
