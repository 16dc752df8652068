import pytest

from tests.tools.migrate.kustomize.trees import Tree


@pytest.fixture
def tree(tmp_path, kustomize_on_path):
    return Tree(tmp_path)
