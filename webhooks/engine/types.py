"""Objects of ours that no rule would see, because their apiVersion or kind is wrong."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from keelhook.objects.documents.document import is_manifest
from keelhook.objects.fields import API_VERSION, KIND, text_at
from keelhook.objects.kinds import Kind, split_api_version
from keelhook.webhooks.model.faults import Fault, NotChecked
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.wording import quote


def _folded(name: str) -> str:
    """Only case, spaces and punctuation are forgiven: real kinds differ by a few letters."""
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", name).casefold())


class KnownKinds:
    def __init__(self, kinds: Iterable[Kind]) -> None:
        self._by_name = {_folded(kind.name): kind for kind in kinds}
        self._groups = {kind.group for kind in self._by_name.values()} - {""}

    def is_meant_as_manifest(self, value: Any) -> bool:
        """Also true for an object of ours that lacks its apiVersion or its kind."""
        if is_manifest(value):
            return True
        # References, Helm values and kustomize's field specs name kinds too.
        has_body = isinstance(value, dict) and ("metadata" in value or "spec" in value)
        return has_body and (
            _folded(text_at(KIND, value)) in self._by_name
            or split_api_version(text_at(API_VERSION, value))[0] in self._groups
        )

    def faults(self, request: Request) -> Iterator[Fault | NotChecked]:
        """Why no rule applies, if the object was meant to be of a kind of ours."""
        kind = self._by_name.get(_folded(text_at(KIND, request.object)))
        if not is_manifest(request.object):
            field = API_VERSION if kind else KIND
            fix = f"add it, such as {quote(kind.api_version())}" if kind else "add it"
            if request.partial:
                yield NotChecked(field, f"it is missing; {fix}")
            else:
                yield Fault(field, f"is missing, so the object cannot be judged or applied; {fix}")
        elif kind is None or _folded(request.group) != _folded(kind.group):
            return
        elif request.kind != kind.name:
            yield Fault(KIND, f"{quote(request.kind)} is misspelt; use {quote(kind.name)}")
        elif request.group != kind.group:
            yield Fault(API_VERSION, f"{quote(request.group)} is misspelt; use {quote(kind.group)}")
        else:
            why = f"no rule knows {quote(request.version)}; use {quote(kind.api_version())}"
            yield NotChecked(API_VERSION, why)
