"""Describe rules, for the terminal and for the reference page, from the same source."""

import textwrap
from dataclasses import dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable
from inspect import getmodule
from itertools import takewhile
from pathlib import Path

from keelhook.conversion import built_in_registry
from keelhook.conversion.provider_versions import ProviderTable, read_families
from keelhook.objects.documents.reader import Document, read_documents
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json
from keelhook.tools.audit.diagnosis import DataTemplateHandling, diagnose
from keelhook.tools.audit.site import Site
from keelhook.tools.check.crds import Crds
from keelhook.tools.check.judge import FileJudge
from keelhook.tools.remaining.deprecated import Deprecations
from keelhook.webhooks.catalog import BUILT_IN
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.cluster import ObjectSet
from keelhook.webhooks.model.kinds import BARE_METAL_HOST, METAL3_KINDS
from keelhook.webhooks.model.rule import AnyRule, ShapeRule
from keelhook.webhooks.model.settings import Settings
from keelhook.webhooks.model.verdict import Finding, Severity, Verdict

_PARTS = {
    "configuration": "With this configuration",
    "cluster": "With these objects in the cluster",
    "stored": "With these objects stored beside it",
    "crd": "With this CRD",
    "old": "As an update of",
    "failing": "Failing",
    "passing": "Passing",
}
_PAGE_HEAD = """\
# Rules

<!-- Generated: keelhook explain --markdown > docs/rules.md -->

`keelhook explain RULE` shows one entry in a terminal. The [configuration](configuration.md) \
changes modes.
"""


@dataclass(frozen=True)
class Example:
    """A failing and a passing object for one rule, and what they need around them."""

    document: Document
    catalog: Catalog = BUILT_IN

    @classmethod
    def of(cls, rule: AnyRule, catalog: Catalog = BUILT_IN) -> "Example":
        return cls(read_documents(_example_file(rule).read_bytes())[0], catalog)

    @property
    def parts(self) -> Json:
        return dict(self.document.value)

    def text(self, part: str) -> str:
        """The indented lines under one of the top-level keys."""
        below = self.document.source.text.splitlines(True)[self.document.locate([part])[0] :]
        return textwrap.dedent("".join(takewhile(lambda line: line[0].isspace(), below)))

    def judge(self, which: str) -> Verdict:
        """The verdict on the `failing` or the `passing` object."""
        if "stored" in self.parts:
            return _diagnosis_of(self.parts[which], self.parts["stored"])
        settings = Settings.model_validate(self.parts.get("configuration", {}))
        judge = FileJudge(
            Engine(settings, catalog=self.catalog),
            ObjectSet(self.parts.get("cluster", []), complete=True),
            crds=Crds([self.parts["crd"]]) if "crd" in self.parts else None,
            deprecations=Deprecations(ProviderTable(read_families()), built_in_registry()),
        )
        [document] = read_documents(self.text(which).encode())
        return judge.judge(document, self.parts.get("old"))


def find_rule(rule_id: str, catalog: Catalog = BUILT_IN) -> AnyRule:
    if rule_id not in catalog.by_id:
        raise UserError(catalog.why_no_rule(rule_id))
    return catalog.by_id[rule_id]


def overview(catalog: Catalog = BUILT_IN, *, links: bool = False) -> str:
    rows = [
        f"| {f'[{rule.id}](#{rule.id})' if links else rule.id} | {rule.mode} | {_summary(rule)} |"
        for rule in catalog.by_id.values()
    ]
    return "\n".join(["| Rule | Default | Checks |", "|---|---|---|", *rows])


def entry(rule: AnyRule, catalog: Catalog = BUILT_IN) -> str:
    """One rule's reference entry, in Markdown."""
    blocks = [f"## {rule.id}", rule.why, f"- Default mode: `{rule.mode}`\n{_scope(rule)}"]
    if not _example_file(rule).is_file():
        return "\n\n".join(blocks)
    example = Example.of(rule, catalog)
    for part, heading in _PARTS.items():
        if part not in example.parts:
            continue
        text = example.text(part)
        if part == "failing":
            findings = [found for found in example.judge(part).findings if found.rule == rule.id]
            lines = (f"{found.field}: {found.message}".removeprefix(": ") for found in findings)
            text += "".join(f"# {line}\n" for line in lines)
        blocks.append(f"{heading}:\n\n```yaml\n{text}```")
    return "\n\n".join(blocks)


def reference_page(catalog: Catalog = BUILT_IN) -> str:
    entries = (entry(rule, catalog) for rule in catalog.by_id.values())
    return "\n".join([_PAGE_HEAD, "\n\n".join([overview(catalog, links=True), *entries])])


def _diagnosis_of(obj: Json, others: list[Json]) -> Verdict:
    """What the checks of stored objects say about one of them."""
    kinds = {kind.name: kind for kind in (*METAL3_KINDS, BARE_METAL_HOST)}
    site = Site(obj["metadata"]["namespace"])
    for each in (obj, *others):
        site.add(kinds[each["kind"]], each)
    return Verdict(
        [
            Finding(check.id, Severity(check.mode), field, message)
            for check, kind, name, field, message in diagnose(site, DataTemplateHandling())
            if (kind.name, name) == (obj["kind"], obj["metadata"]["name"])
        ]
    )


def _example_file(rule: AnyRule) -> Traversable:
    """A plug-in keeps its examples in the folder of the rule's function."""
    folder = files("keelhook.webhooks.rules")
    if not isinstance(rule, ShapeRule) and rule.id not in BUILT_IN.by_id:
        folder = Path(getattr(getmodule(rule.check), "__file__", None) or "").parent
    return folder / "examples" / f"{rule.id}.yaml"


def _summary(rule: AnyRule) -> str:
    return rule.why.partition("\n\n")[0].replace("\n", " ")


def _scope(rule: AnyRule) -> str:
    if isinstance(rule, ShapeRule):
        return f"- Applies: {rule.applies}"
    names = [*dict.fromkeys(target.kind.name for target in rule.targets)]
    if rule.adopts is not None:
        names.append("other providers' kinds, by name")
    return f"- Operations: {', '.join(rule.operations)}\n- Kinds: {', '.join(names)}"
