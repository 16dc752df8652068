"""Run Keelhook as its users do."""

import ssl
import subprocess

import httpx

from keelhook.tools.sandbox.webhook import KEELHOOK


def keelhook(*arguments, stdin="", **options):
    """The finished process, whatever its status."""
    return subprocess.run(
        [*KEELHOOK, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=180,
        **options,
    )


def https_client(webhook):
    """A client that trusts a LocalWebhook's CA."""
    trust = ssl.create_default_context(cafile=webhook.ca_file)
    return httpx.Client(base_url=webhook.url, verify=trust, timeout=30, trust_env=False)
