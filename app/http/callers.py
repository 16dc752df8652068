"""Who sent a request. Any pod can reach the Service, and few API servers show a certificate."""

from collections.abc import Awaitable, Callable, Sequence
from enum import Enum, auto
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from keelhook.app.cluster.facts import KnownFacts, failure
from keelhook.conversion import Registry
from keelhook.webhooks.model.cluster import Cluster

Network = IPv4Network | IPv6Network

#: How a port-forward arrives. Not all of 127.0.0.0/8: a mesh's sidecar forwards from 127.0.0.6.
_OWN_POD = (ip_network("127.0.0.1"), ip_network("::1"))
_MOST_ADDRESSES = 256
_CLOSED = (
    "Keelhook reads the cluster only for callers that it knows; call it through its own"
    " registration or a port-forward, or add this caller to `serve --trusted-network`"
)


class Caller(Enum):
    #: The API server or an operator.
    TRUSTED = auto()
    #: It wants a conversion, and calls from where the API server did. A CRD's converter has no
    #: suffix, since each change to a CRD ends its watches. Addresses can be shared, so all that
    #: this earns is a share of the server apart from the strangers'.
    CONVERTING = auto()
    STRANGER = auto()


class Callers:
    def __init__(
        self,
        trusted_networks: Sequence[Network] = (),
        is_registered: Callable[[str], Awaitable[bool]] | None = None,
    ) -> None:
        """`is_registered` says whether a path's suffix is one that the API server was given."""
        self._networks = (*_OWN_POD, *trusted_networks)
        self._is_registered = is_registered
        self._is_operator = lru_cache(_MOST_ADDRESSES)(self._is_in_networks)
        self._api_servers: dict[str, None] = {}

    async def identify(self, route: str, suffix: str, address: str, *, certified: bool) -> Caller:
        if self._is_operator(address):
            return Caller.TRUSTED
        if certified or (self._is_registered and await self._is_registered(suffix)):
            self._api_servers[address] = None
            if len(self._api_servers) > _MOST_ADDRESSES:
                del self._api_servers[next(iter(self._api_servers))]
            return Caller.TRUSTED
        if route == "convert" and address in self._api_servers:
            return Caller.CONVERTING
        return Caller.STRANGER

    def _is_in_networks(self, address: str) -> bool:
        if not address:  # The connection was reset before anyone asked.
            return False
        peer = ip_address(address)
        if isinstance(peer, IPv6Address):
            peer = peer.ipv4_mapped or peer
        return any(peer in network for network in self._networks)


def closed_cluster(registry: Registry) -> Cluster:
    """Every read fails, so a rule that denies refuses the write rather than let it by unchecked."""
    return KnownFacts(lambda read, fresh: failure(read, _CLOSED), registry)
