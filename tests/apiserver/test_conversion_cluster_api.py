"""Public clusters are accepted after conversion wherever they were before."""

import re

import pytest
import yaml

from keelhook.conversion import built_in_registry
from keelhook.conversion.remarks import Impact
from keelhook.objects.documents.text import Source
from keelhook.tools.files.envsubst import fill
from tests.support.api import Refused
from tests.support.shared import SHARED, needs_shared
from tests.support.stage import provider_crds, upstream_crds

pytestmark = needs_shared

REGISTRY = built_in_registry()
FILES = sorted((SHARED / "clusters").glob("*.yaml"))

# The value of a variable that has no default, by the end of its name.
VALUES = {
    "_COUNT": "1",
    "_PORT": "6443",
    "_VERSION": "v1.33.1",
    "IMAGE_URL": "http://images.example/node.raw",
    "IMAGE_CHECKSUM_TYPE": "sha256",
    "IMAGE_FORMAT": "raw",
    "_EXTRA_CONFIG": "",
}


@pytest.fixture(scope="module", autouse=True)
def crds(stage):
    stage.install_crds(upstream_crds("cluster-api-1.14", "metal3") + provider_crds())


def filled_objects(file):
    text = file.read_text()
    environment = {
        name: next((value for end, value in VALUES.items() if name.endswith(end)), "demo")
        for name in re.findall(r"\$\{(\w+)[}#%]", text)
    }
    return filter(None, yaml.load_all(fill(Source(text), environment).text, yaml.CSafeLoader))


def refusal(api, obj):
    obj = obj | {"metadata": obj["metadata"] | {"namespace": "default"}}
    try:
        api.create(obj, dryRun="All", fieldValidation="Strict")
    except Refused as refused:
        return refused.message
    return None


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_what_was_accepted_is_accepted_in_v1beta2_and_back(api, file):
    accepted = 0
    for obj in filled_objects(file):
        table = REGISTRY.find(obj["apiVersion"], obj["kind"])
        if table and refusal(api, obj) is None:
            accepted += 1
            result = table.convert(obj, table.new_api_version, notes=False)
            lowered = table.convert(result.object, table.old_api_version, notes=False)

            assert refusal(api, result.object) is None
            assert refusal(api, lowered.object) is None
            assert Impact.BY_HAND not in {each.impact for each in result.remarks}
    assert accepted
