"""Checks the options of the installing commands, and applies them to a deployment."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from keelhook.app.configuration import load_settings
from keelhook.app.tls.certificates import read_authorities
from keelhook.manifests.deployment import DEFAULT_CONFIGURATION, Deployment
from keelhook.manifests.names import NAME
from keelhook.objects.documents.reader import read_documents
from keelhook.objects.errors import UserError
from keelhook.objects.names import DNS_LABEL
from keelhook.tools.files.writer import dump_yaml
from keelhook.webhooks.model.catalog import Catalog

_WARN_ONLY = DEFAULT_CONFIGURATION + 'rules:\n  "*": warn\n'


def checked_namespace(name: str) -> str:
    if not re.fullmatch(DNS_LABEL, name) or len(name) > 63:
        raise UserError(f'"{name}" cannot name a namespace; use up to 63 of a-z, 0-9 and "-"')
    return name


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme == "https" and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or any(character in url for character in "?#@ "):
        raise UserError(f'--url takes https://HOST[:PORT][/PATH], not "{url}"')
    return url.rstrip("/")


def with_options(
    deployment: Deployment,
    catalog: Catalog,
    *,
    image: str | None,
    config: Path | None,
    warn_only: bool,
    cert_manager: bool,
    client_ca: Path | None,
) -> Deployment:
    """What is not given stays as it is in `deployment`."""
    if image is not None and not re.fullmatch(r"\S+", image):
        raise UserError(f'--image takes a reference such as REGISTRY/keelhook:TAG, not "{image}"')
    if warn_only and config:
        raise UserError(
            f'--warn-only is a configuration of its own; put rules: {{"*": warn}} in {config}'
        )
    if warn_only and deployment.configuration not in (DEFAULT_CONFIGURATION, _WARN_ONLY):
        raise UserError(
            '--warn-only would replace your configuration; put rules: {"*": warn} in the'
            f" ConfigMap {deployment.namespace}/{NAME} instead"
        )
    configuration = _WARN_ONLY if warn_only else deployment.configuration
    return replace(
        deployment,
        image=image or deployment.image,
        configuration=_configuration_text(config, catalog) if config else configuration,
        cert_manager=cert_manager or deployment.cert_manager,
        client_ca=read_authorities(client_ca).decode() if client_ca else deployment.client_ca,
    )


def _configuration_text(path: Path, catalog: Catalog) -> str:
    load_settings(path, catalog)
    # Written out afresh, since a ConfigMap holds only UTF-8 and the file may be UTF-16.
    return dump_yaml(document.value for document in read_documents(path.read_bytes()))
