"""The tests' API client, for the cluster that KUBECONFIG names."""

import base64
import json
import ssl
import subprocess
from types import SimpleNamespace

import httpx

from keelhook.tools.sandbox.binaries import find_programs
from tests.support.api import Api


class KubeconfigApi(Api):
    """Takes a token or a client certificate, as kind's kubeconfig has."""

    def __init__(self, folder):
        programs = find_programs(["kubectl"], ["kubernetes-client"], "kubectl")
        view = [programs["kubectl"], "config", "view", "--minify", "--flatten", "--output=json"]
        #: A copy of the current context alone, so that a change of context cannot redirect a run.
        self.kubeconfig = folder / "kubeconfig"
        self.kubeconfig.write_bytes(subprocess.check_output(view))
        config = json.loads(self.kubeconfig.read_text())
        server, user = config["clusters"][0]["cluster"], config["users"][0]["user"]

        def saved(key, section):
            (folder / key).write_bytes(base64.b64decode(section[f"{key}-data"]))
            return folder / key

        trust = ssl.create_default_context(cafile=saved("certificate-authority", server))
        if "client-key-data" in user:
            trust.load_cert_chain(saved("client-certificate", user), saved("client-key", user))
        token = {"Authorization": f"Bearer {user['token']}"} if "token" in user else {}
        self._plane = SimpleNamespace(kubeconfig=self.kubeconfig, folder=folder, programs=programs)
        self._resources = {}
        self.warnings = []
        self.http = httpx.Client(
            base_url=server["server"],
            verify=trust,
            headers={"User-Agent": "tests", **token},
            timeout=60,
            limits=httpx.Limits(max_keepalive_connections=None, keepalive_expiry=None),
            trust_env=False,
        )
