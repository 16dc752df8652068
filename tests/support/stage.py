"""CRDs and a running Keelhook on the shared API server, and their removal."""

import contextlib
import json
import shutil

from keelhook.app.cluster.client import Client
from keelhook.tools.sandbox.definitions import PRACTICE_CRDS, install_crds, load_crds
from keelhook.tools.sandbox.webhook import LocalWebhook
from tests.support.api import Refused, eventually
from tests.support.commands import keelhook
from tests.support.shared import SHARED, shared

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
ADMISSION = "/apis/admissionregistration.k8s.io/v1"


def upstream_crds(*folders):
    """The CRDs of folders or files in ../shared/crds. Skips the test where that is absent."""
    return load_crds([shared("crds", folder) for folder in folders])


def provider_crds():
    """Those of the kinds that only `convert` knows."""
    return load_crds([path for path in shared("provider-crds").iterdir() if path.is_dir()])


def practice_crds():
    return load_crds([PRACTICE_CRDS])


def main_crds():
    """Upstream's Metal3, host and node class CRDs, or the practice ones without ../shared."""
    if SHARED.is_dir():
        return upstream_crds("metal3", "baremetal-operator", "hypershift")
    return practice_crds()


class Stage:
    def __init__(self, control_plane, api, new_folder):
        self.kubeconfig = control_plane.kubeconfig
        self._plane = control_plane
        self._api = api
        self._new_folder = new_folder
        self._webhooks = []

    def install_crds(self, crds):
        """Takes what upstream_crds, practice_crds or main_crds give, edited if need be."""
        install_crds(Client(self.kubeconfig), crds)
        shutil.rmtree(self._plane.folder / "kubectl", ignore_errors=True)

    def serve(self, *, configuration=None, kubeconfig=None, arguments=()):
        """A LocalWebhook that reads the cluster but is not registered. `.config` is its file."""
        folder = self._new_folder()
        config = folder / "config.yaml"
        config.write_text(json.dumps({"apiVersion": "keelhook.io/v1", **(configuration or {})}))
        options = [f"--kubeconfig={kubeconfig or self.kubeconfig}", f"--config={config}"]
        webhook = LocalWebhook(folder, [*options, *arguments]).start()
        webhook.config = config
        self._webhooks.append(webhook)
        return webhook

    def start_keelhook(self, *, conversion=True, **serve_options):
        """Serve and install. `install` returns once the API server is calling the webhook."""
        webhook = self.serve(**serve_options)
        installed = keelhook(
            "install",
            f"--kubeconfig={self.kubeconfig}",
            f"--url={webhook.url}",
            f"--cert-dir={webhook.cert_dir}",
            f"--config={webhook.config}",
            *(["--conversion"] if conversion else []),
        )
        assert installed.returncode == 0, installed.stdout + installed.stderr
        return webhook

    def reset(self):
        """Remove every registration, CRD and server. Namespaces and built-in objects stay."""
        api = self._api
        for registrations in ("validating", "mutating"):
            api.request("DELETE", f"{ADMISSION}/{registrations}webhookconfigurations")
        # Otherwise the next install would take up this one's mode and selector.
        with contextlib.suppress(Refused):
            api.request("DELETE", "/api/v1/namespaces/kube-system/configmaps/keelhook-install")
        for crd in api.request("GET", CRDS)["items"]:
            self._remove(crd)
        while self._webhooks:
            self._webhooks.pop().kill()
        eventually(lambda: not api.request("GET", CRDS)["items"], 60)

    def _remove(self, crd):
        api, spec = self._api, crd["spec"]
        path = f"{CRDS}/{crd['metadata']['name']}"
        stored = next(version["name"] for version in spec["versions"] if version["storage"])
        kind = {"apiVersion": f"{spec['group']}/{stored}", "kind": spec["names"]["kind"]}

        def release_objects():
            for obj in api.list(kind):
                if obj["metadata"].get("finalizers"):
                    with contextlib.suppress(Refused):
                        api.patch(obj, {"metadata": {"finalizers": None}})
                    return False
            return True

        eventually(release_objects)
        api.request("DELETE", path)
