"""Writes the webhook configurations, and waits until the API server acts on them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from keelhook.manifests.names import Endpoint
from keelhook.manifests.registrations import trial_registration
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json
from keelhook.tools.install.objects import Writer, title
from keelhook.tools.install.probe import wait_for, why_not_loaded, why_unanswered

_LOAD_SECONDS = 10
_UNLOAD_SECONDS = 5


def why_unreachable(
    writer: Writer, endpoint: Endpoint, read_bundle: Callable[[], bytes], path: str, timeout: float
) -> str | None:
    """Tries the endpoint through a registration that guards nothing, until it answers.

    Only the API server can tell whether the API server reaches the endpoint.
    """
    quiet = replace(writer, say=lambda line: None)
    trial: Json = {}

    def obstacle() -> str | None:
        nonlocal trial
        try:
            bundle = read_bundle()
        except UserError as error:
            return str(error)
        wanted = trial_registration(replace(endpoint, ca_bundle=bundle, cert_manager=False), path)
        if wanted != trial:
            trial = wanted
            quiet.replace(trial)
            wait_for(partial(why_not_loaded, writer.client, trial), _LOAD_SECONDS)
        return why_unanswered(writer.client, trial)

    try:
        return wait_for(obstacle, timeout)
    finally:
        quiet.delete(trial_registration(endpoint))


def register(writer: Writer, wanted: list[Json]) -> None:
    for registration in wanted:
        writer.replace(registration)
    for registration in [] if writer.dry_run else wanted:
        if obstacle := wait_for(
            partial(why_unanswered, writer.client, registration), _LOAD_SECONDS
        ):
            raise UserError(
                f"{title(registration)} is registered but does not answer: {obstacle}\n"
                "Run `keelhook status` for a remedy, or `keelhook uninstall`."
            )


def unregister(writer: Writer, registrations: Iterable[Json]) -> None:
    deleted = [registration for registration in registrations if writer.delete(registration)]
    for registration in [] if writer.dry_run else deleted:
        wait_for(partial(_still_loaded, writer, registration), _UNLOAD_SECONDS)


def _still_loaded(writer: Writer, registration: Json) -> str | None:
    try:
        return None if why_not_loaded(writer.client, registration) else "still loaded"
    except UserError:
        return None  # The wait is a courtesy; leaving must not need the right to probe.
