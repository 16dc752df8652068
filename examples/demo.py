"""`make run`: serve this folder's objects on loopback, and print curl lines to try."""

import shlex
import socket
import threading
import time
from pathlib import Path

from keelhook.tools.cli import main
from keelhook.tools.sandbox.processes import LOOPBACK, free_ports
from keelhook.tools.sandbox.webhook import LocalWebhook

EXAMPLES = Path(__file__).resolve().parent
USUAL_PORT = 9443
TRIES = (
    ("A denial", "denied.yaml", "validate"),
    ("An injection: the machine gets rack-2's data template", "machine.yaml", "mutate"),
    ("A conversion", "v1beta1.yaml", "convert?to=v1beta2"),
)


def pick_port() -> int:
    try:
        socket.create_server((LOOPBACK, USUAL_PORT)).close()
    except OSError:
        return free_ports(1)[0]
    return USUAL_PORT


def announce(webhook: LocalWebhook) -> None:
    while not webhook.is_ready():
        time.sleep(0.05)
    lines = [f"\nKeelhook is serving on {webhook.url}. Ctrl-C stops it. In another terminal:\n"]
    for title, file, route in TRIES:
        body, url = f"@{EXAMPLES / file}", f"{webhook.url}/{route}"
        curl = ["curl", "-sS", "--cacert", str(webhook.ca_file), "--data-binary", body, url]
        lines += [f"# {title}", shlex.join(curl), ""]
    print("\n".join(lines), flush=True)


if __name__ == "__main__":
    webhook = LocalWebhook(EXAMPLES.parent / ".run", port=pick_port())
    threading.Thread(target=announce, args=[webhook], daemon=True).start()
    where = [f"--port={webhook.port}", f"--cert-dir={webhook.cert_dir}"]
    main(["serve", *where, f"--objects={EXAMPLES}", "--shutdown-delay=0"])
