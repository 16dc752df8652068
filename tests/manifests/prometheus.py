"""Asks the real promtool what Keelhook's alerts and queries make of some series."""

import json
import subprocess

import yaml

from tests.manifests.programs import CHART, program

ALERTS = CHART / "files" / "alerts.yaml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]


def assert_values(folder, series, expected, minutes):
    """`series` has promtool's notation for each one's values, a minute apart.

    `expected` has, for each query, its value by its labels after so many minutes.
    """
    queries = [
        {
            "expr": query,
            "eval_time": f"{minutes}m",
            "exp_samples": [{"labels": labels, "value": value} for labels, value in found.items()],
        }
        for query, found in expected.items()
    ]
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    case = {"interval": "1m", "input_series": inputs, "promql_expr_test": queries}
    path = folder / "case.yaml"
    path.write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [case]}))
    done = subprocess.run([program("promtool"), "test", "rules", path], capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def assert_firing(folder, series, alerts, minutes):
    firing = 'group by (alertname) (ALERTS{alertstate="firing"})'
    assert_values(
        folder, series, {firing: {f'{{alertname="{name}"}}': 1 for name in alerts}}, minutes
    )
