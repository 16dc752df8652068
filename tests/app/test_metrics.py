from importlib.metadata import version

from keelhook.app.metrics import Metrics
from keelhook.conversion import built_in_registry


def test_a_new_server_shows_its_version_and_counters_that_start_at_zero():
    lines = Metrics(built_in_registry()).exposition().decode().splitlines()

    assert {
        f'keelhook_build_info{{version="{version("keelhook")}"}} 1.0',
        'keelhook_admissions_total{route="validate",verdict="error"} 0.0',
        'keelhook_conversions_total{kind="Metal3Machine",to="v1beta1"} 0.0',
        'keelhook_request_duration_seconds_bucket{le="0.00025",route="mutate"} 0.0',
    } <= set(lines)
