"""Prometheus metrics. No label takes its values from a request, so all are bounded."""

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from keelhook import conversion

CONTENT_TYPE = prometheus_client.CONTENT_TYPE_PLAIN_0_0_4
ROUTES = ("validate", "mutate", "convert")

_BUCKETS = (0.0001, 0.00025, 0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    """Children of the metrics that every request touches are looked up once, here."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        prometheus_client.ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, namespace="keelhook", registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, namespace="keelhook", registry=registry)

        admissions = counter("admissions", "Admission reviews answered.", "route", "verdict")
        self.admissions = {
            (route, verdict): admissions.labels(route, verdict)
            for route in ("validate", "mutate")
            for verdict in ("allowed", "denied", "error")
        }
        conversions = counter("conversions", "Objects converted.", "kind", "to")
        self.conversions = {
            (kind, api_version): conversions.labels(kind, api_version.rpartition("/")[2])
            for kind in sorted(conversion.KINDS)
            for api_version in (conversion.V1BETA1, conversion.V1BETA2)
        }
        durations = Histogram(
            "keelhook_request_duration_seconds",
            "Time from a review's body arriving to its answer.",
            ["route"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self.durations = {route: durations.labels(route) for route in ROUTES}
        self.findings = counter("findings", "Findings at admission.", "rule", "severity")
        self.notes_left_out = counter("notes_left_out", "Notes that did not fit in annotations.")
        self.placements = counter("placements", "Placement decisions.", "reason")
        self.bad_requests = counter("bad_requests", "Requests that could not be read.", "code")
        self.certificate_expiry = gauge(
            "certificate_expiry_timestamp_seconds", "When the served certificate expires."
        )
        self.watch_healthy = gauge("watch_healthy", "Whether a kind's watch is current.", "kind")
        self.config_reload_ok = gauge("config_reload_ok", "Whether the configuration is valid.")
        self.config_reload_ok.set(1)

    def exposition(self) -> bytes:
        return prometheus_client.generate_latest(self._registry)
