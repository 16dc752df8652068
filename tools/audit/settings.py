"""The configuration that the installed webhook judges by."""

from collections.abc import Callable
from pathlib import Path

from keelhook.app.cluster.client import ApiError, Client, path_of
from keelhook.app.configuration import load_settings, parse_settings
from keelhook.manifests.deployment import CONFIG_KEY
from keelhook.manifests.kinds import CONFIG_MAP
from keelhook.manifests.names import DEFAULT_NAMESPACE, NAME
from keelhook.objects.errors import UserError
from keelhook.tools.install.installed import deployed_namespace
from keelhook.tools.report.safe import printable
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings


def settings_for(
    client: Client, given: Path | None, catalog: Catalog, say: Callable[[str], None]
) -> Settings | None:
    """The given file's, else the installed ones. None if the auditor may not read those."""
    return load_settings(given, catalog) if given else _installed(client, catalog, say)


def _installed(client: Client, catalog: Catalog, say: Callable[[str], None]) -> Settings | None:
    """The defaults where nothing is deployed."""
    refusals: list[ApiError] = []
    namespace, config_map = DEFAULT_NAMESPACE, None
    try:
        namespace = deployed_namespace(client) or namespace
    except ApiError as error:  # The ConfigMap may still be readable in its usual place.
        refusals.append(error)
    try:
        config_map = client.get(path_of(CONFIG_MAP, NAME, namespace))
    except ApiError as error:
        refusals.append(error)
    for refusal in refusals:
        if refusal.status != 403:
            raise refusal
    text = (config_map or {}).get("data", {}).get(CONFIG_KEY)
    if text is None:
        if refusals:
            why = printable(str(refusals[-1]))
            say(f"Judging by the defaults, not the installed configuration: {why}")
            return None
        return Settings()
    source = f"the ConfigMap {namespace}/{NAME}"
    say(f"Judging by {source}")
    try:
        return parse_settings(text.encode(), source, catalog)
    except UserError as error:
        raise UserError(f"{error}\nCorrect it, or give --config FILE") from error
