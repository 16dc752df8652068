import itertools
import os

import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings

from keelhook.tools.sandbox.binaries import ProgramsMissing
from keelhook.tools.sandbox.control_plane import ControlPlane
from keelhook.tools.sandbox.webhook import LocalWebhook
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

# What `make quick` leaves out, besides property tests.
_SLOW_FIXTURES = {"control_plane", "server", "helm", "pod_api"}
_SLOW_PATHS = (
    "tests/apiserver/",
    "tests/tools/check/test_crd_rules.py",
    "tests/app/http/",
    "tests/tools/migrate/kustomize/",
    "tests/tools/migrate/test_command.py",
    "tests/tools/migrate/test_layouts.py",
    "tests/tools/migrate/test_remaining.py",
    "tests/tools/test_command_line.py",
    "tests/app/test_plugins.py",
    "tests/app/test_serve.py",
    "tests/conversion/cluster_api/test_cluster_api_laws.py",
    "tests/manifests/",
    "tests/test_project.py",
    "tests/webhooks/rules/test_any_shape.py",
    "tests/webhooks/rules/test_served_objects.py",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if (
            item.nodeid.startswith(_SLOW_PATHS)
            or _SLOW_FIXTURES.intersection(item.fixturenames)
            or is_hypothesis_test(item.function)
        ):
            item.add_marker("slow")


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
