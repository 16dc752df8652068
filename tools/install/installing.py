"""Deploy, wait for an answer, then register. Each step is safe to repeat."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from keelhook.app.cluster.client import CRD, path_of
from keelhook.app.registrations import converters
from keelhook.app.registrations.filling import FILL_ORDER, Filling, authorities_in
from keelhook.conversion import Registry
from keelhook.manifests.deployment import Deployment
from keelhook.manifests.kinds import convertible_kinds
from keelhook.manifests.names import ServerEndpoint
from keelhook.manifests.rbac import conversion_access
from keelhook.manifests.records import InstallRecord
from keelhook.manifests.registrations import VALIDATING, Enforcement
from keelhook.manifests.served_apis import deciding_kinds, served_apis
from keelhook.objects.errors import UserError
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.install import crds, registering, remembering, servers
from keelhook.tools.install.agreement import require_agreement
from keelhook.tools.install.installed import read_registrations, registered_endpoint
from keelhook.tools.install.objects import Writer
from keelhook.tools.install.owners import HELM, tool_of
from keelhook.tools.install.probe import wait_for
from keelhook.tools.install.rollout import read_rollout
from keelhook.tools.install.selectors import spell_selector
from keelhook.tools.install.servers import ExternalServer, Server
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings

#: Seconds in which a server that answers writes its webhooks, and the API server loads them.
_FILL_SECONDS = 20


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
        self._previous = registered_endpoint(self._registered)
        self._record = (
            remembering.registered_record(self._registered)
            or remembering.remembered_record(writer.client, server.endpoint)
            or InstallRecord()
        )
        self._settings = options.settings or self._record.settings()
        observe, selector = options.observe, options.namespace_selector
        self._enforcement = Enforcement(
            observe=self._record.enforcement.observe if observe is None else observe,
            namespace_selector=self._record.namespace_selector if selector is None else selector,
        )
        #: What shows the marks of a tool that owns the registrations, and would undo any change.
        self._marked = self._marked_object()
        self._tool = tool_of(self._marked)
        self._tables = convertible_kinds(registry)
        self._crds = crds.read_crds(writer.client, self._tables)
        # A CRD that Keelhook converts already must follow it, or it would call an old address.
        self._to_convert = [
            kind
            for kind, crd in self._crds.items()
            if options.conversion or converters.converted_by_keelhook(crd, self._previous)
        ]
        self._converts = options.conversion or bool(self._to_convert)

    def run(self) -> None:
        say = self._writer.say
        self._check_options()
        require_agreement(self._writer.client, self._converted_by_others(), self._tables, say)
        self._deploy()
        self._restore_tools_registrations()
        endpoint = self._answering_endpoint()
        if self._record.version == 1:
            # The replicas that are leaving would not follow the new record.
            self._await_rollout()
        if any(crds.may_have_stale_cache(self._crds[kind]) for kind in self._to_convert):
            # They would also fill the API server's cache again, once the takeover has emptied it.
            self._await_rollout(whoever_deploys=True)
        # Conversion goes first: admission sees an old client's object only through it.
        self._take_over_crds(endpoint)
        self._register(endpoint)
        # Last, so that a stuck rollout does not keep anyone from going back to observing.
        self._await_rollout()
        if not self._writer.dry_run:
            say(f"Keelhook answers at {endpoint}.")
        if selector := self._enforcement.namespace_selector:
            say(f"It guards only the namespaces with {spell_selector(selector)}.")
        if self._enforcement.observe and self._converts:
            say("It converts all the same, and conversion fails while Keelhook is down.")
        if self._enforcement.observe and not self._tool:
            say("It only observes. To start denying, install again with --enforce.")

    def _marked_object(self) -> Json | None:
        if isinstance(self._server, ExternalServer):
            return None
        if self._registered:
            return next(iter(self._registered.values()))
        # Other tools may have been given the Deployment without the configurations.
        config_map = remembering.deployed_copy(self._writer.client, self._server.endpoint)
        return config_map if tool_of(config_map) == HELM and InstallRecord.on(config_map) else None

    def _check_options(self) -> None:
        options = self._options
        if self._tool and (options.observe, options.namespace_selector) != (None, None):
            raise UserError(
                f"{self._tool} owns the webhook configurations, so --observe, --enforce and"
                " --namespace-selector would be undone; set them in its values or manifests"
            )

    def _converted_by_others(self) -> dict[Kind, Json]:
        """The CRDs that this run would take from another converter."""
        ours = (self._previous, self._server.endpoint)
        return {
            kind: crd
            for kind in self._to_convert
            if converters.converter_of(crd := self._crds[kind])
            and not any(converters.converted_by_keelhook(crd, endpoint) for endpoint in ours)
            and not crds.why_not_convertible(crd, self._tables[kind])
        }

    def _new_record(self, endpoint: ServerEndpoint) -> InstallRecord:
        old = self._record
        return InstallRecord.of(
            endpoint,
            self._enforcement,
            self._settings,
            conversion=self._converts or old.conversion,
            replaced_selector=old.namespace_selector if old.version == 1 else None,
            authorities=authorities_in(endpoint.ca_bundle) if endpoint.url else None,
        )

    def _deploy(self) -> None:
        server, endpoint = self._server, self._server.endpoint
        keeps_ca_bundles = self._converts and not endpoint.url and not endpoint.cert_manager
        access = conversion_access(endpoint.namespace, self._registry) if keeps_ca_bundles else []
        if isinstance(server, Deployment):
            objects = server.objects(self._catalog, self._settings, self._new_record(endpoint))
            servers.deploy(self._writer, server, objects + access)
        else:
            for obj in access:
                servers.apply_unless_managed(self._writer, obj)

    def _restore_tools_registrations(self) -> None:
        """Puts deleted ones back as Helm made them, so that its next upgrade meets no conflict."""
        if self._tool != HELM or self._marked is None or self._record.version == 1:
            return
        marks = self._marked["metadata"]
        release = {k: v for k, v in marks["annotations"].items() if k.startswith("meta.helm.sh/")}
        for empty in self._record.empty_registrations(self._server.endpoint):
            if empty["kind"] not in self._registered:
                metadata = empty["metadata"]
                metadata["labels"] = marks["labels"]
                metadata["annotations"] |= release
                metadata["annotations"][InstallRecord.annotation] = marks["annotations"][
                    InstallRecord.annotation
                ]
                self._writer.apply(empty, manager="helm")

    def _answering_endpoint(self) -> ServerEndpoint:
        """The server's endpoint with its CA bundle, once the API server gets an answer there."""
        writer, endpoint = self._writer, self._server.endpoint
        if writer.dry_run:
            with contextlib.suppress(UserError):
                return replace(endpoint, ca_bundle=self._read_bundle())
            return endpoint
        writer.say(f"Waiting for {endpoint} to answer the API server...")
        if self._tool:
            obstacle = self._wait(partial(registering.why_unanswered, writer.client, VALIDATING))
        else:
            path = self._enforcement.path(VALIDATING)
            with registering.trial(writer, endpoint, self._read_bundle, path) as why_unreachable:
                obstacle = self._wait(why_unreachable)
        if obstacle:
            narrowed = self._options.observe or self._options.namespace_selector
            again = "again with the same options" if narrowed else "again"
            raise UserError(
                f"no answer from {endpoint} within {self._options.timeout:g} s, so no webhook or"
                f" CRD was changed: {obstacle}\n"
                f"To go on, {servers.how_to_revive(self._server)}, then run this {again}."
            )
        return replace(endpoint, ca_bundle=self._read_bundle())

    def _await_rollout(self, *, whoever_deploys: bool = False) -> None:
        server = self._server
        if isinstance(server, ExternalServer) or self._writer.dry_run:
            return
        if not (whoever_deploys or isinstance(server, Deployment)):
            return

        def why_incomplete() -> str | None:
            rollout = read_rollout(self._writer.client, server.endpoint.namespace)
            return "earlier replicas still serve" if rollout and not rollout.is_complete else None

        if obstacle := self._wait(why_incomplete):
            raise UserError(
                f"the rollout did not finish within {self._options.timeout:g} s: {obstacle}\n"
                f"To go on, {servers.how_to_revive(server)}, then run this again."
            )

    def _wait(self, obstacle: Callable[[], str | None]) -> str | None:
        """What the pods say of themselves comes first, since it is the cause of the rest."""
        endpoint = self._server.endpoint

        def deepest() -> str | None:
            found = obstacle()
            if not found or endpoint.url:
                return found
            rollout = read_rollout(self._writer.client, endpoint.namespace)
            if rollout is None or rollout.holdup is None:
                return found
            if rollout.holdup.is_wrong_image:
                raise UserError(
                    f"{rollout.holdup.cause}\n{servers.how_to_mend_image(self._server)}"
                )
            return rollout.holdup.cause

        return wait_for(deepest, self._options.timeout)

    def _read_bundle(self) -> bytes:
        client = self._writer.client
        # The chart's hooks may not read the Secret, which also holds the keys.
        if self._tool and (registered := registered_endpoint(read_registrations(client))):
            return registered.ca_bundle
        return servers.read_bundle(client, self._server)

    def _take_over_crds(self, endpoint: ServerEndpoint) -> None:
        taken = [kind for kind in self._to_convert if self._take_over(kind, endpoint)]
        absent = [kind.name for kind in self._tables if kind not in self._crds]
        if self._options.conversion and absent:
            self._writer.say(f"Not in the cluster, so not converted: {', '.join(absent)}.")
        if endpoint.url and taken:
            self._writer.say(f"{crds.UPGRADE_HAZARD}; {crds.UPGRADE_ADVICE}.")

    def _take_over(self, kind: Kind, endpoint: ServerEndpoint) -> bool:
        writer, crd = self._writer, self._crds[kind]
        reason = crds.why_not_convertible(crd, self._tables[kind])
        if reason and not converters.converted_by_keelhook(crd, self._previous):
            writer.report(crd, f"left alone: {reason}")
            return False
        change = partial(converters.taken_over, endpoint=endpoint, previous=self._previous)
        if change(crd) == crd:
            writer.report(crd, "unchanged")
        else:
            writer.edit(path_of(CRD, kind.crd_name), change)
            writer.report(crd, "now converted by Keelhook")
        return True

    def _register(self, endpoint: ServerEndpoint) -> None:
        writer, client = self._writer, self._writer.client
        if self._tool:
            for registration in self._registered.values():
                writer.report(registration, f"left alone: {self._tool} owns it")
        else:
            record = self._new_record(endpoint)
            remembering.remember(writer, record, endpoint)
            registering.write_records(writer, record, endpoint)
            if not writer.dry_run:
                self._see_filled(record, endpoint)

        def why_not_in_force() -> str | None:
            if (
                self._tool
                and self._record.version > 1
                and (why := registering.why_unfilled(client))
            ):
                return why
            kinds = [kind for kind in FILL_ORDER if kind in self._registered or not self._tool]
            answers = (registering.why_unanswered(client, kind) for kind in kinds)
            return next(filter(None, answers), None)

        seconds = max(_FILL_SECONDS, self._options.timeout if self._tool else 0)
        if not writer.dry_run and (obstacle := wait_for(why_not_in_force, seconds)):
            raise UserError(
                f"Keelhook is registered but does not answer: {obstacle}\n"
                "Run `keelhook status` for a remedy, or `keelhook uninstall`."
            )

    def _see_filled(self, record: InstallRecord, endpoint: ServerEndpoint) -> None:
        client = self._writer.client
        # A server at a URL may have no way to the cluster, so it is waited for only if it had one.
        is_same_server = (record.url, record.authorities) == (
            self._record.url,
            self._record.authorities,
        )
        was_kept = is_same_server and any(map(registering.is_kept, self._registered.values()))
        expected = was_kept or not endpoint.url
        if expected and not wait_for(partial(registering.why_unfilled, client), _FILL_SECONDS):
            return
        found = crds.read_crds(client, deciding_kinds(self._catalog, self._tables))
        filling = Filling(
            record=record,
            endpoint=endpoint,
            catalog=self._catalog,
            settings=record.settings(),
            served=served_apis(found, self._catalog, self._tables),
        )
        registering.fill(client, filling)
