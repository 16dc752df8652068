"""Deploy, wait for an answer, then register. Each step is safe to repeat."""

import contextlib
from dataclasses import dataclass, replace
from functools import partial

from keelhook.app.cluster.client import CRD, path_of
from keelhook.conversion import Registry
from keelhook.manifests.deployment import Deployment
from keelhook.manifests.kinds import convertible_kinds
from keelhook.manifests.names import Endpoint
from keelhook.manifests.rbac import conversion_access
from keelhook.manifests.registrations import (
    VALIDATING,
    Enforcement,
    is_observing,
    registrations,
)
from keelhook.objects.errors import UserError
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.install import crds, registering, servers
from keelhook.tools.install.installed import read_registrations, registered_endpoint
from keelhook.tools.install.objects import Writer
from keelhook.tools.install.owners import tool_of
from keelhook.tools.install.probe import wait_for, why_unanswered
from keelhook.tools.install.records import InstallRecord
from keelhook.tools.install.selectors import spell_selector
from keelhook.tools.install.servers import ExternalServer, Server
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings


@dataclass(frozen=True, kw_only=True)
class InstallOptions:
    """What is None stays as the last install left it."""

    settings: Settings | None
    observe: bool | None
    namespace_selector: Json | None
    conversion: bool
    timeout: float


