"""Objects of ours that no rule would see, because their apiVersion or kind is wrong."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from keelhook.objects.documents.document import is_manifest
from keelhook.objects.fields import API_VERSION, KIND, text_at
from keelhook.objects.kinds import Kind
from keelhook.webhooks.model.faults import Fault, NotChecked
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.wording import quote


def _folded(name: str) -> str:
    """Only case, spaces and punctuation are forgiven: real kinds differ by a few letters."""
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", name).casefold())


class KnownKinds:
    def __init__(self, kinds: Iterable[Kind]) -> None:
        self._by_name = {_folded(kind.name): kind for kind in kinds}
        self.groups = {kind.group for kind in self._by_name.values()} - {""}

    def named(self, name: str) -> Kind | None:
        return self._by_name.get(_folded(name))

    def faults(self, request: Request) -> Iterator[Fault | NotChecked]:
        """Why no rule applies, if the object was meant to be of a kind of ours."""
        kind = self.named(text_at(KIND, request.object))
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
