"""Sorts what a run of `convert` has met into a plan: what is done, and what is left."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from keelhook.conversion import Registry, Table
from keelhook.conversion.provider_versions import KindFamily, ProviderTable, Standing
from keelhook.objects.documents.sources import STDIN, Input, chart_of
from keelhook.objects.paths import key_of, walk
from keelhook.tools.remaining import mentions
from keelhook.tools.remaining.deprecated import by_hand, how_old
from keelhook.tools.remaining.mentions import Mention
from keelhook.tools.remaining.other_files import OtherFile, Unseen, content_of, is_hidden_manifest
from keelhook.tools.report.model import MigrationPlan, PlanEntry, PlanState

_UNSEEN = {
    Unseen.EXCLUDED: ("excluded", "run again without --exclude, unless they hold no manifest"),
    Unseen.LINKED: ("linked folders", "add them to the command"),
    Unseen.ENCRYPTED: ("encrypted", "decrypt them, convert them, and encrypt them again"),
    Unseen.ARCHIVE: ("archives", "convert their sources, and pack them again"),
    Unseen.UNREADABLE: ("unreadable", "mend them, or leave them out with --exclude"),
}
_MEND = "mend what the run reports, and run it again"
_OLD = {Standing.OUTDATED, Standing.UNSERVED}


class _Heading(NamedTuple):
    """What the kinds and files of one entry have in common."""

    state: PlanState
    subject: str
    next_step: str
    needs: str = ""


class Tally(NamedTuple):
    """The versions that one file names."""

    before: Counter[Mention]
    after: Counter[Mention]
    #: Those that a table has taken away.
    converted: dict[Mention, Table]


class Ledger:
    def __init__(self, providers: ProviderTable, known: Registry, chosen: Registry) -> None:
        """`known` holds every kind that could be converted, and `chosen` those of this run."""
        self._providers, self._known, self._chosen = providers, known, chosen
        self._kinds: dict[_Heading, set[str]] = defaultdict(set)
        self._files: dict[_Heading, set[str]] = defaultdict(set)

    def tally(self, old: list[Any], new: list[Any]) -> Tally:
        """Takes a file's documents before and after conversion."""
        before, after = self._mentions(old), self._mentions(new)
        tables = {mention: self._table_for(mention) for mention in before - after}
        return Tally(before, after, {it: table for it, table in tables.items() if table})

    def add_yaml(self, name: str, tally: Tally, *, held: bool) -> None:
        """A held file stays as it was."""
        for mention, table in tally.converted.items():
            self._add(self._held(mention) if held else self._converted(table), name, mention)
        for mention in tally.before.keys() - tally.converted.keys() if held else tally.after:
            if heading := self._left(mention, Path(name), held=held):
                self._add(heading, name, mention)

    def add_held(self, name: str) -> None:
        """For a file that need name no version, such as a patch. Call it last."""
        left = (it for it in self._files if it.state is not PlanState.CONVERTED)
        if not any(name in self._files[heading] for heading in left):
            self._add(_Heading(PlanState.NOT_CONVERTED, "reported above", _MEND), name)

    def add_other(self, file: OtherFile) -> None:
        name = file.path.as_posix()
        if isinstance(file.content, Unseen):
            self._add(_Heading(PlanState.NOT_LOOKED_AT, *_UNSEEN[file.content]), name)
            return
        for mention in self._mentions(file.content):
            if heading := self._left(mention, file.path):
                self._add(heading, name, mention)

    def add_unreadable(self, given: Input) -> None:
        """It may be a template that is named like a manifest."""
        self.add_other(OtherFile(Path(given.name), Unseen.UNREADABLE))
        if given.path != STDIN:
            self.add_other(OtherFile(given.path, content_of(given.path)))

    def add_encrypted(self, name: str, values: list[Any]) -> None:
        """Takes the documents that SOPS has encrypted. It leaves their keys in the clear."""
        is_opaque = any(value.keys() == {"data", "sops"} for value in values)
        versions = (key_of(value, "apiVersion") for _, value in walk(values))
        hides_a_version = is_opaque or any(version.startswith("ENC[") for version in versions)
        if hides_a_version or any(self._left(it, Path(name)) for it in self._mentions(values)):
            self.add_other(OtherFile(Path(name), Unseen.ENCRYPTED))

    def refusals(self, tally: Tally) -> Iterator[str]:
        """Why the user's own CRDs would not take these documents once they are converted."""
        for mention, table in tally.converted.items():
            family = self._family(mention)
            if family and family.is_observed and table.new_version not in family.served:
                yield (
                    f"the CRD of {table.kind} does not serve {table.new_version}; "
                    f"{self._converted(table).next_step}"
                )

    def plan(self, *, is_written: bool) -> MigrationPlan:
        order = [*PlanState]
        return MigrationPlan(
            [
                PlanEntry(*heading, sorted(self._kinds[heading]), sorted(self._files[heading]))
                for heading in sorted(self._files, key=lambda it: (order.index(it.state), it))
            ],
            is_written,
        )

    def _add(self, heading: _Heading, file: str, mention: Mention | None = None) -> None:
        self._files[heading].add(file)
        if mention and mention.kind:
            self._kinds[heading].add(mention.kind)

    def _mentions(self, value: Any) -> Counter[Mention]:
        return Counter(it for it in mentions.in_value(value) if self._providers.covers(it.group))

    def _family(self, mention: Mention) -> KindFamily | None:
        return self._providers.find(mention.group, mention.kind) if mention.kind else None

    def _table_for(self, mention: Mention) -> Table | None:
        table = self._known.find(mention.api_version, mention.kind)
        return table if table and table.old_version == mention.version else None

    def _converted(self, table: Table) -> _Heading:
        family = self._providers.as_released(table.group, table.kind)
        needs = family.first_release if family and family.newest == table.new_version else ""
        release = f"{needs} or later" if needs else f"a provider that serves {table.new_version}"
        subject = f"{family.provider if family else table.api_name} to {table.new_version}"
        step = f"have {release} in the cluster before you apply them"
        return _Heading(PlanState.CONVERTED, subject, step, needs)

    def _held(self, mention: Mention) -> _Heading:
        return _Heading(PlanState.NOT_CONVERTED, _subject(mention, self._family(mention)), _MEND)

    def _left(self, mention: Mention, path: Path, *, held: bool = False) -> _Heading | None:
        """None for a kind that is at its newest version."""
        family, version = self._family(mention), mention.version
        subject = _subject(mention, family)
        if family is None:
            return self._without_family(mention, path)
        standing = family.standing(version)
        if standing is Standing.AHEAD and family.is_observed:
            step = f"upgrade the provider, whose CRDs end at {family.newest}"
            return _Heading(PlanState.NOT_SERVED, subject, step)
        if standing not in _OLD:
            return None
        table = self._table_for(mention)
        move = f"move them {by_hand(family)}"
        if mention.is_in_text:
            step = _how_to_edit(path, table.new_version) if table else move
            return _Heading(PlanState.NOT_YAML, subject, step, family.first_release)
        if table and self._chosen.find(mention.api_version, mention.kind):
            step = f"`keelhook convert` does not edit these places, so {move}"
            return self._held(mention) if held else _Heading(PlanState.NOT_CONVERTED, subject, step)
        if table:
            return _Heading(PlanState.NOT_CONVERTED, subject, "run again without --only")
        if standing is Standing.OUTDATED:
            return _Heading(PlanState.NEWER_VERSION, subject, move, family.first_release)
        step = f"{version} {how_old(family, version)}, so {move}"
        return _Heading(PlanState.NOT_SERVED, subject, step, family.first_release)

    def _without_family(self, mention: Mention, path: Path) -> _Heading | None:
        if mention.kind:
            step = "give the provider's CRDs with --crds, to learn whether it has a newer version"
            return _Heading(PlanState.UNKNOWN, mention.api_version, step)
        standings = self._providers.standings(mention.group, mention.version)
        if not standings & _OLD:
            return None
        if standings <= _OLD and mention.is_in_text:
            step = "no kind of this group ends at this version, so edit them by hand"
            return _Heading(PlanState.NOT_YAML, mention.api_version, step)
        step = "no kind is named beside it, so look whether the one that is meant has moved on"
        return _Heading(PlanState.UNKNOWN, mention.api_version, step)


def _subject(mention: Mention, family: KindFamily | None) -> str:
    return (
        f"{family.provider} {mention.version}"
        if family and family.provider
        else mention.api_version
    )


def _how_to_edit(path: Path, version: str) -> str:
    convert = f"keelhook convert --to {version}"
    if chart := chart_of(path):
        # With a leading ./, a folder cannot be taken for an option or a repository's chart.
        folder = str(chart) if chart.is_absolute() or not chart.parts else f"./{chart.as_posix()}"
        pipeline = f"helm template {shlex.quote(folder)} | {convert} --diff -"
        return f"make the edits that `{pipeline}` shows, and prove them with `keelhook compare`"
    if is_hidden_manifest(path):
        return "hidden files are passed over, so add them to the command or edit them by hand"
    return (
        f"make the edits that `{convert} --diff -` shows for the rendered manifests, "
        "and prove them with `keelhook compare`"
    )