class Install:
    def __init__(
        self,
        writer: Writer,
        server: Server,
        options: InstallOptions,
        catalog: Catalog,
        registry: Registry,
    ) -> None:
        self._writer, self._server, self._options = writer, server, options
        self._catalog, self._registry = catalog, registry
        self._registered = read_registrations(writer.client)
        validator = self._registered.get(VALIDATING)
        self._previous = registered_endpoint(self._registered)
        self._record = InstallRecord.on(validator) or InstallRecord()
        self._settings = options.settings or self._record.settings()
        selector = options.namespace_selector
        self._enforcement = Enforcement(
            observe=is_observing(validator) if options.observe is None else options.observe,
            namespace_selector=self._record.namespace_selector if selector is None else selector,
        )
        #: The tool that owns the registrations. It would undo any change to them.
        self._tool = None if isinstance(server, ExternalServer) else tool_of(validator)
        self._tables = convertible_kinds(registry)
        self._crds = crds.read_crds(writer.client, self._tables)
        # A CRD that Keelhook converts already must follow it, or it would call an old address.
        self._to_convert = [
            kind
            for kind, crd in self._crds.items()
            if options.conversion or crds.converted_by_keelhook(crd, self._previous)
        ]
        self._converts = options.conversion or bool(self._to_convert)

    def run(self) -> None:
        self._check_options()
        self._deploy()
        endpoint = self._answering_endpoint()
        # Conversion goes first: admission sees an old client's object only through it.
        self._take_over_crds(endpoint)
        self._register(endpoint)
        if not self._writer.dry_run:
            self._writer.say(f"Keelhook answers at {endpoint}.")
        if selector := self._enforcement.namespace_selector:
            self._writer.say(f"It guards only the namespaces with {spell_selector(selector)}.")
        if self._enforcement.observe and not self._tool:
            self._writer.say("It only observes. To start denying, install again with --enforce.")

    def _check_options(self) -> None:
        options = self._options
        if self._tool and (options.observe, options.namespace_selector) != (None, None):
            raise UserError(
                f"{self._tool} owns the webhook configurations, so --observe, --enforce and"
                " --namespace-selector would be undone; set them in its values or manifests"
            )
        if self._enforcement.observe and self._converts:
            remedy = (
                "use --conversion together with --enforce"
                if options.conversion
                else "run `keelhook uninstall --conversion` first"
            )
            raise UserError(
                f"a converter cannot fail open, so Keelhook cannot be one while it only observes;"
                f" {remedy}"
            )

    def _deploy(self) -> None:
        server, endpoint = self._server, self._server.endpoint
        keeps_ca_bundles = self._converts and not endpoint.url and not endpoint.cert_manager
        access = conversion_access(endpoint.namespace, self._registry) if keeps_ca_bundles else []
        if isinstance(server, Deployment):
            objects = server.objects(self._catalog, self._settings)
            servers.deploy(self._writer, server, objects + access)
        else:
            for obj in access:
                servers.apply_unless_managed(self._writer, obj)

    def _answering_endpoint(self) -> Endpoint:
        """The server's endpoint with its CA bundle, once the API server gets an answer there."""
        writer, endpoint, timeout = self._writer, self._server.endpoint, self._options.timeout
        if writer.dry_run:
            with contextlib.suppress(UserError):
                return replace(endpoint, ca_bundle=self._read_bundle())
            return endpoint
        writer.say(f"Waiting for {endpoint} to answer the API server...")
        if self._tool:
            validator = self._registered[VALIDATING]
            obstacle = wait_for(partial(why_unanswered, writer.client, validator), timeout)
        else:
            path = self._enforcement.path(VALIDATING)
            obstacle = registering.why_unreachable(
                writer, endpoint, self._read_bundle, path, timeout
            )
        if obstacle:
            # The mode is kept in the registrations, so a retry without it would enforce everywhere.
            narrowed = self._options.observe or self._options.namespace_selector
            again = "again with the same options" if narrowed else "again"
            raise UserError(
                f"no answer from {endpoint} within {timeout:g} s, so no webhook or CRD was"
                f" changed: {obstacle}\n"
                f"To go on, {servers.how_to_revive(self._server)}, then run this {again}."
            )
        return replace(endpoint, ca_bundle=self._read_bundle())

    def _read_bundle(self) -> bytes:
        client = self._writer.client
        # The chart's hooks may not read the Secret, which also holds the keys.
        if self._tool and (registered := registered_endpoint(read_registrations(client))):
            return registered.ca_bundle
        return servers.read_bundle(client, self._server)

    def _take_over_crds(self, endpoint: Endpoint) -> None:
        taken = [kind for kind in self._to_convert if self._take_over(kind, endpoint)]
        absent = [kind.name for kind in self._tables if kind not in self._crds]
        if self._options.conversion and absent:
            self._writer.say(f"Not in the cluster, so not converted: {', '.join(absent)}.")
        if endpoint.url and taken:
            self._writer.say(f"{crds.UPGRADE_HAZARD}; {crds.UPGRADE_ADVICE}.")

    def _take_over(self, kind: Kind, endpoint: Endpoint) -> bool:
        writer, crd = self._writer, self._crds[kind]
        reason = crds.why_not_convertible(crd, self._tables[kind])
        if reason and not crds.converted_by_keelhook(crd, self._previous):
            writer.report(crd, f"left alone: {reason}")
            return False
        change = partial(crds.taken_over, endpoint=endpoint, previous=self._previous)
        if change(crd) == crd:
            writer.report(crd, "unchanged")
        else:
            writer.edit(path_of(CRD, kind.crd_name), change)
            writer.report(crd, "now converted by Keelhook")
        return True

    def _register(self, endpoint: Endpoint) -> None:
        if self._tool:
            for registration in self._registered.values():
                self._writer.report(registration, f"left alone: {self._tool} owns it")
            return
        served = crds.served_apis(self._crds, self._tables)
        wanted = registrations(endpoint, self._catalog, self._settings, self._enforcement, served)
        InstallRecord(
            conversion=(self._options.conversion or self._record.conversion)
            and not self._enforcement.observe,
            extra_kinds=self._settings.extra_kinds,
            namespace_selector=self._enforcement.namespace_selector or None,
        ).put_on(wanted[0])
        kinds = {registration["kind"] for registration in wanted}
        surplus = [each for kind, each in self._registered.items() if kind not in kinds]
        registering.unregister(self._writer, surplus)
        registering.register(self._writer, wanted)
