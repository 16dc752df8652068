import itertools
import os

import pytest
from hypothesis import HealthCheck, settings

from keelhook.app.sandbox.binaries import ProgramsMissing
from keelhook.app.sandbox.control_plane import ControlPlane
from keelhook.app.sandbox.webhook import LocalWebhook
from tests.support.api import Api
from tests.support.stage import Stage

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    try:
        plane = ControlPlane(tmp_path_factory.mktemp("control-plane"))
    except ProgramsMissing as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    with plane:
        yield plane


@pytest.fixture(scope="session")
def api(control_plane):
    api = Api(control_plane)
    yield api
    api.http.close()


@pytest.fixture(scope="module")
def stage(control_plane, api, tmp_path_factory):
    """An API server with no CRDs or registrations, left so again after the module."""
    stage = Stage(control_plane, api, lambda: tmp_path_factory.mktemp("keelhook"))
    yield stage
    stage.reset()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A running Keelhook that reads no cluster and is not registered."""
    with LocalWebhook(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def namespace(api):
    """The name of a new namespace."""
    name = f"test-{next(_numbers)}"
    api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    return name
