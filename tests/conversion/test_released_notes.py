"""Notes of format 1, as the releases 6b0546c and e5cf6a0 wrote them, still open whole."""

import json
from pathlib import Path

import pytest

from keelhook.conversion import V1BETA2
from keelhook.conversion.notes import PACKED
from tests.conversion.objects import across, body, exactly, notes_of, without_notes
from tests.conversion.schemas import without_empties

HERE = Path(__file__).parent
FILES = ("released_notes.jsonl", "released_notes_e5cf6a0.jsonl")
SAMPLES = [json.loads(line) for name in FILES for line in (HERE / name).read_text().splitlines()]


@pytest.mark.parametrize(
    "sample", SAMPLES, ids=lambda each: "{kind} {apiVersion}".format(**each["stored"])
)
def test_notes_restore_the_original(sample):
    assert notes_of(sample["stored"])
    opened = across(sample["stored"])

    if sample["stored"]["apiVersion"] == V1BETA2:
        assert exactly(without_notes(opened)) == exactly(sample["original"])
    else:
        # Such an export does not say which zeros were stored, so they go into notes, like a file's.
        assert without_empties(without_notes(opened)) == without_empties(sample["original"])
        assert exactly(body(across(opened))) == exactly(body(sample["stored"]))


def test_a_pack_restores_the_original():
    stored = json.loads((HERE / "released_pack.json").read_text())

    assert PACKED in notes_of(stored)
    assert across(stored)["spec"] == {"clusterName": "c", "templateReference": "x" * 270_000}
