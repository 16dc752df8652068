"""What an install remembers. Each record is an annotation on the object that it describes, so it
is written in the same step as the change and goes when the object goes."""

import hashlib
import json
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from keelhook.manifests.names import SERVICE_PORT, ServerEndpoint, named, title
from keelhook.manifests.registrations import API_VERSION, MUTATING, VALIDATING, Enforcement
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json
from keelhook.webhooks.model.settings import ExtraKind, Settings


class AnnotationRecord(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, validate_by_name=True)

    annotation: ClassVar[str]

    @classmethod
    def on(cls, obj: Json | None) -> Self | None:
        text = obj and obj["metadata"].get("annotations", {}).get(cls.annotation)
        if not obj or not text:
            return None
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise UserError(
                f"the annotation {cls.annotation} on {title(obj)} is damaged or from a newer"
                " Keelhook; use that version, or remove the annotation"
            ) from error

    def annotations(self) -> dict[str, str]:
        return {self.annotation: self.model_dump_json(by_alias=True, exclude_none=True)}

    def put_on(self, obj: Json) -> Json:
        metadata = obj["metadata"]
        metadata["annotations"] = metadata.get("annotations", {}) | self.annotations()
        return obj


class InstallRecord(AnnotationRecord):
    """What was asked for. It is on both webhook configurations, and the replicas follow it.

    Version 1 stood beside webhooks that the installer wrote, and only those tell its mode and
    address. The replicas leave such webhooks alone, since their author would put them back.
    """

    annotation = "keelhook.io/install"

    version: Literal[1, 2] = 2
    mode: Literal["enforce", "observe"] = "enforce"
    #: Whether conversion was asked for, so that `status` expects Keelhook to convert.
    conversion: bool = False
    extra_kinds: list[ExtraKind] = Field(default_factory=list)
    namespace_selector: Json | None = None
    #: The selector of version 1 that the webhooks still hold, which is no other manager's.
    replaced_selector: Json | None = None
    #: The Service's port, unless it is the usual one. The namespace is the replicas' own, since
    #: Kustomize cannot change it inside an annotation.
    port: int | None = None
    #: Of a server outside the cluster, which knows itself by the keys of its CA.
    url: str | None = None
    authorities: list[str] | None = None

    @classmethod
    def of(
        cls,
        endpoint: ServerEndpoint,
        enforcement: Enforcement,
        settings: Settings,
        **more: Any,
    ) -> Self:
        return cls(
            mode="observe" if enforcement.observe else "enforce",
            extra_kinds=settings.extra_kinds,
            namespace_selector=enforcement.namespace_selector or None,
            port=None if endpoint.port == SERVICE_PORT else endpoint.port,
            url=endpoint.url,
            **more,
        )

    @property
    def enforcement(self) -> Enforcement:
        return Enforcement(self.mode == "observe", self.namespace_selector or None)

    @property
    def digest(self) -> str:
        """Of the parts that bear on the webhooks."""
        return digest_of(self.model_dump(exclude={"conversion", "replaced_selector"}))

    def endpoint(self, service: ServerEndpoint) -> ServerEndpoint:
        """Where the webhooks point. `service` gives what the record leaves to the replicas."""
        return replace(service, url=self.url, port=self.port or SERVICE_PORT)

    def settings(self, configured: Settings | None = None) -> Settings:
        """As far as they bear on the webhooks: the record's kinds, and those configured since."""
        kinds = [*self.extra_kinds, *(configured.extra_kinds if configured else ())]
        latest = {(kind.group, kind.plural): kind for kind in kinds}
        return Settings.model_validate({"extraKinds": list(latest.values())})

    def empty_registrations(self, endpoint: ServerEndpoint) -> list[Json]:
        """The two configurations as they are installed: guarding nothing, until they are filled."""
        registrations = [named(API_VERSION, kind) for kind in (VALIDATING, MUTATING)]
        for registration in registrations:
            registration["metadata"]["annotations"] = endpoint.annotations | self.annotations()
        return registrations


class FillRecord(AnnotationRecord):
    """Who wrote a configuration's webhooks, and from what.

    Later versions may only add fields, since replicas of any two versions must agree on it.
    """

    annotation = "keelhook.io/filled"

    version: int = 1
    #: The writer's version, and the digest of its rules.
    keelhook: str
    catalog: str
    #: The digest of the InstallRecord that is in force. None while only the probe is registered.
    install: str | None = None
    #: As it was written, to tell it from what another manager has added.
    namespace_selector: Json | None = None
    #: Set if `install` wrote the webhooks, and no server has taken them up since.
    by_install: bool | None = None
    #: Set by a replica with another catalog. The writer clears it, to show that it still runs.
    challenged: bool | None = None

    @classmethod
    def on(cls, obj: Json | None) -> Self | None:
        try:
            return super().on(obj)
        except UserError:
            return None  # The next replica to look writes it anew.


class ConverterRecord(AnnotationRecord):
    """What `install` remembers of each CRD that it takes over."""

    annotation = "keelhook.io/previous-converter"

    version: Literal[1] = 1
    #: The CRD's spec.conversion and cert-manager annotation, as they were found.
    conversion: Json
    inject_ca_from: str | None = None
    #: Where Keelhook pointed it. Anything else there means that someone has taken it since.
    keelhook: Json

    def annotations(self) -> dict[str, str]:
        # The runbook's script needs a null where there was no cert-manager annotation.
        return {self.annotation: self.model_dump_json(by_alias=True)}


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
