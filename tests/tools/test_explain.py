import pytest

from keelhook.objects.documents.reader import read_documents
from keelhook.tools.explain import Example, reference_page
from keelhook.webhooks.catalog import BUILT_IN
from keelhook.webhooks.model.verdict import Severity
from tests.support.commands import keelhook
from tests.support.shared import ROOT

every_rule = pytest.mark.parametrize("rule", BUILT_IN.by_id.values(), ids=BUILT_IN.by_id)


@every_rule
def test_the_failing_example_fails(rule):
    findings = Example.of(rule).judge("failing").findings

    # A file has no writer whose rights could be found wanting.
    mode = "warn" if getattr(rule, "reviews_access", False) else rule.mode
    assert {found.severity for found in findings if found.rule == rule.id} == {Severity(mode)}


@every_rule
def test_the_passing_example_passes(rule):
    verdict = Example.of(rule).judge("passing")

    assert verdict.applied
    assert [found for found in verdict.findings if found.refuses or found.rule == rule.id] == []


@every_rule
def test_what_is_shown_is_what_was_run(rule):
    example = Example.of(rule)

    shown = {part: read_documents(example.text(part).encode())[0].value for part in example.parts}

    assert shown == example.parts


def test_rules_and_examples_pair_off():
    examples = (ROOT / "webhooks/rules/examples").glob("*.yaml")

    assert sorted(path.stem for path in examples) == sorted(BUILT_IN.by_id)


def test_the_reference_page_is_current():
    page = (ROOT / "docs/rules.md").read_text()

    assert page == reference_page() + "\n", "run: keelhook explain --markdown > docs/rules.md"


def test_an_entry_shows_the_message():
    shown = keelhook("explain", "well-formed").stdout

    assert '# spec.dataTemplate: "rack-1" is not a mapping; write a mapping here\n' in shown


def test_a_misspelt_id_is_told_the_nearest():
    done = keelhook("explain", "wellformed")

    assert done.returncode == 2
    assert done.stderr == 'keelhook: "wellformed" is no rule; did you mean "well-formed"?\n'
