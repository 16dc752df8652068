"""Which version runs, on which configuration, and whether its pods are well."""

from collections.abc import Iterator

from keelhook.app.cluster.client import ApiError, Client, path_of
from keelhook.app.configuration import parse_settings
from keelhook.app.last_good import why_refused
from keelhook.app.registrations.filling import VERSION, Filling
from keelhook.manifests.deployment import CONFIG_KEY, MIN_REPLICAS
from keelhook.manifests.kinds import SERVICE
from keelhook.manifests.names import NAME, ServerEndpoint
from keelhook.manifests.records import FillRecord
from keelhook.objects.errors import UserError
from keelhook.tools.install.diagnosis import Diagnosis, Level
from keelhook.tools.install.permissions import resources_not_granted
from keelhook.tools.install.remedies import Remedies
from keelhook.tools.install.remembering import deployed_copy
from keelhook.tools.install.rollout import read_rollout
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings


def read_configuration(
    client: Client, endpoint: ServerEndpoint, catalog: Catalog
) -> Settings | UserError | None:
    """The deployed settings, or why they cannot be read or used. None if there are none."""
    try:
        config_map = deployed_copy(client, endpoint)
        if config_map is None:
            return None
        text = config_map.get("data", {}).get(CONFIG_KEY, "")
        return parse_settings(text.encode(), f"ConfigMap {endpoint.namespace}/{NAME}", catalog)
    except UserError as error:
        return error


def examine_version(
    client: Client, filling: Filling, last: FillRecord | None
) -> Iterator[Diagnosis]:
    upgrade = f"upgrade it to {VERSION}, or use the command line of its own version"
    if filling.record.version == 1:
        message = f"Keelhook was installed by version 0.1.0, but this command is {VERSION}"
        yield Diagnosis(Level.PROBLEM, message, upgrade)
    elif last is None:
        return
    elif last.by_install:
        message = f"`install` {last.keelhook} wrote the webhooks, and no server keeps them true"
        remedy = "give `keelhook serve` a --kubeconfig that may patch them"
        yield Diagnosis(Level.WARNING, message, remedy if filling.endpoint.url else upgrade)
    elif last.keelhook != VERSION:
        message = f"Keelhook {last.keelhook} runs, but this command is {VERSION}"
        yield Diagnosis(Level.PROBLEM, message, upgrade)
    else:
        doubt = None if filling.endpoint.url else _doubt_of_version(client, filling, upgrade)
        if doubt:
            yield doubt
        if last.catalog != filling.catalog_digest:
            message = f"Keelhook {VERSION} runs with other rules, so its webhooks were not compared"
            yield Diagnosis(Level.WARNING, message, "run this with the plug-ins that it has")
        elif not doubt:
            yield Diagnosis(Level.OK, f"Keelhook {VERSION} runs")


def _doubt_of_version(client: Client, filling: Filling, upgrade: str) -> Diagnosis | None:
    """The record outlives its writers, as after `kubectl rollout undo`, so a replica is asked."""
    wrote = f"Keelhook {VERSION} wrote the webhooks"
    service = path_of(SERVICE, None, filling.endpoint.namespace)
    try:
        metrics = client.request_text(
            "GET", f"{service}/https:{NAME}:https/proxy/metrics", timeout=5
        )
    except ApiError as error:
        message = f"{wrote}, but no replica could be asked for its version: {error}"
        return Diagnosis(Level.WARNING, message, "look at the Deployment's image")
    if f'keelhook_build_info{{version="{VERSION}"}}'.encode() in metrics:
        return None
    return Diagnosis(Level.PROBLEM, f"{wrote}, but a replica of another version answers", upgrade)


def examine_deployment(
    client: Client,
    filling: Filling,
    last: FillRecord | None,
    configured: Settings | UserError | None,
    remedies: Remedies,
) -> Iterator[Diagnosis]:
    """`configured` is what `read_configuration` gave."""
    yield from _rollout(client, filling.endpoint.namespace, remedies)
    has_other_rules = last is not None and last.catalog != filling.catalog_digest
    checks = {
        "the configuration": _configuration(client, configured, has_other_rules, remedies),
        f"ClusterRole {NAME}": _rights(client, filling, remedies),
    }
    for subject, diagnoses in checks.items():
        try:
            yield from diagnoses
        except ApiError as error:
            if error.status != 403:
                raise
            message = f"{subject} was not checked: {error}"
            yield Diagnosis(Level.WARNING, message, "run this as a user who may read it")


def _configuration(
    client: Client,
    configured: Settings | UserError | None,
    has_other_rules: bool,
    remedies: Remedies,
) -> Iterator[Diagnosis]:
    namespace = remedies.endpoint.namespace
    if isinstance(configured, ApiError):
        raise configured
    if configured is None:
        message = f"ConfigMap {namespace}/{NAME} is missing, so no new replica can start"
        yield Diagnosis(Level.PROBLEM, message, remedies.install_again)
        return
    own_verdict = str(configured) if isinstance(configured, UserError) else None
    # With other rules than this command has, only the replicas know which ids are right.
    if fault := why_refused(client, namespace) if has_other_rules else own_verdict:
        message = f"the configuration is invalid, so it is not in force: {fault}"
        where = f"{remedies.tool}'s values or manifests" if remedies.tool else "the ConfigMap"
        yield Diagnosis(Level.PROBLEM, message, f"correct it in {where}")


def _rights(client: Client, filling: Filling, remedies: Remedies) -> Iterator[Diagnosis]:
    if lacking := resources_not_granted(client, filling.catalog, filling.settings):
        message = f"ClusterRole {NAME} lacks rights that the replicas need: {', '.join(lacking)}"
        yield Diagnosis(Level.PROBLEM, message, remedies.install_again)


def _rollout(client: Client, namespace: str, remedies: Remedies) -> Iterator[Diagnosis]:
    rollout = read_rollout(client, namespace)
    if rollout is None:
        message = f"Deployment {namespace}/{NAME} is missing"
        yield Diagnosis(Level.PROBLEM, message, remedies.install_again)
        return
    if holdup := rollout.holdup:
        # A replica that is missing from a finished rollout only leaves the others on their own.
        is_stuck = holdup.is_wrong_image or not rollout.is_complete or not rollout.ready
        if is_stuck:
            remedy = (
                "push that image, or name another" if holdup.is_wrong_image else remedies.see_pods
            )
            yield Diagnosis(Level.PROBLEM, f"the rollout is stuck: {holdup.cause}", remedy)
        else:
            yield Diagnosis(Level.WARNING, holdup.cause, remedies.see_pods)
    elif not rollout.is_complete:
        message = f"the rollout of {rollout.image} is under way, and earlier replicas still serve"
        yield Diagnosis(Level.WARNING, message, "run this again when it is done")
    if rollout.ready < MIN_REPLICAS:
        message = f"{rollout.ready} of at least {MIN_REPLICAS} replicas are ready"
        yield Diagnosis(Level.WARNING, message, remedies.see_pods)
    else:
        yield Diagnosis(Level.OK, f"{rollout.ready} replicas are ready")
