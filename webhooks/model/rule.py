"""What rules and mutators are made of."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, TypeVar

from msgspec import Struct

from keelhook.objects.fields import ROOT, Field
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import Cluster, FactsMissing, ObjectKey, Reads, User, may_read
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.settings import Settings
from keelhook.webhooks.model.views import View

V = TypeVar("V", bound=View)

CREATE = "CREATE"
UPDATE = "UPDATE"


@dataclass(slots=True)
class Request:
    """One object to judge, from the API server or from a file."""

    group: str
    version: str
    kind: str
    object: Json
    #: Set on UPDATE alone.
    old: Json | None = None
    #: "" when the kind is cluster-scoped or the file does not say.
    namespace: str = ""
    #: The version that the client wrote; the API server may have converted it since.
    written_version: str = ""
    subresource: str = ""
    dry_run: bool = False
    user: str = ""
    groups: list[str] = field(default_factory=list)
    #: A raw manifest: nothing was pruned or defaulted, and a ${VARIABLE} is still to be filled.
    from_file: bool = False
    #: A patch or fragment, whose missing fields are no fault.
    partial: bool = False
    #: Already in the cluster, so checks that are only for a new object do not apply.
    stored: bool = False
    user_uid: str = ""
    user_extra: Mapping[str, Sequence[str]] | None = None

    @property
    def operation(self) -> str:
        return CREATE if self.old is None else UPDATE

    @property
    def keeps_spec(self) -> bool:
        """Whether this is an update that leaves the spec as it is stored."""
        return self.old is not None and self.old.get("spec") == self.object.get("spec")


@dataclass(slots=True)
class Context:
    """What a rule may know besides its view. A converted kind is in its new version."""

    request: Request
    cluster: Cluster
    settings: Settings
    #: The target of the rule that is running.
    at: Field = ROOT
    #: Each rule's mode for this request, by id. A mutator that enforces a rule follows it.
    modes: Mapping[str, Mode] = field(default_factory=dict)

    @property
    def part(self) -> Any:
        """What the view was made of, as it was written."""
        return self.at.read(self.request.object)

    def writer_may_read(self, kind: Kind, name: str, namespace: str | None = None) -> bool:
        """Whether whoever sent this write may get that object, by a SubjectAccessReview.

        The rule must declare `reviews_access`. Files and stored objects have no writer, so for
        them this raises FactsMissing.
        """
        request = self.request
        if not request.user:
            raise FactsMissing("it is not known who writes this object")
        extra = tuple((key, tuple(values)) for key, values in (request.user_extra or {}).items())
        writer = User(request.user, tuple(request.groups), request.user_uid, extra)
        return may_read(self.cluster, writer, ObjectKey(kind, name, namespace))


@dataclass(frozen=True, slots=True)
class Target:
    """Where a rule looks, so that one rule serves an object and its template."""

    kind: Kind
    #: The view is made of the mapping here; an absent one reads as empty.
    at: Field = ROOT
    #: Narrows the target to some of the kind's versions, where they differ in shape.
    versions: tuple[str, ...] = ()
    #: False judges the kind wherever Keelhook sees it, but puts no webhook in front of it.
    registered: bool = True
    #: Where it is not registered, the writes that meet this CEL condition are sent all the same.
    #: As in any webhook's `matchConditions`, an expression that fails refuses the write.
    sent_if: str = ""


@dataclass(frozen=True)
class Rule(Generic[V]):
    """A pure check. Its function's docstring becomes the reference entry.

    To ratchet, the engine runs a check that found faults once more on the old object, as if
    that were being created. FactsMissing and ReadFailed from the cluster are left to the engine.
    """

    id: str
    view: type[V]
    check: Callable[[V, Context], Iterable[Fault | NotChecked]]
    targets: tuple[Target, ...]
    _: KW_ONLY
    mode: Mode = Mode.DENY
    operations: tuple[str, ...] = (CREATE, UPDATE)
    #: Skip an update that leaves the target as it was, without reading the cluster.
    only_when_changed: bool = False
    #: What it reads of the written object. Without this, every update is sent for it.
    inputs: Inputs | None = None
    #: What it reads of other objects.
    reads: tuple[Reads, ...] = ()
    #: Its finding is dropped where another rule has reported the same field.
    defers: bool = False
    #: The rule calls `Context.writer_may_read`, so the replicas may create SubjectAccessReviews.
    reviews_access: bool = False
    #: Given a group, version and kind that `targets` cannot list, where to look in it.
    adopts: Callable[[str, str, str], Iterable[Field]] | None = None

    @property
    def why(self) -> str:
        return inspect.getdoc(self.check) or ""


class ShapeRule(Struct, frozen=True):
    """A rule for every kind, whose faults come to light while an object is being read."""

    id: str
    why: str
    #: Where it can be applied.
    applies: str
    mode: Mode = Mode.DENY


AnyRule = Rule[Any] | ShapeRule


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning from a mutator to the client."""

    message: str


@dataclass(frozen=True, slots=True)
class Event:
    """A Kubernetes Event about the object. It is dropped on a dry run."""

    #: CamelCase, from a fixed set: it is also a metric label.
    reason: str
    message: str
    warning: bool = False


class Refusal(Exception):
    """From a mutator: this write cannot be made safe until someone mends its cause."""

    def __init__(self, message: str, *, event_reason: str = "") -> None:
        """With `event_reason`, the message is also an Event: a controller shows it to nobody."""
        super().__init__(message)
        self.event = Event(event_reason, message, warning=True) if event_reason else None


@dataclass(frozen=True)
class Mutator:
    """Edits a private copy of the object, which the engine turns into a patch.

    The copy is unvalidated, so any field may have any type. `context.request.object` stays as
    it arrived. ReadFailed refuses the write; FactsMissing leaves it alone, with a warning.
    """

    id: str
    mutate: Callable[[Json, Context], Iterable[Notice | Event] | None]
    kinds: tuple[Kind, ...]
    _: KW_ONLY
    operations: tuple[str, ...] = (CREATE, UPDATE)
    #: "" is the object itself, "status" its subresource.
    subresources: tuple[str, ...] = ("",)
    #: Registered with failurePolicy Ignore, and a failed read lets the write through.
    fails_open: bool = False
    #: Acts only on what a client wrote in the old version and the API server converted.
    old_clients_only: bool = False
    #: The only field that it writes. It is not registered where the CRD lacks that field.
    needs_field: Field | None = None
    #: It acts only on a write that sets or changes one of these, or that meets `sent_if`.
    #: None has every write sent. So does `old_clients_only`, for those clients.
    inputs: tuple[Field, ...] | None = None
    #: CEL that must hold in each served version, and for an object that is not yet validated.
    sent_if: str = ""
    reads: tuple[Reads, ...] = ()
