"""One kind's steps: runs them over an object, and says what they declare about its fields."""

from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from keelhook.conversion import single_field, upstream
from keelhook.conversion.converted import Converted
from keelhook.conversion.declarations import Difference, Limit
from keelhook.conversion.field_tree import FieldTree, find
from keelhook.conversion.notes import INCOMPLETE, UPSTREAM, Notes, fit, separate
from keelhook.conversion.remarks import Impact
from keelhook.conversion.shapes import Shape
from keelhook.conversion.steps.base import Declaration, Step, Steps
from keelhook.conversion.steps.keyed import ValuesToList
from keelhook.conversion.steps.omit_zeros import OmitZeros
from keelhook.conversion.steps.state import State
from keelhook.conversion.steps.structure import Each
from keelhook.conversion.zeros import ListKey, ZeroField, ZeroOutline, ZeroRule
from keelhook.objects.paths import Json, Names, Path, pattern_of, read, split
from keelhook.objects.variables import holds_variable


class Api(NamedTuple):
    """An API group, and the two versions that its tables convert between."""

    #: As messages name it, such as "Metal3".
    name: str
    group: str
    old_version: str
    new_version: str
    #: Whether Keelhook may be these CRDs' conversion webhook. If not, it converts only files: it
    #: leaves their status out, and writes no notes, which the cluster would never remove.
    installable: bool = False
    #: Without one, every zero stays.
    zeros: ZeroRule | None = None


