"""The configuration file's contents."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from keelhook.objects.kinds import Kind
from keelhook.webhooks.model.faults import Mode
from keelhook.webhooks.model.selectors import LabelSelector

API_VERSION = "keelhook.io/v1"
EVERY_RULE = "*"


def _unquoted_off(value: Any) -> Any:
    # YAML reads a bare `off` as false.
    return Mode.OFF if value is False else value


Modes = dict[str, Annotated[Mode, Field(strict=False), BeforeValidator(_unquoted_off)]]


class Section(BaseModel):
    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", alias_generator=to_camel, defer_build=True
    )


class NamespaceModes(Section):
    """Modes for the namespaces that are named or match the selector."""

    names: list[str] = []
    selector: LabelSelector | None = None
    rules: Modes


class Exemption(Section):
    users: list[str] = []
    groups: list[str] = []
    rules: list[str] = [EVERY_RULE]


class Imds(Section):
    require_v2: bool = Field(default=False, alias="requireIMDSv2")
    max_hop_limit: int | None = Field(default=None, ge=1, le=64)


class ClusterClasses(Section):
    #: Where a Cluster may take its class from, besides its own namespace. None is anywhere.
    allowed_namespaces: list[str] | None = None


class ExtraKind(Section):
    """Another provider's kind, to register for the identity contract."""

    group: str
    kind: str
    plural: str
    versions: list[str] = Field(min_length=1)
    namespaced: bool = True

    def as_kind(self) -> Kind:
        return Kind(self.group, self.kind, self.plural, tuple(self.versions), self.namespaced)


class Settings(Section):
    api_version: Literal["keelhook.io/v1"] = "keelhook.io/v1"
    kind: Literal["Configuration"] = "Configuration"
    #: By rule id, or "*" for every rule that is not named.
    rules: Modes = {}
    namespaces: list[NamespaceModes] = []
    exemptions: list[Exemption] = []
    imds: Imds = Field(default_factory=Imds)
    cluster_classes: ClusterClasses = Field(default_factory=ClusterClasses)
    extra_kinds: list[ExtraKind] = []

    @property
    def configured_kinds(self) -> list[Kind]:
        return [extra.as_kind() for extra in self.extra_kinds]
