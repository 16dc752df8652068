"""`keelhook serve` as a child process."""

import http.client
import ssl
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from keelhook.tools.sandbox.processes import LOOPBACK, Child, free_ports

KEELHOOK = (sys.executable, "-m", "keelhook.tools")


class LocalWebhook:
    """Serves on loopback, with its certificates and log in `folder`."""

    def __init__(
        self,
        folder: Path,
        arguments: Sequence[str | Path] = (),
        *,
        port: int | None = None,
        command: Sequence[str] = (),
    ) -> None:
        self.port = port or free_ports(1)[0]
        self.url = f"https://{LOOPBACK}:{self.port}"
        self.cert_dir = folder / "certs"
        self.ca_file = self.cert_dir / "ca.crt"
        self.log = folder / "keelhook.log"
        self._arguments, self._command = arguments, command

    def start(self) -> Self:
        """Returns once it is ready. After `kill`, it comes back at the same address."""
        where: list[str | Path] = ["--port", str(self.port), "--cert-dir", self.cert_dir]
        self.child = Child(
            [*(self._command or KEELHOOK), "serve", *where, *self._arguments], self.log
        )
        try:
            self.child.wait_until(self.is_ready)
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self) -> None:
        self.child.kill()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

    def is_ready(self) -> bool:
        try:
            trust = ssl.create_default_context(cafile=self.ca_file)
            connection = http.client.HTTPSConnection(LOOPBACK, self.port, timeout=5, context=trust)
            try:
                connection.request("GET", "/readyz")
                return connection.getresponse().status == 200
            finally:
                connection.close()
        except (OSError, http.client.HTTPException):
            return False
