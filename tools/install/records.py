"""What `install` remembers of each CRD that it takes over."""

from typing import Literal

from keelhook.manifests.records import AnnotationRecord
from keelhook.objects.paths import Json


class ConverterRecord(AnnotationRecord):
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
