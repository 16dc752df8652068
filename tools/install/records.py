"""What `install` remembers. Each record is an annotation on the object that it describes, so it
is written in the same step as the change and goes when the object goes."""

from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json
from keelhook.tools.install.objects import title
from keelhook.webhooks.model.settings import ExtraKind, Settings


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, validate_by_name=True)

    annotation: ClassVar[str]
    version: Literal[1] = 1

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
        return {self.annotation: self.model_dump_json(by_alias=True)}


class InstallRecord(Record):
    """On the ValidatingWebhookConfiguration."""

    annotation = "keelhook.io/install"

    #: Whether --conversion was ever given, so that `status` expects Keelhook to convert.
    conversion: bool = False
    extra_kinds: list[ExtraKind] = Field(default_factory=list)
    #: As it was asked for, so that `status` can tell it from a selector that someone added.
    namespace_selector: Json | None = None

    def annotations(self) -> dict[str, str]:
        return {self.annotation: self.model_dump_json(by_alias=True, exclude_none=True)}

    def put_on(self, registration: Json) -> None:
        metadata = registration["metadata"]
        metadata["annotations"] = metadata.get("annotations", {}) | self.annotations()

    def settings(self) -> Settings:
        """As far as they bear on the registrations."""
        return Settings.model_validate({"extraKinds": self.extra_kinds})


class ConverterRecord(Record):
    """On each CRD that was taken over."""

    annotation = "keelhook.io/previous-converter"

    #: The CRD's spec.conversion and cert-manager annotation, as they were found.
    conversion: Json
    inject_ca_from: str | None = None
    #: Where Keelhook pointed it. Anything else there means that someone has taken it since.
    keelhook: Json
