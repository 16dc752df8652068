"""`keelhook sandbox`."""

import contextlib
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

from keelhook.objects.errors import UserError


def sandbox(
    crds: Annotated[
        list[Path] | None,
        Option(help="A file or folder of CRDs, instead of the practice ones. Repeatable."),
    ] = None,
    config: Annotated[Path | None, Option(help="Rule settings, reloaded on change.")] = None,
) -> None:
    """Start a throwaway API server with Keelhook installed. Ctrl-C removes it."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="keelhook-sandbox-") as folder,
    ):
        _run(Path(folder), crds, config)


def _run(folder: Path, crd_paths: list[Path] | None, config: Path | None) -> None:
    from keelhook.app.cluster.client import Client
    from keelhook.tools.sandbox.control_plane import ControlPlane
    from keelhook.tools.sandbox.definitions import PRACTICE_CRDS, install_crds, load_crds
    from keelhook.tools.sandbox.webhook import KEELHOOK, LocalWebhook

    crds = load_crds(crd_paths or [PRACTICE_CRDS])
    print("Starting etcd, kube-apiserver and Keelhook on loopback...", flush=True)
    with ControlPlane(folder) as plane:
        install_crds(Client(plane.kubeconfig), crds)
        shared = [f"--kubeconfig={plane.kubeconfig}", *([f"--config={config}"] if config else [])]
        with LocalWebhook(folder, shared) as webhook:
            where = [f"--url={webhook.url}", f"--cert-dir={webhook.cert_dir}"]
            installed = subprocess.run(
                [*KEELHOOK, "install", *shared, *where, "--conversion"],
                capture_output=True,
                text=True,
            )
            if installed.returncode != 0:
                raise UserError(f"could not register the webhooks:\n{installed.stderr.strip()}")
            kubectl_folder = shlex.quote(str(plane.programs["kubectl"].parent))
            print(
                f"Ready, with {len(crds)} CRDs. In another terminal:\n\n"
                f"  export KUBECONFIG={shlex.quote(str(plane.kubeconfig))}\n"
                f'  export PATH="$PATH":{kubectl_folder}\n'
                "  kubectl get crds\n\n"
                f"Keelhook's log is {webhook.log}. Ctrl-C removes everything.",
                flush=True,
            )
            webhook.child.process.wait()
            raise UserError(f"Keelhook stopped:\n{webhook.child.last_words()}")
