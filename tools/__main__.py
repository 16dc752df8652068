"""The `keelhook` command, which `python -m keelhook.tools` runs too."""

import os
import signal


def main() -> None:
    # A container's first process gets no signal that it does not handle, and the kubelet sends
    # SIGTERM only once. So this comes before the imports, which take a while.
    if os.getpid() == 1:
        signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))

    from keelhook.tools import cli

    cli.main()


if __name__ == "__main__":
    main()
