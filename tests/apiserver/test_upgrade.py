"""A cluster that the first release installed is upgraded, and no good write fails meanwhile."""

import subprocess
import sys

import pytest

from tests.apiserver.installs import MACHINES, Cli, as_found, leftovers, machine_crds
from tests.apiserver.replicas import Pods, local_service, no_write_fails
from tests.support.api import Refused, eventually
from tests.support.shared import ROOT
from tests.support.stage import upstream_crds
from tests.webhooks.rules.examples import EXAMPLES

RELEASE = "6b0546c"
#: The first argument is the port of the Service, for which a local proxy stands in.
RELEASED_MAIN = """
import sys
from keelhook.app.cli import main
from keelhook.manifests import deployment
deployment.SERVICE_PORT = int(sys.argv.pop(1))
main()
"""


@pytest.fixture
def pods(control_plane, api, namespace, tmp_path):
    pods = Pods(control_plane, api, tmp_path, namespace)
    api.create(local_service(namespace))
    yield pods
    pods.close()


@pytest.fixture
def released(pods, tmp_path):
    """The command that runs the release, as the repository's history holds it."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout lacks commit {RELEASE}")
    (folder := tmp_path / "released").mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    python = ["env", f"PYTHONPATH={folder / '.mypy'}", sys.executable]
    return [*python, "-c", RELEASED_MAIN, str(pods.proxy.port)]


def test_first_the_image_and_then_the_rest(
    control_plane, api, stage, pods, released, namespace, capsys
):
    cli = Cli(stage.kubeconfig, capsys)
    stage.install_crds([*machine_crds(), *upstream_crds("azure")])
    crd_before = as_found(api, MACHINES)
    where = [f"--kubeconfig={stage.kubeconfig}", f"--namespace={namespace}"]
    install = [*released, "install", *where, "--conversion"]
    subprocess.run([*install, "--timeout=0"], capture_output=True)
    old, last_old = pods.start(2, released)
    subprocess.run(install, check=True, capture_output=True)
    bundle = pods.keyring().bundle
    identity = EXAMPLES["identity-secret"]["passing"] | {
        "metadata": {"name": "lends", "namespace": namespace}
    }
    identity["spec"] = identity["spec"] | {"clientSecret": {"name": "s", "namespace": "default"}}

    def warnings_for_identity():
        api.create(identity, dryRun="All")
        return "".join(api.warnings)

    with no_write_fails(control_plane, namespace):
        pods.start(1)
        pods.terminate(old)
        pods.terminate(last_old)
        with pytest.raises(Refused, match="may not ask for the writer's rights"):
            warnings_for_identity()
        assert (
            "ClusterRole keelhook lacks rights that the rules need: globalinclusterippools,"
            " inclusterippools, ippools, subjectaccessreviews",
            "run `keelhook install`",
        ) in cli.problems()

        # An old replica may still be serving when the new registrations arrive.
        (old,) = pods.start(1, released)
        pods.terminate(pods.running[0])
        cli.succeed("install", "--image=keelhook:next")
        pods.start(1)
        pods.terminate(old)

    eventually(lambda: warnings_for_identity() == "")
    assert cli.problems() == []
    assert pods.keyring().bundle == bundle
    pods.kill()
    cli.succeed("uninstall", "--yes")
    assert as_found(api, MACHINES) == crd_before
    assert leftovers(api) == []
