"""Instance tags in the metadata, which CAPA's own tags rule out."""

from collections.abc import Iterator

from keelhook.objects.fields import ROOT
from keelhook.webhooks.model.faults import Fault, Mode
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.imds.dialects import HOLDERS, Feature, Options


def tags_stay_out_of_metadata(view: View, context: Context) -> Iterator[Fault]:
    """CAPA's `instanceMetadataTags` should stay disabled.

    With tags in the metadata, EC2 refuses to launch an instance that has a slash in a tag's key.
    CAPA gives every instance such tags, as in `kubernetes.io/cluster/NAME`.
    """
    options = Options.of(context.request.kind, context.request.object)
    # Beside a disabled endpoint, imds-disabled-endpoint reports it.
    if options.state(Feature.TAGS) and not options.is_disabled:
        tags = options.switch(Feature.TAGS)
        why = f"with {quote(tags.on)} EC2 refuses CAPA's own tags, whose keys hold a slash"
        yield Fault(ROOT / tags.key, f"{why}; use {quote(tags.off)}")


_BLOCKS = tuple(
    Target(holder.kind, holder.block)
    for holder in HOLDERS.values()
    if Feature.TAGS in holder.dialect.switches
)

RULES = (Rule("imds-tags", View, tags_stay_out_of_metadata, _BLOCKS, mode=Mode.WARN),)
