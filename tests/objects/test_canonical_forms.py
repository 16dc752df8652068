"""Durations and quantities, as Go writes them after reading them."""

import pytest

from keelhook.objects import durations, quantities


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("90s", "1m30s"),
        ("1h", "1h0m0s"),
        ("0", "0s"),
        ("-90.5s", "-1m30.5s"),
        ("0.5s", "500ms"),
        ("1500ns", "1.5\N{MICRO SIGN}s"),
        ("1d", None),
        ("${WAIT}", None),
        (5, None),
    ],
)
def test_a_duration(written, expected):
    assert durations.canonical(written) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (2, "2"),
        (2000, "2k"),
        ("4000m", "4"),
        ("0.5", "500m"),
        ("1500M", "1500M"),
        ("0Gi", "0"),
        ("4096Mi", "4Gi"),
        ("1.5Gi", "1536Mi"),
        ("0.5Ki", "512"),
        ("1.1Ki", "1126400m"),
        ("12e4", "120e3"),
        ("1e-12", "1e-9"),
        ("1e999999999", None),
        ("${CPUS}", None),
        (True, None),
    ],
)
def test_a_quantity(written, expected):
    assert quantities.canonical(written) == expected
