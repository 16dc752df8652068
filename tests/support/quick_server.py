"""`serve` with short timers, which the command line does not offer."""

import sys
from pathlib import Path

from keelhook.tools.sandbox.processes import LOOPBACK, Child
from keelhook.tools.sandbox.webhook import LocalWebhook


class QuickWebhook(LocalWebhook):
    """Its one argument is the configuration file."""

    def start(self):
        command = [sys.executable, "-P", __file__, str(self.port), self.cert_dir, *self._arguments]
        self.child = Child(command, self.log)
        try:
            self.child.wait_until(self.is_ready)
        except BaseException:
            self.kill()
            raise
        return self


if __name__ == "__main__":
    from keelhook.app.serve import ServeOptions, run

    port, cert_dir, config = sys.argv[1:]
    options = ServeOptions(
        host=LOOPBACK,
        port=int(port),
        cert_dir=Path(cert_dir),
        config=Path(config),
        config_check_interval=0.05,
        receive_seconds=1,
    )
    run(options)
