"""Put the server together, and keep its certificate, settings and gauges current."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import logging
import os
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from keelhook.app.cluster.pod import inside_pod
from keelhook.app.configuration import SettingsFile
from keelhook.app.http.application import application
from keelhook.app.http.callers import Callers, Network
from keelhook.app.http.connection import RECEIVE_SECONDS
from keelhook.app.http.endpoint import ReviewEndpoint
from keelhook.app.http.reviews import Reviews
from keelhook.app.http.server import Server, listen
from keelhook.app.logs import LogLevel, log_as_json
from keelhook.app.metrics import Metrics
from keelhook.app.plugins import load_catalog
from keelhook.app.starting import outlasting_outages
from keelhook.app.tls.certificates import open_certificates
from keelhook.conversion import Registry, built_in_registry
from keelhook.objects.documents.sources import load_objects
from keelhook.objects.errors import UserError
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings

if TYPE_CHECKING:
    from keelhook.app.cluster.client import Client
    from keelhook.app.last_good import LastGood

_log = logging.getLogger(__name__)

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_EVERY_ADDRESS = ("", "0.0.0.0", "::")


@dataclass(frozen=True, kw_only=True)
class ServeOptions:
    host: str
    port: int
    cert_dir: Path | None = None
    cert_secret: str | None = None
    cert_hosts: Sequence[str] = ()
    cert_manager: bool = False
    client_ca: Path | None = None
    trusted_networks: Sequence[Network] = ()
    kubeconfig: Path | None = None
    context: str | None = None
    objects: Sequence[Path] = ()
    config: Path | None = None
    #: The ConfigMap, as NAMESPACE/NAME, for a copy of the last `config` that was valid.
    last_good_config: str | None = None
    log_level: LogLevel = LogLevel.INFO
    shutdown_delay: int = 3
    #: Seconds between looks at the certificate, and at the configuration file.
    cert_check_interval: float = 5.0
    config_check_interval: float = 1.0
    #: Seconds in which a request must arrive.
    receive_seconds: float = RECEIVE_SECONDS


def run(options: ServeOptions) -> None:
    log_as_json(options.log_level)
    _share_one_heap()
    catalog, registry = load_catalog(), built_in_registry()
    client = _connect(options)
    settings_file, last_good = _open_configuration(options, catalog, client)
    settings = settings_file.settings if settings_file else Settings()
    metrics = Metrics(registry)
    with contextlib.ExitStack() as stack:
        if client is None:
            objects = load_objects(options.objects) if options.objects else None
            reviews = Reviews(settings, catalog, registry, metrics, objects=objects)
            last_steps: list[Callable[[], Awaitable[None]]] = []
        else:
            reviews, last_steps = _live_reviews(stack, client, settings, catalog, registry, metrics)
        opening = partial(
            open_certificates,
            folder=options.cert_dir or (None if options.cert_secret else default_cert_dir()),
            hosts=_certificate_hosts(options),
            client=client,
            secret=options.cert_secret,
            reload_only=options.cert_manager,
            client_ca=options.client_ca,
            registry=registry,
        )
        certificates = outlasting_outages(opening)
        metrics.certificate_expiry.set_function(lambda: certificates.expires_at().timestamp())
        stack.enter_context(_every(options.cert_check_interval, certificates.refresh))
        if settings_file is not None:
            metrics.config_reload_ok.set_function(lambda: settings_file.refusal is None)
            reload = _reloader(settings_file, reviews, last_good)
            stack.enter_context(_every(options.config_check_interval, reload))
        rotation = None
        if client is not None:
            from keelhook.app.registrations.rotation import SuffixRotation

            rotation = SuffixRotation(client, certificates)
        callers = Callers(options.trusted_networks, rotation.accepted.accepts if rotation else None)
        endpoint = ReviewEndpoint(
            reviews, metrics, callers, needs_client_certificate=options.client_ca is not None
        )
        needs_suffix = not (options.client_ca or options.trusted_networks)

        def why_unready() -> str | None:
            if server.should_exit:
                return "shutting down"
            if rotation and needs_suffix and not rotation.is_ready():
                return "waiting for a suffix in the registered paths; see the log"
            return None

        app = application(metrics, why_unready)
        server: Server = Server(
            app,
            endpoint,
            certificates.context,
            shutdown_delay=options.shutdown_delay,
            on_refusal=metrics.refused_unread,
            last_steps=[reviews.worker.stop, *last_steps],
            receive_seconds=options.receive_seconds,
        )
        if client is not None and rotation is not None:
            from keelhook.app.registrations.keeper import RegistrationKeeper

            keeper = RegistrationKeeper(
                client,
                catalog,
                registry,
                certificates,
                settings=lambda: settings_file.settings if settings_file else settings,
                is_serving=lambda: server.started and not server.should_exit,
                keep_suffixes=rotation.keep,
            )
            stack.enter_context(keeper)
        # What is loaded by now lives for good; later collections need not walk it.
        gc.freeze()
        listener = stack.enter_context(listen(options.host, options.port))
        host = f"[{options.host}]" if ":" in options.host else options.host
        _log.info("serving", extra={"url": f"https://{host}:{listener.getsockname()[1]}"})
        server.run_until_signalled(listener)


def default_cert_dir() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state) / "keelhook" / "certs"


def _connect(options: ServeOptions) -> Client | None:
    """The cluster's code is imported late, here and below, so that a start without it is quick."""
    told = options.kubeconfig or options.context
    if not told and (options.objects or not inside_pod()):
        return None
    from keelhook.app.cluster.client import Client, connect

    client = connect(options.kubeconfig, options.context) if told else Client(None)
    _log.info("using %s", client.describe())
    return client


