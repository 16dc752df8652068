"""When a machine is placed, placed again, or held as it is."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from keelhook.objects.fields import ANNOTATIONS, Field, map_at, text_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.webhooks.model.checks import NO_NAMESPACE, namespace_is_known
from keelhook.webhooks.model.cluster import FactsMissing, ObjectKey, ReadFailed, prefetch
from keelhook.webhooks.model.kinds import (
    BARE_METAL_HOST,
    METAL3_DATA_CLAIM,
    METAL3_MACHINE_TEMPLATE,
)
from keelhook.webhooks.model.rule import Context, Event, Notice, Refusal
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.placement.carried import CARRIED_ANNOTATION, carried_mapping, carried_text
from keelhook.webhooks.placement.decision import Decision, Why, decide, obstacle_in_words
from keelhook.webhooks.placement.entries import Mapping, MappingEntry
from keelhook.webhooks.placement.machine import REFERENCE, Machine, domain_of
from keelhook.webhooks.placement.mapping import NO_MAPPING, mapping_of
from keelhook.webhooks.placement.record import (
    RECORD_ANNOTATION,
    VERSION,
    PlacementRecord,
    in_words,
    record_of,
)
from keelhook.webhooks.rules.moves import is_moved_or_restored

_FROZEN = "PlacementFrozen"
_REFUSED = "PlacementRefused"

Reports = Iterator[Notice | Event]

_TROUBLES = (Why.TEMPLATE_GONE, Why.HOST_NOT_FOUND, Why.MAPPING_UNUSABLE)
_NO_MACHINE = Machine()
_FROM_RECORD = ANNOTATIONS / RECORD_ANNOTATION
_PROVIDER_ID = Field.at("spec.providerID")
_RESOURCE_VERSION = Field.at("metadata.resourceVersion")


def place(obj: Json, context: Context) -> list[Notice | Event]:
    """Gives a Metal3Machine the data template of its host's failure domain.

    The choice is a guess until the machine has a host, and is frozen once its data is claimed.
    Where a faulty mapping leaves the choice open, the write that brings the host is refused.
    """
    if not _is_well_formed(obj):
        return []
    write, old = _MachineWrite(obj, context), context.request.old
    if old is None:
        return [*write.create()]
    reports = [*write.update(old)]
    # A stale update gets a 409, so it draws no report. It is still edited, in case it is stored.
    return [] if reports and _is_stale(obj, old) else reports


class _MachineWrite:
    """One write of a machine. `obj` is edited in place."""

    def __init__(self, obj: Json, context: Context) -> None:
        self.obj = obj
        self.context = context
        self.home = context.request.namespace
        self.machine = Machine.of(obj)
        old = context.request.old
        self.before = _NO_MACHINE if old is None else Machine.of(old)
        self.gets_host = self.machine.host not in ("", self.before.host)
        self.template_is_gone = False

    def create(self) -> Reports:
        machine, inherited = self.machine, record_of(self.obj)
        if machine.paused or machine.settled or self._is_arriving(inherited):
            return
        # A copy brings its original's record, of which only the default still holds.
        self._annotate(RECORD_ANNOTATION, None)
        self._annotate(CARRIED_ANNOTATION, None)
        template = machine.template
        if not template:
            return
        if machine.host:
            self._read_ahead(template)
        mapping = self._mapping(template, inherited)
        if mapping is NO_MAPPING or (machine.host and self._is_claimed()):
            return
        default = machine.data_template
        if inherited and (inherited.template, inherited.data_template) == (template, default):
            default = inherited.default
        yield from self._apply(self._decide(template, mapping, default), mapping, None)

    def update(self, old: Json) -> Reports:
        # These annotations are ours: a client can neither drop them nor bring its own.
        stored = map_at(ANNOTATIONS, old)
        for key in (RECORD_ANNOTATION, CARRIED_ANNOTATION):
            self._annotate(key, text if isinstance(text := stored.get(key), str) else None)
        machine, before, record = self.machine, self.before, record_of(old)
        if _PROVIDER_ID.read(self.obj) and not _PROVIDER_ID.read(old):
            self._annotate(CARRIED_ANNOTATION, None)
        if record and record.is_of_a_later_release:
            return
        if record is None or record.reason is Why.LEFT_ALONE:
            if not before.settled:
                yield from self._adopt()
        elif before.settled or (before.host and record.uid not in ("", before.uid)):
            yield from self._hold(record, old)
        elif (
            self.gets_host
            or machine.host != record.host
            or REFERENCE.read(self.obj) != REFERENCE.read(old)
        ):
            yield from self._revise(record, old)
        else:
            # Host and reference are unchanged, so a failed read is no reason to refuse this write.
            with suppress(ReadFailed, FactsMissing):
                yield from self._catch_up(record, old)

    def _is_arriving(self, inherited: PlacementRecord | None) -> bool:
        """Whether this very machine had this host before a move or a restore."""
        here = (self.machine.name, self.machine.host)
        if inherited is None:
            return all(here) and is_moved_or_restored(self.context.request)
        return all(here) and (inherited.machine, inherited.host) == here

    def _adopt(self) -> Reports:
        """The machine was created paused, or is older than its template's mapping or Keelhook."""
        machine, before = self.machine, self.before
        template = machine.template or before.template
        # The guess that the pause put off. With it, the machine starts to carry the mapping.
        resumes = before.paused and not machine.paused and not machine.host
        if not template or not (self.gets_host or resumes):
            return
        if (mapping := self._mapping(template, None)) is NO_MAPPING:
            return
        self._read_ahead(template)
        if not self._is_claimed():
            record = self._decide(template, mapping, machine.data_template)
            yield from self._apply(record, mapping, None)

    def _catch_up(self, record: PlacementRecord, old: Json) -> Reports:
        """The write leaves the host and the reference alone, but other things may have changed."""
        machine, before = self.machine, self.before
        if machine.host:
            # Nearly always the claim exists by now, and nothing else need be read.
            if self._is_claimed():
                self._stop_carrying(old)
            else:
                yield from self._revise(record, old)
        elif (machine.template, machine.cluster) != (before.template, before.cluster):
            yield from self._revise(record, old)
        elif CARRIED_ANNOTATION not in map_at(ANNOTATIONS, old) and not self._is_claimed():
            # An earlier release made the guess, or the template came after the machine.
            self._carry(record.template, self._mapping(record.template, None))

    def _revise(self, record: PlacementRecord, old: Json) -> Reports:
        machine = self.machine
        template = machine.template or record.template
        self._read_ahead(template)
        if self._is_claimed():
            yield from self._hold(record, old)
            self._stop_carrying(old)
            return
        mapping = self._mapping(template, record)
        revised = self._decide(template, mapping, record.default)
        own = machine.data_template
        if not revised.reason.is_mapped and own != record.data_template:
            # Where no entry applies, the client is free to change its default. But an entry's
            # template may be an earlier guess of ours, come back with a stale export.
            entries = (mapping or NO_MAPPING).entries
            if all(entry.name_in(machine.cluster) != own for entry in entries):
                revised = replace(revised, data_template=own, default=own)
        same_host = record.reason is Why.HOST and record.host == machine.host
        if same_host and revised.reason in _TROUBLES:
            # What was known about this host is better than the default.
            yield from self._hold(record, old)
            return
        yield from self._apply(revised, mapping, record)
        overruled = own not in (record.data_template, record.default, revised.data_template)
        if overruled and not machine.refers_outside(self.home):
            yield Notice(f"the edit of spec.dataTemplate is overruled; {in_words(revised)}")

    def _hold(self, record: PlacementRecord, old: Json) -> Reports:
        """Undo a change to the reference that we chose."""
        before, stored = self.before, REFERENCE.read(old)
        if REFERENCE.read(self.obj) == stored or before.data_template != record.data_template:
            return
        if before.refers_outside(self.home) or self.machine.refers_outside(self.home):
            return
        self._refer(stored)
        if self.machine.data_template != before.data_template:
            message = (
                f"spec.dataTemplate stays {quote(before.data_template or None)}: "
                "the machine's placement is final; replace the machine to change it"
            )
            yield Notice(message)
            yield Event(_FROZEN, message)

    def _decide(self, template: str, mapping: Mapping | None, default: str) -> PlacementRecord:
        machine = self.machine
        host = self._read(BARE_METAL_HOST, machine.host) if machine.host else None
        decision = decide(
            machine, home=self.home, mapping=mapping, default=default, host_domain=domain_of(host)
        )
        if self.gets_host and decision.why is Why.MAPPING_UNUSABLE:
            raise self._refusal(template, decision)
        return PlacementRecord(
            VERSION,
            decision.why,
            domain=decision.domain,
            data_template=decision.data_template,
            default=default,
            host=machine.host,
            template=template,
            machine=machine.name if machine.host else "",
            uid=self.before.uid if machine.host else "",
            lacks_cluster_label=decision.lacks_cluster_label,
        )

    def _refusal(self, template: str, decision: Decision) -> Refusal:
        """A wrong network is permanent, whereas the controller retries a refused write."""
        why = obstacle_in_words(decision, template, template_is_gone=self.template_is_gone)
        message = f"host {quote(self.machine.host)} could boot on the wrong network: {why}"
        return Refusal(message, event_reason=_REFUSED)

    def _apply(
        self, record: PlacementRecord, mapping: Mapping | None, previous: PlacementRecord | None
    ) -> Reports:
        if self.machine.refers_outside(self.home):
            # Replacing it would hide it from the rule that is there to refuse it.
            yield Notice("the machine is not placed, as its dataTemplate is in another namespace")
            return
        if record.reason.is_mapped or record.data_template != self.machine.data_template:
            name = record.data_template
            self._refer({"name": name, "namespace": self.home} if name else None)
        self._annotate(RECORD_ANNOTATION, record.text())
        self._carry(record.template, mapping)
        if previous is None or replace(previous, uid=record.uid) != record:
            message, troubled = in_words(record), record.reason in _TROUBLES
            if self.template_is_gone and record.reason is not Why.TEMPLATE_GONE:
                message += f" (by the mapping last seen, as {quote(record.template)} is gone)"
            yield Event(record.reason.value, message, warning=troubled)
            if troubled:
                yield Notice(message)

    def _carry(self, template: str, mapping: Mapping | None) -> None:
        # While the template's own mapping cannot be read, the one last seen is kept.
        if mapping and mapping.at != _FROM_RECORD and not mapping.problem:
            self._annotate(CARRIED_ANNOTATION, carried_text(template, mapping, self.home))

    def _stop_carrying(self, old: Json) -> None:
        # A write that changes nothing else must not become a change for this.
        if self.machine.host and CARRIED_ANNOTATION in map_at(ANNOTATIONS, old) and self.obj != old:
            self._annotate(CARRIED_ANNOTATION, None)

    def _mapping(self, template: str, record: PlacementRecord | None) -> Mapping | None:
        """The template's mapping or, if the template is gone, what the machine knows of it."""
        if (found := self._read(METAL3_MACHINE_TEMPLATE, template)) is not None:
            return mapping_of(found)
        self.template_is_gone = True
        request = self.context.request
        carried = carried_mapping(request.old or request.object, template)
        if carried is None and record and record.reason.is_mapped and record.template == template:
            return self._confirmed_guess(record)
        return carried

    def _confirmed_guess(self, record: PlacementRecord) -> Mapping | None:
        """The one entry that a record holds, if the host turns out to be in its domain."""
        host = self.machine.host
        if not host or domain_of(self._read(BARE_METAL_HOST, host)) != record.domain:
            return None
        return Mapping(_FROM_RECORD, [MappingEntry(record.domain, record.data_template)])

    def _read_ahead(self, template: str) -> None:
        """Names what a decision reads, so that the reads can go side by side."""
        machine, home = self.machine, self.home
        keys = [
            ObjectKey(METAL3_DATA_CLAIM, machine.name, home),
            ObjectKey(METAL3_MACHINE_TEMPLATE, template, home),
        ]
        if machine.host:
            keys.append(ObjectKey(BARE_METAL_HOST, machine.host, home))
        prefetch(self.context.cluster, keys, fresh=True)

    def _is_claimed(self) -> bool:
        name, cluster = self.machine.name, self.context.cluster
        return cluster.get(METAL3_DATA_CLAIM, name, self.home, fresh=True) is not None

    def _read(self, kind: Kind, name: str) -> Json | None:
        """Always afresh: a watch may lag, and a wrong network is permanent."""
        if not namespace_is_known(self.context):
            raise FactsMissing(NO_NAMESPACE)
        found = self.context.cluster.get(kind, name, self.home, fresh=True)
        if found is None and not self.context.cluster.complete:
            raise FactsMissing(f"{kind.name} {quote(name)} was not given")
        return found

    def _refer(self, reference: Json | None) -> None:
        if reference is None:
            self.obj.get("spec", {}).pop("dataTemplate", None)
        else:
            self.obj.setdefault("spec", {})["dataTemplate"] = reference

    def _annotate(self, key: str, text: str | None) -> None:
        annotations = map_at(ANNOTATIONS, self.obj)
        if text is None:
            annotations.pop(key, None)
        elif annotations.get(key) != text:
            self.obj["metadata"]["annotations"] = {**annotations, key: text}


def _is_stale(obj: Json, old: Json) -> bool:
    """Whether the API server will refuse this update as a conflict, once admission is over."""
    # It compares the two as numbers.
    sent, stored = (text_at(_RESOURCE_VERSION, each).lstrip("0") for each in (obj, old))
    return bool(sent and stored) and sent != stored


def _is_well_formed(obj: Json) -> bool:
    """Mending a wrong type by accident would hide it from the schema."""
    if not isinstance(obj.get("metadata"), dict) or not isinstance(obj.get("spec", {}), dict):
        return False
    reference = REFERENCE.read(obj)
    if not all(isinstance(part, dict | None) for part in (reference, ANNOTATIONS.read(obj))):
        return False
    return all(isinstance(value, str | None) for value in (reference or {}).values())
