import pytest

from tests.tools.migrate.classes.topology import Helm


@pytest.fixture(scope="session")
def helm(tmp_path_factory):
    return Helm(tmp_path_factory.mktemp("chart"))
