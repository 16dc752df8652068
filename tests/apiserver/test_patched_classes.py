"""The API server accepts converted classes, and the templates that their patches make."""

import json

import pytest

from tests.support.shared import needs_shared
from tests.support.stage import provider_crds, upstream_crds
from tests.tools.migrate.classes.cases import CLUSTERS, CONVERTED
from tests.tools.migrate.classes.law import assert_law, convert_all
from tests.tools.migrate.classes.public import CLASSES, clusters_of, filled
from tests.tools.migrate.classes.topology import Helm, the_class
from tests.tools.migrate.converting import values

pytestmark = needs_shared

_METADATA = {"name": "demo", "namespace": "default"}


@pytest.fixture(scope="module")
def helm(tmp_path_factory):
    return Helm(tmp_path_factory.mktemp("chart"))


@pytest.fixture(scope="module", autouse=True)
def crds(stage):
    stage.install_crds(upstream_crds("cluster-api-1.14", "metal3") + provider_crds())


def assert_accepted(api, helm, before, after, clusters):
    templates = (each for found in assert_law(helm, before, after, clusters) for each in found)
    objects = [the_class(values(after)), *templates]
    for text in {json.dumps(each | {"metadata": _METADATA}) for each in objects}:
        api.create(json.loads(text), dryRun="All", fieldValidation="Strict")


@pytest.mark.parametrize("file", CLASSES, ids=lambda file: file.stem)
def test_public_classes(api, helm, file):
    before = filled(file.read_text())
    clusters = clusters_of(before)

    # Each optional patch is on in one of these, and off in the other.
    assert_accepted(api, helm, before, convert_all(before)[0], [clusters[0], clusters[-1]])


@pytest.mark.parametrize("case", CONVERTED)
def test_each_sort_of_patch(api, helm, case):
    assert_accepted(api, helm, CONVERTED[case], convert_all(CONVERTED[case])[0], CLUSTERS)
