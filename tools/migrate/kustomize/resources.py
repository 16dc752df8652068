"""The objects of one build, and how Kustomize selects among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from keelhook.objects.documents.document import Document
from keelhook.objects.paths import Json, read
from keelhook.objects.selectors import SelectorTerm
from keelhook.objects.variables import holds_variable
from keelhook.tools.migrate.kustomize.patterns import matches_whole

_PLAIN_NAME = re.compile(r"[\w.-]+")
_REQUIREMENT = re.compile(
    r"(?:^|(?<=,))\s*+(!?)\s*+([^\s!=,()]++)\s*+"
    r"(?:(!=|==?)\s*+([^\s,]*+)|(in|notin)\s*+\(([^()]*+)\))?\s*+(?:,|$)"
)


class Identity(NamedTuple):
    name: str
    namespace: str

    @classmethod
    def of(cls, obj: Any) -> "Identity":
        name, namespace = (read(obj, ("metadata", key)) for key in ("name", "namespace"))
        return cls(str(name or ""), str(namespace or "default"))


@dataclass(frozen=True, slots=True)
class Resource:
    """An object as far as the build has taken it, in the version in which it was written."""

    value: Json
    #: Where it was written or generated.
    origin: Document
    #: Every name that it has had, the first one first.
    identities: tuple[Identity, ...]
    as_written: Json

    @classmethod
    def of(cls, obj: Json, origin: Document) -> "Resource":
        return cls(obj, origin, (Identity.of(obj),), obj)

    @property
    def is_patched(self) -> bool:
        return self.value.get("spec") is not self.as_written.get("spec")

    def becomes(self, value: Json) -> "Resource":
        identity = Identity.of(value)
        later = () if identity == self.identities[-1] else (identity,)
        return replace(self, value=value, identities=self.identities + later)


class Selector(NamedTuple):
    """A `target`, or a replacement's `source`, `select` or `reject`. "" selects anything."""

    group: str = ""
    version: str = ""
    kind: str = ""
    name: str = ""
    namespace: str = ""
    labels: str = ""
    annotations: str = ""
    #: Replacements, and patches with no target, also know the names between the first and last.
    knows_every_name: bool = False
    #: The fields are text, not regular expressions.
    is_literal: bool = False

    @classmethod
    def of(cls, fields: Any) -> "Selector":
        keys = (*cls._fields[:5], "labelSelector", "annotationSelector")
        texts: list[Any] = [str(read(fields, (key,)) or "") for key in keys]
        return cls(*texts)

    @classmethod
    def for_own_target(cls, patch: Any) -> "Selector":
        group, _, version = str(read(patch, ("apiVersion",))).rpartition("/")
        name, namespace = Identity.of(patch)
        kind = str(read(patch, ("kind",)))
        return cls(group, version, kind, name, namespace, knows_every_name=True, is_literal=True)

    @property
    def names_one_object(self) -> bool:
        return bool(self.name) and (self.is_literal or bool(_PLAIN_NAME.fullmatch(self.name)))

    def without_variables(self) -> "Selector":
        """It selects all that this one may, once ${VARIABLES} and {{parameters}} are filled."""
        fields: list[Any] = ["" if holds_variable(it) or "{{" in str(it) else it for it in self]
        return Selector(*fields)

    def matches(self, pattern: str, text: str) -> bool:
        if not pattern or self.is_literal:
            return pattern in ("", text)
        return matches_whole(pattern, text)

    def selects_type(self, api_version: str, kind: str) -> bool:
        group, _, version = api_version.rpartition("/")
        pairs = ((self.kind, kind), (self.group, group), (self.version, version))
        return all(self.matches(pattern, text) for pattern, text in pairs)

    def selects(self, resource: Resource) -> bool:
        obj, known = resource.value, resource.identities
        if not self.selects_type(str(obj.get("apiVersion")), str(obj.get("kind"))):
            return False
        if not self.knows_every_name:
            ends = (known[0], known[-1])
            known = tuple(Identity(one.name, other.namespace) for one in ends for other in ends)
        return (
            any(
                self.matches(self.name, name) and self.matches(self.namespace, namespace)
                for name, namespace in known
            )
            and _satisfies(read(obj, ("metadata", "labels")), self.labels)
            and _satisfies(read(obj, ("metadata", "annotations")), self.annotations)
        )


def _satisfies(labels: Any, selector: str) -> bool:
    given = labels.items() if isinstance(labels, dict) else ()
    as_text = {key: str(value) for key, value in given if value is not None}
    return all(term.holds(as_text) for term in _terms(selector))


def _terms(selector: str) -> Iterator[SelectorTerm]:
    for negated, key, comparison, value, membership, values in _REQUIREMENT.findall(selector):
        excludes = negated or comparison == "!=" or membership == "notin"
        if comparison or membership:
            choices = [value] if comparison else [each.strip() for each in values.split(",")]
            yield SelectorTerm(key, "NotIn" if excludes else "In", choices)
        else:
            yield SelectorTerm(key, "DoesNotExist" if excludes else "Exists")


class Resources:
    """Indexed by name, since a tree often has one patch for each of many objects."""

    def __init__(self, unseen: str = "", folder: Path = Path()) -> None:
        #: That of the kustomization, if there is one.
        self.folder = folder
        #: Why the build may hold further objects, or "" if it cannot.
        self.unseen = unseen
        #: Why what selects nothing here may still apply to something, or "" if it cannot.
        self.unmatched = ""
        self.is_too_large = False
        self._resources: dict[int, Resource] = {}
        self._count = 0
        #: A dot in a pattern matches any character, so there is an index for each set of
        #: positions at which a pattern has had dots. It has dots there in every name.
        self._indexes: dict[tuple[int, ...], dict[str, dict[int, None]]] = {}

    def __iter__(self) -> Iterator[Resource]:
        return iter(self._resources.values())

    def __len__(self) -> int:
        return len(self._resources)

    def __getitem__(self, key: int) -> Resource:
        return self._resources[key]

    def extend(self, resources: Iterable[Resource]) -> None:
        for resource in () if self.is_too_large else resources:
            self._count += 1
            self._put(self._count, resource)

    def give_up(self) -> None:
        """Empties it for good, so that nothing more is spent on it."""
        self.is_too_large, self._resources = True, {}

    def select(self, selector: Selector) -> list[int]:
        """The keys of the selected objects."""
        keys = self._named(selector) if selector.names_one_object else self._resources
        return [key for key in keys if key in self._resources and selector.selects(self[key])]

    def update(self, key: int, value: Json | None) -> None:
        """None deletes the object."""
        if value is None:
            del self._resources[key]
        else:
            self._put(key, self[key].becomes(value))

    def _named(self, selector: Selector) -> Iterable[int]:
        pattern = "" if selector.is_literal else selector.name
        dots = tuple(position for position, letter in enumerate(pattern) if letter == ".")
        if dots not in self._indexes:
            self._indexes[dots] = defaultdict(dict)
            for key in self._resources:
                self._index(key, dots)
        return self._indexes[dots][selector.name]

    def _put(self, key: int, resource: Resource) -> None:
        self._resources[key] = resource
        for dots in self._indexes:
            self._index(key, dots)

    def _index(self, key: int, dots: tuple[int, ...]) -> None:
        for name, _ in self[key].identities:
            masked = "".join("." if at in dots else letter for at, letter in enumerate(name))
            self._indexes[dots][masked][key] = None
