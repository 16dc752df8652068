"""Run Keelhook as its users do."""

import ssl
import subprocess

import httpx

from keelhook.tools.sandbox.webhook import KEELHOOK

#: An address of this machine that Keelhook does not take for an operator's.
ELSEWHERE = "127.0.0.2"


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


def https_client(webhook, source=None):
    """A client that trusts a LocalWebhook's CA."""
    trust = ssl.create_default_context(cafile=webhook.ca_file)
    transport = httpx.HTTPTransport(verify=trust, local_address=source)
    return httpx.Client(base_url=webhook.url, transport=transport, timeout=30, trust_env=False)
