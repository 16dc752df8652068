"""The entries of a Metal3DataTemplate's `metaData` that never reach the host."""

from collections.abc import Iterator

from keelhook.objects.fields import Field
from keelhook.webhooks.model.faults import Fault, Mode
from keelhook.webhooks.model.rule import Context
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.metal3.data_template import DataTemplateSpec, data_template_rule

_DNS_SERVERS = Field.at("metaData.dnsServersFromPool")


def meta_data_is_rendered(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """`metaData` should have no `dnsServersFromPool`, which v1beta1 calls `dnsServersFromIPPool`.

    CAPM3 claims an address for such an entry, but never writes its key. User data that reads the
    key gets `CI_MISSING_JINJA_VAR` in its place.
    """
    for index, entry in enumerate(spec.meta_data.dns_servers_from_pool if spec.meta_data else ()):
        fix = "give the servers in strings, or use networkData.services.dnsFromIPPool"
        message = f"CAPM3 never writes {quote(entry.key)} to the host's metadata; {fix}"
        yield Fault(_DNS_SERVERS.item(index, entry.key), message, value=True)


RULES = (
    data_template_rule("metal3-metadata-unrendered", check=meta_data_is_rendered, mode=Mode.WARN),
)
