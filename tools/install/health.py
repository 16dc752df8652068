"""Checks on an installed Keelhook. Whatever is wrong comes with its remedy."""

from collections.abc import Iterator, Mapping, Set
from datetime import datetime

from keelhook.app.cluster.client import Client
from keelhook.app.registrations import converters
from keelhook.app.registrations.filling import Filling
from keelhook.conversion import Registry, Table
from keelhook.manifests.kinds import convertible_kinds
from keelhook.manifests.names import DEFAULT_NAMESPACE, INJECT_CA_FROM, ServerEndpoint, title
from keelhook.manifests.records import FillRecord, InstallRecord
from keelhook.manifests.registrations import guarded_kinds
from keelhook.manifests.served_apis import served_apis, served_versions
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.install import crds, replica_health
from keelhook.tools.install.certificate_health import CertificateCheckup
from keelhook.tools.install.converter_health import ConverterCheckup
from keelhook.tools.install.diagnosis import Diagnosis, Level
from keelhook.tools.install.installed import (
    deployed_namespace,
    read_registrations,
    registered_endpoint,
)
from keelhook.tools.install.owners import tool_of
from keelhook.tools.install.remedies import Remedies
from keelhook.tools.install.remembering import registered_record
from keelhook.tools.install.webhook_health import WebhookCheckup
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings


def examine(
    client: Client, now: datetime, catalog: Catalog, registry: Registry
) -> Iterator[Diagnosis]:
    tables = convertible_kinds(registry)
    registered = read_registrations(client)
    record = registered_record(registered)
    if record is None:
        yield from _unregistered(client, tables)
        return
    first = next(iter(registered.values()))
    endpoint = registered_endpoint(registered) or _intended_endpoint(client, record, first)
    remedies, last = Remedies(endpoint, tool_of(first)), FillRecord.on(first)
    configured = replica_health.read_configuration(client, endpoint, catalog)
    settings = record.settings(configured if isinstance(configured, Settings) else None)
    found = crds.read_crds(client, {*tables, *guarded_kinds(catalog, settings)})
    found = dict(sorted(found.items(), key=lambda item: item[0].name))
    served = served_apis(found, catalog, tables)
    filling = Filling(
        record=record, endpoint=endpoint, catalog=catalog, settings=settings, served=served
    )
    certificate = CertificateCheckup(client, endpoint, now)
    webhooks = WebhookCheckup(
        client=client,
        registered=registered,
        filling=filling,
        remedies=remedies,
        certificate=certificate,
    )

    yield from replica_health.examine_version(client, filling, last)
    if not endpoint.url:
        yield from replica_health.examine_deployment(client, filling, last, configured, remedies)
    yield from webhooks.examine(found)
    if endpoint.ca_bundle or webhooks.all_answer:
        yield from certificate.expiry(remedies)
    yield from _unknown_versions(found, served.old_only)
    yield from ConverterCheckup(
        client=client,
        record=record,
        remedies=remedies,
        certificate=certificate,
        keelhook_answers=webhooks.all_answer,
    ).examine(found, tables)


def _unregistered(client: Client, tables: Mapping[Kind, Table]) -> Iterator[Diagnosis]:
    yield Diagnosis(Level.PROBLEM, "Keelhook is not registered", "run `keelhook install`")
    for crd in crds.read_crds(client, tables).values():
        if converters.converted_by_keelhook(crd, None):
            remedy = "run `keelhook install --conversion`, or `keelhook uninstall`"
            yield Diagnosis(Level.PROBLEM, f"{title(crd)} still calls Keelhook", remedy)


def _intended_endpoint(client: Client, record: InstallRecord, registration: Json) -> ServerEndpoint:
    """For configurations that have no webhook yet."""
    service = ServerEndpoint(
        namespace=deployed_namespace(client) or DEFAULT_NAMESPACE,
        cert_manager=INJECT_CA_FROM in registration["metadata"].get("annotations", {}),
    )
    return record.endpoint(service)


def _unknown_versions(found: Mapping[Kind, Json], old_only: Set[Kind]) -> Iterator[Diagnosis]:
    for kind, crd in found.items():
        served = served_versions(crd)
        if kind not in old_only and served.isdisjoint(kind.versions):
            message = f"{kind.name} is not guarded: Keelhook knows none of its versions"
            remedy = f"use a Keelhook that knows {' or '.join(sorted(served))}"
            yield Diagnosis(Level.WARNING, message, remedy)
