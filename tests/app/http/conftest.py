import pytest

from keelhook.tools.sandbox.webhook import LocalWebhook
from tests.support.commands import https_client
from tests.support.shared import ROOT


@pytest.fixture(scope="module")
def webhook(tmp_path_factory):
    objects = ["--objects", ROOT / "examples/three-racks"]
    with LocalWebhook(tmp_path_factory.mktemp("keelhook"), objects) as webhook:
        yield webhook
    assert '"exception"' not in webhook.log.read_text()


@pytest.fixture(scope="module")
def http(webhook):
    with https_client(webhook) as client:
        yield client
