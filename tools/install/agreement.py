"""Before a CRD is taken over: would Keelhook store what the converter in charge has stored?"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from keelhook.app.cluster.client import ApiError, Client, path_of
from keelhook.conversion import Table
from keelhook.manifests.names import title
from keelhook.objects.errors import UserError
from keelhook.objects.fields import SPEC, Field
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json, key_of
from keelhook.tools.check.schema.pruning import pruned_and_defaulted
from keelhook.tools.report.progress import show_progress
from keelhook.webhooks.model.changes import differs
from keelhook.webhooks.model.wording import quote

_PAGE_SIZE = 250
_MOST_SHOWN = 20
_ATTEMPTS = 5
_NO_PAGE: Json = {"items": [], "metadata": {}}

#: Told after each page: the kind, its objects so far, and how many are left if that is known.
_Progress = Callable[[str, int, int | None], None]


def require_agreement(
    client: Client,
    crds: Mapping[Kind, Json],
    tables: Mapping[Kind, Table],
    say: Callable[[str], None],
) -> None:
    """Raises UserError unless Keelhook agrees with the converter of each of these CRDs."""
    shown: list[str] = []
    compared = disputed = 0
    with show_progress() as progress:
        for kind, crd in crds.items():
            stored = StoredKind(kind, crd, tables[kind])
            if not stored.is_served_in_both_versions:
                say(f"{kind.name} is not served as {stored.old_version}, so it was not compared.")
                continue
            try:
                for new, old in stored.readings(client, progress):
                    found = [f"  {title(new)}: {each}" for each in stored.disagreements(new, old)]
                    compared, disputed = compared + 1, disputed + bool(found)
                    shown += found[: _MOST_SHOWN - len(shown)]
            except ApiError as error:
                raise UserError(_not_compared(kind, error)) from error
    if disputed:
        raise UserError(
            f"Keelhook would convert {disputed:,} of {_objects(compared)} otherwise than the"
            " converter in charge, so nothing was changed:\n"
            + "".join(f"{line}\n" for line in shown)
            + "Use a Keelhook that knows this CAPM3, or install without --conversion."
        )
    if compared:
        say(f"Keelhook agrees with the converter in charge on {_objects(compared)}.")


def _objects(count: int) -> str:
    return f"{count:,} stored object{'s' * (count != 1)}"


def _not_compared(kind: Kind, error: ApiError) -> str:
    remedy = "Bring that converter back, or install without --conversion."
    if error.status == 403:
        remedy = f"Run this as someone who may get and list {kind.plural} in all namespaces."
    return (
        f"cannot read {kind.plural} in both versions to compare Keelhook with the converter in"
        f" charge, so nothing was changed: {error}\n{remedy}"
    )


class StoredKind:
    """The objects of one CRD, as its converter shows them and as Keelhook would store them."""

    def __init__(self, kind: Kind, crd: Json, table: Table) -> None:
        self.old_version, self.new_version = table.old_version, table.new_version
        self._kind, self._table = kind, table
        self._served = {each["name"]: each for each in crd["spec"]["versions"] if each["served"]}

    @property
    def is_served_in_both_versions(self) -> bool:
        return {self.old_version, self.new_version} <= self._served.keys()

    def readings(self, client: Client, progress: _Progress) -> Iterator[tuple[Json, Json]]:
        """Each object in the new version and in the old, with the same spec behind both."""
        new_pages, old_pages = (
            client.pages(path_of(self._kind, version=version), limit=_PAGE_SIZE)
            for version in (self.new_version, self.old_version)
        )
        # The two lists are read at different moments, so their pages need not line up.
        new: dict[tuple[str, int], Json] = {}
        old: dict[tuple[str, int], Json] = {}
        done = 0
        for page in new_pages:
            if not page["items"] and not page["metadata"].get("continue") and not done:
                return  # With nothing stored, the converter need not answer.
            new |= {_spec_id(obj): obj for obj in page["items"]}
            old |= {_spec_id(obj): obj for obj in next(old_pages, _NO_PAGE)["items"]}
            yield from [(new.pop(key), old.pop(key)) for key in [*new] if key in old]
            done += len(page["items"])
            metadata = page["metadata"]
            left = metadata.get("remainingItemCount") if metadata.get("continue") else 0
            progress(self._kind.name, done, left)
        for obj in new.values():
            yield from self._read_again(client, obj)

    def _read_again(self, client: Client, obj: Json) -> Iterator[tuple[Json, Json]]:
        """Yields nothing for an object that has been deleted since."""
        name, namespace = obj["metadata"]["name"], obj["metadata"].get("namespace")
        for _ in range(_ATTEMPTS):
            new, old = (
                client.get(path_of(self._kind, name, namespace, version=version))
                for version in (self.new_version, self.old_version)
            )
            if new is None:
                return
            if old is not None and _spec_id(new) == _spec_id(old):
                yield new, old
                return
        raise UserError(f"{title(obj)} keeps changing, so nothing was changed; run this again")

    def disagreements(self, new: Json, old: Json) -> Iterator[str]:
        """The fields that would change if an old client wrote back what it had read."""
        back = self._table.convert(old, self._table.new_api_version).object
        theirs, ours = (_without_known_losses(self._stored_spec(obj)) for obj in (new, back))
        for where, stored, converted in _differences(SPEC, theirs, ours):
            yield f"{where} is {_shown(stored)}, but would become {_shown(converted)}"

    def _stored_spec(self, obj: Json) -> Any:
        schema = self._served[self.new_version]["schema"]["openAPIV3Schema"]
        return pruned_and_defaulted({"spec": obj.get("spec")}, schema)[0].get("spec")


def _spec_id(obj: Json) -> tuple[str, int]:
    """Unlike the resourceVersion, this outlasts a controller's writes to the status."""
    return obj["metadata"]["uid"], obj["metadata"]["generation"]


def _without_known_losses(value: Any, key: str = "") -> Any:
    """Two lists are maps in v1beta1. CAPM3 loses their order, and a parameter with no value."""
    if isinstance(value, dict):
        return {name: _without_known_losses(child, name) for name, child in value.items()}
    if not isinstance(value, list):
        return value
    items = [_without_known_losses(item) for item in value]
    if key == "parameters":
        items = [item for item in items if not (isinstance(item, dict) and item.keys() == {"name"})]
    if key in ("failureDomains", "parameters"):
        items.sort(key=lambda item: key_of(item, "name"))
    return items


def _differences(where: Field, theirs: Any, ours: Any) -> Iterator[tuple[Field, Any, Any]]:
    """A zero and an absent value are alike, since objects are stored in both spellings."""
    if not differs(ours, theirs):
        return
    if isinstance(theirs, dict | None) and isinstance(ours, dict | None):
        theirs, ours = theirs or {}, ours or {}
        for key in theirs | ours:
            yield from _differences(where / key, theirs.get(key), ours.get(key))
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, items in enumerate(zip(theirs, ours, strict=True)):
            yield from _differences(where.item(index), *items)
    else:
        yield where, theirs, ours


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return "absent" if value is None else quote(value)
