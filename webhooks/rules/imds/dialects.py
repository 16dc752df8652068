"""How each kind spells the options of EC2's instance metadata service."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from msgspec import Struct

from keelhook.objects.fields import Field
from keelhook.objects.kinds import Kind, kind_named
from keelhook.objects.paths import Json
from keelhook.webhooks.model.kinds import INFRASTRUCTURE

HOPS = "httpPutResponseHopLimit"
DEFAULT_HOPS = 1
MOST_HOPS = 64


class Feature(Enum):
    """What can be switched on. For TOKENS, on means required."""

    ENDPOINT = auto()
    IPV6 = auto()
    TOKENS = auto()
    TAGS = auto()


class Switch(Struct, frozen=True):
    key: str
    on: str
    off: str
    default: bool

    def spell(self, state: bool) -> str:
        return self.on if state else self.off


@dataclass(frozen=True, slots=True)
class Dialect:
    """One project's spelling of the metadata options."""

    switches: Mapping[Feature, Switch]
    #: Whether the CRD fills the gaps of a block. The one that does not refuses an empty block.
    fills_defaults: bool = True

    @property
    def defaults(self) -> Json:
        states = {switch.key: switch.spell(switch.default) for switch in self.switches.values()}
        return {**states, HOPS: DEFAULT_HOPS}


HYPERSHIFT = Dialect(
    {
        Feature.ENDPOINT: Switch("access", "HTTPEndpoint", "None", default=True),
        Feature.IPV6: Switch("httpIPProtocol", "IPv6", "IPv4", default=False),
        Feature.TOKENS: Switch("httpTokens", "Required", "Optional", default=True),
    },
    fills_defaults=False,
)
KARPENTER = Dialect(
    {
        Feature.ENDPOINT: Switch("httpEndpoint", "enabled", "disabled", default=True),
        Feature.IPV6: Switch("httpProtocolIPv6", "enabled", "disabled", default=False),
        Feature.TOKENS: Switch("httpTokens", "required", "optional", default=True),
    }
)
CAPA = Dialect(
    {
        Feature.ENDPOINT: Switch("httpEndpoint", "enabled", "disabled", default=True),
        Feature.IPV6: Switch("httpProtocolIpv6", "enabled", "disabled", default=False),
        Feature.TOKENS: Switch("httpTokens", "required", "optional", default=False),
        Feature.TAGS: Switch("instanceMetadataTags", "enabled", "disabled", default=False),
    }
)
_SWITCHES = [pair for dialect in (HYPERSHIFT, KARPENTER, CAPA) for pair in dialect.switches.items()]

#: Every key of any dialect, and the one that only a draft of HyperShift's had.
FEATURE_BY_KEY = {switch.key: feature for feature, switch in _SWITCHES} | {
    "httpProtocolIP": Feature.IPV6
}


def intended_state(feature: Feature, value: Any) -> bool | None:
    """What a value means in whichever dialect has it, whatever its case."""
    if isinstance(value, str):
        for candidate, switch in _SWITCHES:
            if candidate is feature and value.lower() in (switch.on.lower(), switch.off.lower()):
                return value.lower() == switch.on.lower()
    return None


class Holder(Struct, frozen=True):
    """A kind that has metadata options."""

    kind: Kind
    dialect: Dialect
    block: Field
    #: Without a block EC2 is told nothing, so the account and the image decide.
    leaves_defaults_to_ec2: bool = False


def _capa(name: str) -> Kind:
    return kind_named(INFRASTRUCTURE, name, "v1beta2")


OPENSHIFT_NODE_CLASS = kind_named(
    "karpenter.hypershift.openshift.io", "OpenshiftEC2NodeClass", "v1", "v1beta1", namespaced=False
)
EC2_NODE_CLASS = kind_named("karpenter.k8s.aws", "EC2NodeClass", "v1", namespaced=False)
AWS_MACHINE = _capa("AWSMachine")

_NODE_CLASS_BLOCK = Field.at("spec.metadataOptions")
_POOL_BLOCK = Field.at("spec.awsLaunchTemplate.instanceMetadataOptions")
BLOCK_NAMES = ("metadataOptions", "instanceMetadataOptions")

HOLDERS = {
    holder.kind.name: holder
    for holder in (
        Holder(OPENSHIFT_NODE_CLASS, HYPERSHIFT, _NODE_CLASS_BLOCK),
        Holder(EC2_NODE_CLASS, KARPENTER, _NODE_CLASS_BLOCK),
        Holder(AWS_MACHINE, CAPA, Field.at("spec.instanceMetadataOptions")),
        Holder(
            _capa("AWSMachineTemplate"),
            CAPA,
            Field.at("spec.template.spec.instanceMetadataOptions"),
        ),
        Holder(_capa("AWSMachinePool"), CAPA, _POOL_BLOCK, leaves_defaults_to_ec2=True),
        Holder(_capa("AWSManagedMachinePool"), CAPA, _POOL_BLOCK, leaves_defaults_to_ec2=True),
    )
}


class Options(Struct, frozen=True):
    """One object's metadata options."""

    holder: Holder
    #: Whether the object has a block at all.
    present: bool
    #: The block without its nulls, which the API server drops.
    written: Json

    @classmethod
    def of(cls, kind: str, obj: Json) -> "Options":
        holder = HOLDERS[kind]
        block = holder.block.read(obj)
        if not isinstance(block, dict):
            return cls(holder, present=False, written={})
        written = {key: value for key, value in block.items() if value is not None}
        return cls(holder, present=True, written=written)

    def switch(self, feature: Feature) -> Switch:
        return self.holder.dialect.switches[feature]

    def state(self, feature: Feature) -> bool | None:
        """The effective state, or None where the value is not valid."""
        switch = self.switch(feature)
        value = self.written.get(switch.key, switch.spell(switch.default))
        return value == switch.on if value in (switch.on, switch.off) else None

    @property
    def hops(self) -> int | None:
        """The effective hop limit, or None where it is not valid."""
        value = self.written.get(HOPS, DEFAULT_HOPS)
        valid = not isinstance(value, bool) and value in range(1, MOST_HOPS + 1)
        return int(value) if valid else None

    @property
    def is_disabled(self) -> bool:
        return self.state(Feature.ENDPOINT) is False

    @property
    def is_left_to_ec2(self) -> bool:
        return self.holder.leaves_defaults_to_ec2 and not self.present
