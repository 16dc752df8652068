"""Taking over a CRD's conversion, and giving it back."""

from collections.abc import Iterable, Mapping

from keelhook.app.cluster.client import CRD, Client, path_of
from keelhook.conversion import Table
from keelhook.manifests.names import INJECT_CA_FROM, NAME, Endpoint, address_of
from keelhook.manifests.registrations import ServedApis
from keelhook.objects.fields import Field
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.install.records import ConverterRecord

CONVERT_PATH = "/convert"
#: clusterctl merges CAPM3's Service into each CRD, and the API server refuses it beside a URL.
UPGRADE_HAZARD = "`clusterctl upgrade` fails half-way on a CRD that is converted at a URL"
UPGRADE_ADVICE = "run `keelhook uninstall --conversion` before it"
NO_CONVERTER = {"strategy": "None"}


def read_crds(client: Client, kinds: Iterable[Kind]) -> dict[Kind, Json]:
    found = {kind: client.get(path_of(CRD, kind.crd_name)) for kind in kinds}
    return {kind: crd for kind, crd in found.items() if crd}


def served_versions(crd: Json) -> set[str]:
    return {version["name"] for version in crd["spec"]["versions"] if version["served"]}


def served_apis(crds: Mapping[Kind, Json], tables: Mapping[Kind, Table]) -> ServedApis:
    """A kind that has no CRD yet is taken to have the newest."""
    old_only = {
        kind
        for kind, table in tables.items()
        if kind in crds and served_versions(crds[kind]) & _known(table) == {table.old_version}
    }

    def has_field(kind: Kind, field: Field) -> bool:
        if kind not in crds:
            return True
        versions = crds[kind]["spec"]["versions"]
        # The storage version decides, since a field that it lacks is never stored.
        return any(
            _keeps(each["schema"]["openAPIV3Schema"], field) for each in versions if each["storage"]
        )

    return ServedApis(old_only, has_field)


def unknown_versions(crd: Json, table: Table) -> list[str]:
    # Unserved versions count too: objects may still be stored in them.
    return sorted({version["name"] for version in crd["spec"]["versions"]} - _known(table))


def why_not_convertible(crd: Json, table: Table) -> str | None:
    versions = {version["name"] for version in crd["spec"]["versions"]}
    if unknown := unknown_versions(crd, table):
        return f"Keelhook cannot convert {', '.join(unknown)}"
    if len(versions) == 1:
        return f"it has only {versions.pop()}"
    old = table.old_version
    return f"it serves only {old}" if served_versions(crd) == {old} else None


def _known(table: Table) -> set[str]:
    return {table.old_version, table.new_version}


def _keeps(schema: Json, field: Field) -> bool:
    """Whether the field survives the API server's pruning."""
    for name in field.path:
        if name not in schema.get("properties", {}):
            return bool(schema.get("x-kubernetes-preserve-unknown-fields"))
        schema = schema["properties"][name]
    return True


def converter_of(crd: Json) -> Json | None:
    """The clientConfig of the CRD's conversion webhook, if it has one."""
    config: Json | None = _conversion(crd).get("webhook", {}).get("clientConfig")
    return config


def describe_address(client_config: Json) -> str:
    service = client_config.get("service")
    return f"Service {service['namespace']}/{service['name']}" if service else client_config["url"]


def converted_by_keelhook(crd: Json, endpoint: Endpoint | None) -> bool:
    config = converter_of(crd)
    if config is None:
        return False
    record = ConverterRecord.on(crd)
    ours = [record and record.keelhook, endpoint and endpoint.address(CONVERT_PATH)]
    return address_of(config) in ours or config.get("service", {}).get("name") == NAME


def taken_over(crd: Json, endpoint: Endpoint, previous: Endpoint | None) -> Json:
    """The CRD, converted at `endpoint`. `previous` is where Keelhook was until now."""
    annotations = dict(crd["metadata"].get("annotations", {}))
    # Left there, it would have cert-manager put the other converter's CA back.
    annotations.pop(INJECT_CA_FROM, None)
    record = ConverterRecord.on(crd)
    if converted_by_keelhook(crd, previous) or converted_by_keelhook(crd, endpoint):
        found = (record.conversion, record.inject_ca_from) if record else (NO_CONVERTER, None)
    elif record and converter_of(crd) is None:
        found = (record.conversion, record.inject_ca_from)
    else:
        # After `clusterctl upgrade` this is the new CAPM3's converter: the one to go back to.
        found = (_conversion(crd), _others_injector(crd))
    record = ConverterRecord(
        conversion=found[0], inject_ca_from=found[1], keelhook=endpoint.address(CONVERT_PATH)
    )
    webhook = {
        "clientConfig": endpoint.client_config(CONVERT_PATH),
        "conversionReviewVersions": ["v1"],
    }
    annotations |= record.annotations() | endpoint.annotations
    return _with(crd, annotations, {"strategy": "Webhook", "webhook": webhook})


def given_back(crd: Json, endpoint: Endpoint | None) -> Json:
    """The CRD as it was found. A converter that someone else has set since is left to them."""
    annotations = dict(crd["metadata"].get("annotations", {}))
    annotations.pop(ConverterRecord.annotation, None)
    record = ConverterRecord.on(crd)
    if converter_of(crd) and not converted_by_keelhook(crd, endpoint):
        converter, injector = _conversion(crd), _others_injector(crd)
    elif record:
        converter, injector = record.conversion, record.inject_ca_from
    else:
        converter, injector = NO_CONVERTER, None
    annotations.pop(INJECT_CA_FROM, None)
    if injector is not None:
        annotations[INJECT_CA_FROM] = injector
    return _with(crd, annotations, converter)


def _others_injector(crd: Json) -> str | None:
    """The cert-manager annotation that goes with a converter that is not Keelhook."""
    present: str | None = crd["metadata"].get("annotations", {}).get(INJECT_CA_FROM)
    record = ConverterRecord.on(crd)
    if record is None or (present is not None and not present.endswith(f"/{NAME}")):
        return present
    # Whoever put the old converter back by hand may have left out its annotation.
    recorded = record.conversion.get("webhook", {}).get("clientConfig", {})
    is_back = address_of(converter_of(crd) or {}) == address_of(recorded)
    return record.inject_ca_from if is_back else None


def _conversion(crd: Json) -> Json:
    found: Json = crd["spec"].get("conversion", NO_CONVERTER)
    return found


def _with(crd: Json, annotations: dict[str, str], converter: Json) -> Json:
    return crd | {
        "metadata": crd["metadata"] | {"annotations": annotations},
        "spec": crd["spec"] | {"conversion": converter},
    }
