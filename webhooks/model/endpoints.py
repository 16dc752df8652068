"""The host of a control plane endpoint, which Cluster API joins to the port to make a URL."""

import re
from collections.abc import Iterator

from keelhook.objects.fields import Field
from keelhook.webhooks.model.faults import Fault
from keelhook.webhooks.model.urls import is_ipv6
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import quote

ENDPOINT = Field.at("controlPlaneEndpoint")
_URL_SYNTAX = re.compile(r"[\s:/?#@\[\]]")


class ControlPlaneEndpoint(View):
    host: str = ""
    port: int = 0


def host_faults(host: str) -> Iterator[Fault]:
    """Only what breaks the URL is a fault, so a ClusterClass may hold any word as a placeholder."""
    if not _URL_SYNTAX.search(host) or is_ipv6(host):
        return
    if "://" in host:
        fix = "leave out the scheme and any port or path"
    elif "/" in host:
        fix = 'leave out everything from the "/" on'
    elif host.startswith("["):
        fix = "write an IPv6 address without brackets or a port"
    elif host.count(":") == 1:
        fix = "give the port in the field port"
    else:
        fix = "write a DNS name or an IP address alone"
    yield Fault(ENDPOINT / "host", f"{quote(host)} is not a host; {fix}")
