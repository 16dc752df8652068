"""Prometheus metrics. No label takes its values from a request, so all are bounded."""

import logging
from collections.abc import Callable, Mapping
from http import HTTPStatus
from importlib.metadata import version

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info

from keelhook.conversion import METAL3, Registry

_log = logging.getLogger(__name__)

CONTENT_TYPE = prometheus_client.CONTENT_TYPE_PLAIN_0_0_4
ROUTES = ("validate", "mutate", "convert", "observe")

_SECONDS = (0.0001, 0.00025, 0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    def __init__(self, tables: Registry = METAL3) -> None:
        self._registry = registry = CollectorRegistry()
        prometheus_client.ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, namespace="keelhook", registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, namespace="keelhook", registry=registry)

        build = Info("keelhook_build", "The version that runs.", registry=registry)
        build.info({"version": version("keelhook")})
        # Every review touches these, so their children are looked up once. They start at 0.
        admissions = counter("admissions", "Admission reviews answered.", "route", "verdict")
        self.admissions = {
            (route, verdict): admissions.labels(route, verdict)
            for route in ("validate", "mutate", "observe")
            for verdict in ("allowed", "denied", "error")
        }
        conversions = counter("conversions", "Objects converted.", "kind", "to")
        self.conversions = {
            (table.kind, f"{table.group}/{to}"): conversions.labels(table.kind, to)
            for table in tables.installable()
            for to in (table.old_version, table.new_version)
        }
        durations = Histogram(
            "keelhook_request_duration_seconds",
            "Time from a review's headers arriving to its answer.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.durations = {route: durations.labels(route) for route in ROUTES}
        strangers = counter("stranger_requests", "Requests from unknown callers.", "route")
        self.strangers = {route: strangers.labels(route) for route in ROUTES}
        self.findings = counter("findings", "Findings at admission.", "rule", "severity")
        self.conversion_failures = counter("conversion_failures", "Conversion reviews that failed.")
        self.notes_left_out = counter("notes_left_out", "Notes that did not fit in annotations.")
        self.placements = counter("placements", "Placement decisions.", "reason")
        self.bad_requests = counter("bad_requests", "Requests that were refused unread.", "code")
        self.certificate_expiry = gauge(
            "certificate_expiry_timestamp_seconds", "When the served certificate expires."
        )
        self.watch_healthy = gauge("watch_healthy", "Whether a kind's watch is current.", "kind")
        self.config_reload_ok = gauge("config_reload_ok", "Whether the configuration is valid.")
        self.config_reload_ok.set(1)
        #: Asked at each scrape, by kind. A kind that is no longer watched loses its series.
        self.watch_health: Callable[[], Mapping[str, bool]] | None = None

    def count_event(self, mutator: str, reason: str) -> None:
        if mutator == "placement":
            self.placements.labels(reason).inc()

    def refused_unread(self, status: int, route: str = "") -> None:
        """The reason may quote the body, so only the caller is told it."""
        self.bad_requests.labels(status).inc()
        details = {"route": route, "status": status, "reason": HTTPStatus(status).phrase}
        _log.warning("refused unread", extra=details)

    def exposition(self) -> bytes:
        if self.watch_health is not None:
            self.watch_healthy.clear()
            for kind, healthy in self.watch_health().items():
                self.watch_healthy.labels(kind).set(healthy)
        return prometheus_client.generate_latest(self._registry)