class Table:
    """What differs between the versions of one kind, written from the old to the new.

    A field that no step names passes through. Put the steps for a field's contents before the
    step that moves the field.
    """

    def __init__(
        self,
        api: Api,
        kind: str,
        *steps: Step,
        outline: ZeroOutline | None = None,
        upstream_needs: dict[str, Shape] | None = None,
    ) -> None:
        """`outline`: the fields whose zeros notes may restore, for an installable kind.

        `upstream_needs`: shared fields that upstream erases unless its annotation has them. Leave
        it out for an installable kind on which upstream writes no annotation.
        """
        if api.installable and api.zeros and outline is None:
            raise ValueError(f"{kind} needs an outline, or the zeros that it loses cannot return")
        self.api_name, self.group, self.old_version, self.new_version = api[:4]
        self.installable, self.kind = api.installable, kind
        self.old_api_version = f"{api.group}/{api.old_version}"
        self.new_api_version = f"{api.group}/{api.new_version}"
        #: The source and the target: going down, then going up.
        self._directions = (api.new_version, api.old_version), (api.old_version, api.new_version)
        self._written, self._steps = steps, Steps(*steps)
        self.zero_rule, self._outline = api.zeros, outline
        self._upstream_needs = upstream_needs if api.installable else upstream_needs or {}

    def convert(
        self,
        obj: Json,
        api_version: str,
        *,
        notes: bool = True,
        partial: bool = False,
        known: Container[tuple[str, str]] = (),
    ) -> Converted:
        """`obj` in `api_version`, whatever it holds. The input is not changed.

        Notes on `obj` are restored and removed. What the target version cannot hold goes into new
        ones, or with `notes=False` into the result's `remarks`. With `partial`, `obj` is a merge
        patch: it gets no filler, a null moves with its field, and a value that the target leaves
        out becomes null. A reference that needs a version gets a remark, unless its apiVersion and
        kind are `known`. Raises ValueError only for a version that is not ours.
        """
        going_up = self._is_new(api_version)
        writes_notes = notes and self.installable
        if writes_notes and obj.get("metadata") is None:
            # Server-side apply sends parts of objects, and fails on a reply with no metadata.
            obj = obj | {"metadata": {}}
        if self._is_new(obj.get("apiVersion")) == going_up:
            return Converted(obj)

        metadata = obj.get("metadata")
        annotations = read(metadata, ("annotations",))
        others = dict(annotations) if isinstance(annotations, dict) else {}
        others, incoming = separate(others) if self.installable else (others, {})
        saved = None if self._upstream_needs is None else others.pop(UPSTREAM, None)
        saved = upstream.parse(saved, also_ours=not self.installable) if going_up else None
        result, state = self._run(obj, going_up, writes_notes, incoming, saved, partial, known)
        result["apiVersion"] = api_version

        if notes and not (_is_mapping(metadata) and _is_mapping(annotations)):
            return Converted(result, state, len(state.outgoing) if writes_notes else 0)
        added, left_out = self._notes_for(obj, state, others) if notes else ({}, 0)
        if added or (isinstance(annotations, dict) and len(others) < len(annotations)):
            result["metadata"] = metadata = dict(metadata or ())
            metadata["annotations"] = others | added
            if not metadata["annotations"]:
                del metadata["annotations"]
        return Converted(result, state, left_out)

    def convert_field(
        self, path: Path, value: Any, api_version: str
    ) -> single_field.ConvertedField:
        """What setting `path` of the other version to `value` amounts to in `api_version`.

        An item of a list is an int or "-", and keeps its place. The parents of a write may be
        missing from a converted object, since empty ones are left out.
        """
        going_up = self._is_new(api_version)
        return single_field.convert_field(
            path,
            value,
            lambda obj: self._run(obj, going_up, False, {}, None, partial=False),
            is_dropped=self.drops(path, api_version),
        )

    def drops(self, path: Path, api_version: str) -> bool:
        """Whether `api_version` lacks this field of the other version's spec."""
        pattern = pattern_of(tuple(0 if part == "-" else part for part in path))
        going_up = self._is_new(api_version)
        # A step that takes its field to another name drops nothing, whatever it declares.
        unmoved = (it for it in self._of_spec if not it.step.is_renaming)
        pairs = ((it.old, it.new) if going_up else (it.new, it.old) for it in unmoved)
        return any(own and not other and pattern[: len(own)] == own for own, other in pairs)

    def omits_if_empty(self, path: Path) -> bool:
        """Whether going up leaves out a block or list of the new version that holds nothing."""
        field = self.zero_fields
        for name in (part for part in path if isinstance(part, str) and part != "-"):
            field = field and field.child(name)
        return field is not None and not field.is_kept

    @cached_property
    def zero_fields(self) -> ZeroField | None:
        """The top of the object, as the API's zero rule sees it."""
        if self.zero_rule is None:
            return None
        lists = [each for each in self._declarations if each.step.item_key is not None]
        keys = {
            tuple(name for name in new if name != "*"): ListKey(step.item_key or "", step.reshapes)
            for _, new, step in lists
        }

        def old_name_of(names: Names) -> str:
            path: Path = ()
            for length, name in enumerate(names, start=1):
                path += (name, 0) if names[:length] in keys and length < len(names) else (name,)
            return str(self._steps.rename(path, going_up=False)[-1])

        return ZeroField(self.zero_rule, (), self._outline, keys, old_name_of)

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
    def value_lists(self) -> frozenset[Names]:
        """The spec's lists of name and value that were maps, as either version names them."""
        found = (each for each in self._of_spec if isinstance(each.step, ValuesToList))
        return frozenset(path for each in found for path in (each.old, each.new))

    @cached_property
    def _declarations(self) -> list[Declaration]:
        return list(self._steps.declarations())

    @cached_property
    def _of_spec(self) -> list[Declaration]:
        fields = (each for each in self._declarations if not isinstance(each.step, Each))
        return [each for each in fields if (each.old or each.new)[0] == "spec"]

    @cached_property
    def _all_steps(self) -> Steps:
        if self.zero_fields is None:
            return self._steps
        return Steps(*self._written, OmitZeros(self.zero_fields))

    @cached_property
    def _changed_blocks(self) -> list[list[Names]]:
        """The parents of the fields that differ: going down, then going up."""
        return [
            sorted({each.path[:end] for each in differences for end in range(1, len(each.path))})
            for differences in self._differences
        ]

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
        declared = self._declarations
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

    def _run(
        self,
        obj: Json,
        going_up: bool,
        writes_notes: bool,
        incoming: Notes,
        saved: Json | None,
        partial: bool,
        known: Container[tuple[str, str]] = (),
    ) -> tuple[Json, State]:
        state = State(
            *self._directions[going_up],
            going_up,
            reversible=self.installable,
            writes_notes=writes_notes,
            incoming=incoming,
            upstream=saved,
            partial=partial,
            namespace=read(obj, ("metadata", "namespace")),
            rename=self._steps.rename,
            known=known,
        )
        has_status = not self.installable and "status" in obj
        body = {name: obj[name] for name in obj if name != "status"} if has_status else obj
        result = self._all_steps.run(body, (), state)
        if has_status and obj["status"]:
            message = "the status is left out; the controllers write it"
            state.remark(("status",), Impact.WARNING, message)
        for path, value in () if writes_notes else find(obj, *self._changed_blocks[going_up]):
            if holds_variable(value):
                form = f"what it stands for must have the form of {state.target}"
                place: Any = path if going_up else self._steps.rename(path, going_up=False)
                state.remark(place, Impact.BY_HAND, f"its value is not known; {form}")
        return result, state

    def _notes_for(self, obj: Json, state: State, others: Json) -> tuple[Notes, int]:
        written = state.written() if state.writes_notes else {}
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
