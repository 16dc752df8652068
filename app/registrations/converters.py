"""Taking over a CRD's conversion, and giving it back."""

from keelhook.certs.keyring import certificates_in
from keelhook.manifests.names import INJECT_CA_FROM, NAME, ServerEndpoint, address_of, bundle_of
from keelhook.manifests.records import ConverterRecord
from keelhook.objects.paths import Json

CONVERT_PATH = "/convert"
NO_CONVERTER = {"strategy": "None"}


def converter_of(crd: Json) -> Json | None:
    """The clientConfig of the CRD's conversion webhook, if it has one."""
    config: Json | None = _conversion(crd).get("webhook", {}).get("clientConfig")
    return config


def describe_address(client_config: Json) -> str:
    service = client_config.get("service")
    return f"Service {service['namespace']}/{service['name']}" if service else client_config["url"]


def converted_by_keelhook(crd: Json, endpoint: ServerEndpoint | None) -> bool:
    config = converter_of(crd)
    if config is None:
        return False
    record = ConverterRecord.on(crd)
    ours = [record and record.keelhook, endpoint and endpoint.address(CONVERT_PATH)]
    return address_of(config) in ours or config.get("service", {}).get("name") == NAME


def taken_over(crd: Json, endpoint: ServerEndpoint, previous: ServerEndpoint | None) -> Json:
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
        # Release 0.1.0 wrote ["v1"]. Any change here has the API server empty its cache, whose
        # objects were converted without the notes that keep their stored zeros.
        "conversionReviewVersions": ["v1", "v1beta1"],
    }
    annotations |= record.annotations() | endpoint.annotations
    return _with(crd, annotations, {"strategy": "Webhook", "webhook": webhook})


def given_back(crd: Json, endpoint: ServerEndpoint | None) -> Json:
    """The CRD as it was found. A converter that someone else has set since is left to them."""
    annotations = dict(crd["metadata"].get("annotations", {}))
    annotations.pop(ConverterRecord.annotation, None)
    record = ConverterRecord.on(crd)
    if converter_of(crd) and not converted_by_keelhook(crd, endpoint):
        converter, injector = _conversion(crd), _others_injector(crd)
    elif record:
        converter, injector = _without_placeholder(record.conversion), record.inject_ca_from
    else:
        converter, injector = NO_CONVERTER, None
    annotations.pop(INJECT_CA_FROM, None)
    if injector is not None:
        annotations[INJECT_CA_FROM] = injector
    return _with(crd, annotations, converter)


def has_placeholder_bundle(client_config: Json) -> bool:
    """Whether its caBundle holds no certificate, as `Cg==` in a CRD that awaits cert-manager."""
    return "caBundle" in client_config and not certificates_in(bundle_of(client_config))


def _without_placeholder(conversion: Json) -> Json:
    """The API server takes a placeholder in a new CRD, but never in place of a valid bundle."""
    webhook = conversion.get("webhook", {})
    if not has_placeholder_bundle(webhook.get("clientConfig", {})):
        return conversion
    return conversion | {"webhook": webhook | {"clientConfig": address_of(webhook["clientConfig"])}}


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
