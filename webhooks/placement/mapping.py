"""A machine template's mapping from failure domains to data templates, in either form."""

from collections.abc import Iterator
from functools import cached_property

import pydantic

from keelhook.objects.fields import ANNOTATIONS, Field
from keelhook.objects.paths import Json
from keelhook.webhooks.model.views import Reference, View, read_view
from keelhook.webhooks.placement.entries import Mapping, MappingEntry

MAPPING_ANNOTATION = "keelhook.io/failure-domain-data-templates"
AS_FIELD = Field.at("spec.failureDomainDataTemplates")
AS_ANNOTATION = ANNOTATIONS / MAPPING_ANNOTATION
DEFAULT = Field.at("spec.template.spec.dataTemplate")

MOST_ENTRIES = 32

# An entry takes about nine of the YAML parser's events. A stored template may have too many
# entries, so placing reads as many complete ones as an annotation can hold. The rules stop sooner:
# by then they know that the list is too long, and an update gives them two texts to read.
_EVENTS_TO_PLACE = 7200
_EVENTS_TO_JUDGE = 1200


NO_MAPPING = Mapping(AS_FIELD)


class _Annotations(View):
    text: str | None = pydantic.Field(default=None, validation_alias=MAPPING_ANNOTATION)


class _Metadata(View):
    annotations: _Annotations | None = None


class _FieldEntry(View):
    failure_domain: str = ""
    data_template: Reference | None = None


class _Spec(View):
    failure_domain_data_templates: list[_FieldEntry] | None = None


class MappedTemplate(View):
    metadata: _Metadata | None = None
    spec: _Spec | None = None

    @staticmethod
    def has_nothing_to_judge(part: Json) -> bool:
        metadata, spec = part.get("metadata"), part.get("spec")
        annotations = metadata.get("annotations", {}) if isinstance(metadata, dict) else None
        return (
            isinstance(annotations, dict)
            and MAPPING_ANNOTATION not in annotations
            and isinstance(spec, dict)
            and "failureDomainDataTemplates" not in spec
        )

    @cached_property
    def mappings(self) -> tuple[Mapping, ...]:
        """Each form that is present, as the rules see it. The first is the one in force."""
        return tuple(self.forms(_EVENTS_TO_JUDGE))

    def forms(self, most_events: int) -> Iterator[Mapping]:
        if self.spec and (field := self.spec.failure_domain_data_templates):
            yield Mapping(AS_FIELD, [*map(_entry, field)])
        if (text := self._annotation()) is not None:
            yield _from_annotation(text, most_events)

    def _annotation(self) -> str | None:
        annotations = metadata.annotations if (metadata := self.metadata) else None
        return annotations.text if annotations else None


def _entry(item: _FieldEntry) -> MappingEntry:
    if (reference := item.data_template) is None:
        return MappingEntry(item.failure_domain, "")
    return MappingEntry(item.failure_domain, reference.name, reference.namespace)


def _from_annotation(text: str, most_events: int) -> Mapping:
    # Imported here, since `serve` starts without the YAML library.
    from keelhook.webhooks.placement.annotation import parse_annotation

    return parse_annotation(AS_ANNOTATION, text, most_events)


def mappings_of(template: Json | None) -> tuple[Mapping, ...]:
    return read_view(MappedTemplate, template)[0].mappings


def mapping_of(template: Json) -> Mapping:
    """The mapping in force, or NO_MAPPING."""
    forms = read_view(MappedTemplate, template)[0].forms(_EVENTS_TO_PLACE)
    return next((m for m in forms if m.entries or m.problem or m.cut_short), NO_MAPPING)
