"""Describe rules, for the terminal and for the reference page, from the same source."""

import inspect
import textwrap
from dataclasses import dataclass
from importlib.resources import files
from itertools import takewhile
from typing import Any

from keelhook.app.errors import UserError
from keelhook.app.files.reader import Document, read_documents
from keelhook.webhooks import catalog
from keelhook.webhooks.cluster import ObjectSet
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.fields import Json
from keelhook.webhooks.rule import Rule
from keelhook.webhooks.settings import Settings
from keelhook.webhooks.verdict import Verdict
from keelhook.webhooks.wording import nearest, quote

_PARTS = {
    "configuration": "With this configuration",
    "cluster": "With these objects in the cluster",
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
    """A rule's file in webhooks/rules/examples."""

    document: Document

    @classmethod
    def of(cls, rule: Rule[Any]) -> "Example":
        file = files("keelhook.webhooks.rules") / "examples" / f"{rule.id}.yaml"
        return cls(read_documents(file.read_bytes())[0])

    @property
    def parts(self) -> Json:
        return dict(self.document.value)

    def text(self, part: str) -> str:
        """The indented lines under one of the top-level keys."""
        below = self.document.source.text.splitlines(True)[self.document.locate([part])[0] :]
        return textwrap.dedent("".join(takewhile(lambda line: line[0].isspace(), below)))

    def judge(self, which: str) -> Verdict:
        """The verdict on the `failing` or the `passing` object."""
        engine = Engine(Settings.model_validate(self.parts.get("configuration", {})))
        cluster = ObjectSet(self.parts.get("cluster", []), complete=True)
        request = engine.manifest_request(self.parts[which])
        if "old" in self.parts:
            request.old = self.parts["old"]
        verdict = engine.validate(request, cluster)
        verdict.findings += engine.foreign_fields(request, cluster)
        return verdict


def find_rule(rule_id: str) -> Rule[Any]:
    by_id = {rule.id: rule for rule in catalog.RULES}
    if rule_id not in by_id:
        meant = nearest(rule_id, by_id)
        hint = f"did you mean {quote(meant)}?" if meant else "`keelhook explain` lists them"
        raise UserError(f"{quote(rule_id)} is no rule; {hint}")
    return by_id[rule_id]


def overview(*, links: bool = False) -> str:
    rows = [
        f"| {f'[{rule.id}](#{rule.id})' if links else rule.id} | {rule.mode} | {_summary(rule)} |"
        for rule in catalog.RULES
    ]
    return "\n".join(["| Rule | Default | Checks |", "|---|---|---|", *rows])


def entry(rule: Rule[Any]) -> str:
    """One rule's reference entry, in Markdown."""
    example = Example.of(rule)
    blocks = [
        f"## {rule.id}",
        _why(rule),
        f"- Default mode: `{rule.mode}`\n"
        f"- Operations: {', '.join(rule.operations)}\n"
        f"- Kinds: {_kinds(rule)}",
    ]
    for part, heading in _PARTS.items():
        if part not in example.parts:
            continue
        text = example.text(part)
        if part == "failing":
            findings = [found for found in example.judge(part).findings if found.rule == rule.id]
            text += "".join(f"# {found.field}: {found.message}\n" for found in findings)
        blocks.append(f"{heading}:\n\n```yaml\n{text}```")
    return "\n\n".join(blocks)


def reference_page() -> str:
    return "\n".join([_PAGE_HEAD, "\n\n".join([overview(links=True), *map(entry, catalog.RULES)])])


def _why(rule: Rule[Any]) -> str:
    return inspect.getdoc(rule.check) or ""


def _summary(rule: Rule[Any]) -> str:
    return _why(rule).partition("\n\n")[0].replace("\n", " ")


def _kinds(rule: Rule[Any]) -> str:
    names = [*dict.fromkeys(target.kind.name for target in rule.targets)]
    if rule.adopts is not None:
        names.append("other providers' kinds, by name")
    return ", ".join(names) or "those that the other rules judge"
