"""Stands in for a Service, so that the API server reaches Keelhook from a stranger's address."""

import contextlib
import itertools
import select
import socket
import threading

from keelhook.tools.sandbox.processes import LOOPBACK
from tests.support.commands import ELSEWHERE


class Forwarder:
    """A new connection goes to the next of `ports`, and an old one stays where it is."""

    def __init__(self):
        self.ports = []
        self._listener = socket.create_server((LOOPBACK, 0))
        self.url = f"https://{LOOPBACK}:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            for turn in itertools.count():
                caller, _ = self._listener.accept()
                ports = [*self.ports] or [0]
                arguments = (caller, ports[turn % len(ports)])
                threading.Thread(target=_relay, args=arguments, daemon=True).start()


def _relay(caller, port):
    with (
        caller,
        contextlib.suppress(OSError),
        socket.create_connection((LOOPBACK, port), source_address=(ELSEWHERE, 0)) as server,
    ):
        other = {caller: server, server: caller}
        for end in other:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            for end in select.select(other, [], [])[0]:
                if not (data := end.recv(65536)):
                    return
                other[end].sendall(data)
