"""One kind's steps: runs them over an object, and says what they declare about its fields."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from keelhook.conversion import upstream
from keelhook.conversion.declarations import Difference, Limit
from keelhook.conversion.field_tree import FieldTree
from keelhook.conversion.notes import INCOMPLETE, PACKED, PREFIX, UPSTREAM, Notes, fit, unpack
from keelhook.conversion.remarks import Remark
from keelhook.conversion.shapes import Shape
from keelhook.conversion.steps.base import Declaration, Step, Steps
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import Json, KeyedPath, Names, Path, path_of, split


class Api(NamedTuple):
    """An API group, and the two versions that its tables convert between."""

    #: As messages name it, such as "Metal3".
    name: str
    group: str
    old_version: str
    new_version: str
    #: Whether Keelhook may be these CRDs' conversion webhook. If not, it converts only files.
    installable: bool = False


class Kept(NamedTuple):
    """Something that the target version cannot hold."""

    #: In the source object.
    path: Path
    #: False for a mere spelling, an order, an empty value or a filler.
    lost: bool


class Converted:
    __slots__ = ("_kept", "_table", "left_out", "object", "remarks")

    def __init__(
        self,
        obj: Json,
        kept: list[tuple[KeyedPath, bool]],
        left_out: int,
        table: "Table | None" = None,
        remarks: Sequence[Remark] = (),
    ) -> None:
        #: Shares its untouched parts with the input.
        self.object = obj
        #: How many notes found no room in the annotations.
        self.left_out = left_out
        #: Why each of `kept` is there. Only a SpecTable, which writes no notes, gives these.
        self.remarks = remarks
        self._kept, self._table = kept, table

    @property
    def kept(self) -> list[Kept]:
        found = [Kept(path_of(place), lost) for place, lost in self._kept]
        table = self._table
        if table is None or self.object["apiVersion"] == table.new_api_version:
            return found
        # Steps name a shared field as the old version does, whichever way they run.
        return [Kept(table.rename_path(at, table.new_api_version), lost) for at, lost in found]


class Table:
    """What differs between the versions of one kind, written from the old to the new.

    A field that no step names passes through. Put the steps for a field's contents before the
    step that moves the field.
    """

    def __init__(
        self, api: Api, kind: str, *steps: Step, upstream_needs: dict[str, Shape] | None = None
    ) -> None:
        """`upstream_needs`: shared fields that upstream erases unless its annotation has them.

        Leave it out for a kind on which upstream writes no annotation.
        """
        self.api_name, self.group, self.old_version, self.new_version, self.installable = api
        self.kind = kind
        self.old_api_version = f"{api.group}/{api.old_version}"
        self.new_api_version = f"{api.group}/{api.new_version}"
        #: The source and the target: going down, then going up.
        self._directions = (api.new_version, api.old_version), (api.old_version, api.new_version)
        self._steps = Steps(*steps)
        self._upstream_needs = upstream_needs

    def convert(
        self, obj: Json, api_version: str, *, notes: bool = True, partial: bool = False
    ) -> Converted:
        """`obj` in `api_version`, whatever it holds. The input is not changed.

        Notes on `obj` are restored and removed. With `notes=False` no new ones are written;
        otherwise the result always has `metadata`. `partial` says that `obj` is a patch, to which
        no zero or filler may be added. Raises ValueError only for a version that is not ours.
        """
        going_up = self._is_new(api_version)
        if notes and obj.get("metadata") is None:
            # Server-side apply sends parts of objects, and fails on a reply with no metadata.
            obj = obj | {"metadata": {}}
        if self._is_new(obj.get("apiVersion")) == going_up:
            return Converted(obj, [], 0)

        metadata = obj.get("metadata")
        annotations = metadata.get("annotations") if isinstance(metadata, dict) else None
        others, incoming = _separate(annotations)
        saved = None if self._upstream_needs is None else others.pop(UPSTREAM, None)
        saved = upstream.parse(saved) if going_up and saved else None
        state = State(*self._directions[going_up], going_up, incoming, saved, partial)
        result = self._steps.run(obj, (), state)
        result["apiVersion"] = api_version

        if notes and not (_is_mapping(metadata) and _is_mapping(annotations)):
            return Converted(result, state.kept, len(state.outgoing), self)
        added, left_out = self._notes_for(obj, state, others) if notes else ({}, 0)
        if added or (isinstance(annotations, dict) and len(others) < len(annotations)):
            result["metadata"] = metadata = dict(metadata or ())
            metadata["annotations"] = others | added
            if not metadata["annotations"]:
                del metadata["annotations"]
        return Converted(result, state.kept, left_out, self)

    def rename_path(self, path: Path, api_version: str) -> Path:
        """A path of the other version, in the field names of `api_version`.

        Only names change. The value may need converting too (`timeout`, `noCloudProvider`), and a
        key of a map that became a list is left as it is, since its index depends on the object.
        """
        return self._steps.rename(tuple(path), self._is_new(api_version))

    def foreign_fields(self, obj: Json) -> Iterator[tuple[Path, Path | None]]:
        """The fields of `obj` that only the other version has, each with any replacement."""
        return self._steps.foreign(obj, (), self._is_new(obj.get("apiVersion")))

    @property
    def added_paths(self) -> list[Names]:
        """The fields outside lists that only the new version has."""
        return list(self._added)

    def differences(self, api_version: str) -> tuple[Difference, ...]:
        """The fields of the spec that conversion to `api_version` renames, reshapes or drops."""
        return self._differences[self._is_new(api_version)]

    def moved_fields(self, api_version: str) -> list[tuple[Names, Names]]:
        """The fields of the spec that get another parent in `api_version`: from where, to where."""
        moved = [
            (old, new) for old, new, _ in self._of_spec if old and new and old[:-1] != new[:-1]
        ]
        return moved if self._is_new(api_version) else [(new, old) for old, new in moved]

    def limits(self, api_version: str) -> dict[Names, Limit]:
        """What this version's schema asks of the spec, beyond what the other version's does."""
        return self._limits[self._is_new(api_version)]

    def limited_fields(self, obj: Json) -> Iterator[tuple[Path, Any, Limit]]:
        """Each field of `obj` that has a limit. A required field that is missing is ABSENT."""
        return iter(self._limit_trees[self._is_new(obj["apiVersion"])].find(obj))

    @cached_property
    def keyed_lists(self) -> dict[Names, str | None]:
        """The spec's lists in which the new version forbids repeats, by key. A set has none."""
        keys = ((new, step.unique_by) for _, new, step in self._of_spec)
        return {path: key or None for path, key in keys if key is not None}

    @cached_property
    def _of_spec(self) -> list[Declaration]:
        return [each for each in self._steps.declarations() if (each.old or each.new)[0] == "spec"]

    @cached_property
    def _differences(self) -> list[tuple[Difference, ...]]:
        """Going down, then going up."""
        changed = [
            (old, new, step.only_moves)
            for old, new, step in self._of_spec
            if step.only_moves or step.reshapes or not (old and new)
        ]
        return [
            tuple(Difference(new, name_only) for _, new, name_only in changed if new),
            tuple(Difference(old, name_only) for old, _, name_only in changed if old),
        ]

    @cached_property
    def _limits(self) -> list[dict[Names, Limit]]:
        """The old version's, then the new version's."""
        return [
            {old: step.old_limit for old, _, step in self._of_spec if step.old_limit},
            {new: step.limit for _, new, step in self._of_spec if step.limit},
        ]

    @cached_property
    def _limit_trees(self) -> list[FieldTree[Limit]]:
        return [
            FieldTree(limits, [names for names, limit in limits.items() if limit.required])
            for limits in self._limits
        ]

    @cached_property
    def _added(self) -> dict[Names, Shape]:
        declared = self._steps.declarations()
        return {new: step.saved_as for _, new, step in declared if step.saved_as and "*" not in new}

    @cached_property
    def _saved_for_upstream(self) -> list[tuple[Names, Shape]]:
        needs = (self._upstream_needs or {}).items()
        return [*self._added.items(), *((split(path), shape) for path, shape in needs)]

    def _is_new(self, api_version: Any) -> bool:
        if api_version == self.new_api_version:
            return True
        if api_version == self.old_api_version:
            return False
        raise ValueError(
            f"cannot convert apiVersion {api_version!r}; "
            f"the versions are {self.old_api_version} and {self.new_api_version}"
        )

    def _notes_for(self, obj: Json, state: State, others: Json) -> tuple[Notes, int]:
        written = state.written()
        optional: Notes = {}
        if not state.going_up:
            if self._upstream_needs is not None:
                optional = upstream.annotation_for(obj, self._saved_for_upstream)
        elif INCOMPLETE in state.incoming:
            # Admission sees the object only after this conversion, and has to know.
            written[INCOMPLETE] = "true"
        if not written and not optional:
            return written, 0
        return fit(written, optional, others)


def _is_mapping(value: Any) -> bool:
    return value is None or isinstance(value, dict)


def _separate(annotations: Any) -> tuple[Json, Notes]:
    """Other people's annotations, and our notes."""
    if not isinstance(annotations, dict):
        return {}, {}
    others, ours = {}, {}
    for name, value in annotations.items():
        if isinstance(name, str) and name.startswith(PREFIX):
            ours[name] = value
        else:
            others[name] = value
    if PACKED in ours:
        ours = unpack(ours[PACKED]) | ours
    return others, ours
