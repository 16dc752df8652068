"""`install` empties the API server's cache only once no earlier replica could fill it again."""

from contextlib import suppress

import yaml

from keelhook.tools.install.installing import Install
from tests.apiserver.installs import MACHINES, MERGE, Cli, machine_crds
from tests.support.api import Refused
from tests.support.commands import keelhook


def test_it_waits_for_a_rollout_that_another_tool_began(api, stage, namespace, capsys, monkeypatch):
    cli = Cli(stage.kubeconfig, capsys)
    stage.install_crds(machine_crds())
    _, *objects = yaml.safe_load_all(keelhook("manifests", f"--namespace={namespace}").stdout)
    applied = {obj["kind"]: api.apply(obj, "pipeline") for obj in objects}
    address = {"service": {"name": "keelhook", "namespace": namespace, "path": "/convert"}}
    released = {"clientConfig": address, "conversionReviewVersions": ["v1"]}
    change = {"spec": {"conversion": {"strategy": "Webhook", "webhook": released}}}
    api.request("PATCH", MACHINES, change, content_type=MERGE)
    # This API server has no pods that could answer, or fill the registrations in.
    monkeypatch.setattr(Install, "_answering_endpoint", lambda self: self._server.endpoint)
    monkeypatch.setattr(Install, "_register", lambda self, endpoint: None)

    def install_with(updated):
        status = {"replicas": 2, "updatedReplicas": updated}
        api.patch(applied["Deployment"], {"status": status}, subresource="status")
        printed = cli("install", "--timeout=0").stderr
        webhook = api.request("GET", MACHINES)["spec"]["conversion"]["webhook"]
        return "earlier replicas still serve" in printed, webhook["conversionReviewVersions"]

    try:
        assert install_with(updated=1) == (True, ["v1"])
        assert install_with(updated=2) == (False, ["v1", "v1beta1"])
    finally:
        api.request("PATCH", MACHINES, {"spec": {"conversion": None}}, content_type=MERGE)
        cli("uninstall", "--yes")
        for obj in objects:
            with suppress(Refused):
                api.delete(obj)