def _open_configuration(
    options: ServeOptions, catalog: Catalog, client: Client | None
) -> tuple[SettingsFile | None, LastGood | None]:
    file = SettingsFile(options.config, catalog) if options.config else None
    if file is None or options.last_good_config is None:
        return file, None
    if client is None:
        raise UserError("--last-good-config needs a cluster; add --kubeconfig")
    from keelhook.app.last_good import LastGood

    last_good = LastGood(client, options.last_good_config)
    file.fall_back(partial(outlasting_outages, last_good.read))
    # Even a replica that cannot start leaves word of why, for `status`.
    last_good.save(file.good, file.refusal)
    return file, last_good


def _live_reviews(
    stack: contextlib.ExitStack,
    client: Client,
    settings: Settings,
    catalog: Catalog,
    registry: Registry,
    metrics: Metrics,
) -> tuple[Reviews, list[Callable[[], Awaitable[None]]]]:
    """Reviews that read the cluster, and the steps that end their work on the event loop."""
    from keelhook.app.cluster.async_client import AsyncClient
    from keelhook.app.cluster.async_reads import AsyncReader
    from keelhook.app.cluster.events import AsyncEventWriter
    from keelhook.app.cluster.watches import Watches

    watches, calls = Watches(client, catalog.kinds_read(), registry), AsyncClient(client)
    watches.start()
    stack.callback(watches.stop)
    metrics.watch_health = watches.health
    events = AsyncEventWriter(calls, (kind for each in catalog.mutators for kind in each.kinds))
    reader = AsyncReader(calls, watches)
    reviews = Reviews(
        settings, catalog, registry, metrics, reader=reader, submit_event=events.submit
    )
    return reviews, [events.stop, calls.close]


def _certificate_hosts(options: ServeOptions) -> list[str]:
    local = options.host in _LOOPBACK + _EVERY_ADDRESS
    return [*dict.fromkeys([*options.cert_hosts, *(_LOOPBACK if local else [options.host])])]


def _reloader(
    file: SettingsFile, reviews: Reviews, last_good: LastGood | None
) -> Callable[[], None]:
    def reload() -> None:
        if file.reload():
            reviews.configure(file.settings)
        if last_good is not None:
            last_good.save(file.good, file.refusal)

    return reload


@contextlib.contextmanager
def _every(seconds: float, chore: Callable[[], object]) -> Iterator[None]:
    stopped = threading.Event()

    def repeat() -> None:
        while not stopped.wait(seconds):
            try:
                chore()
            except Exception:
                _log.exception("a background task failed")

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def _share_one_heap() -> None:
    """glibc gives each thread a 64 MiB heap of its own, which the GIL makes pointless."""
    m_arena_max = -8
    with contextlib.suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").mallopt(m_arena_max, 1)
