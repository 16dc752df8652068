"""The classes that providers publish."""

import re

import pytest

from tests.support.shared import needs_shared
from tests.tools.migrate.classes.law import assert_law, convert_all
from tests.tools.migrate.classes.public import CLASSES, clusters_of, filled
from tests.tools.migrate.classes.topology import the_class
from tests.tools.migrate.converting import values

pytestmark = needs_shared

each_class = pytest.mark.parametrize("file", CLASSES, ids=lambda file: file.stem)


def test_nine_in_ten_definitions_need_no_hand():
    """Only those count that select a v1beta1 kubeadm template, since no other has to change."""

    def still_old(text):
        patches = the_class(values(text))["spec"].get("patches", ())
        selectors = [each["selector"] for patch in patches for each in patch.get("definitions", ())]
        return sum(it["kind"][:7] == "Kubeadm" and it["apiVersion"][-1] == "1" for it in selectors)

    texts = [file.read_text() for file in CLASSES]
    before = sum(map(still_old, texts))
    after = sum(still_old(convert_all(text)[0]) for text in texts)

    assert before >= 20
    assert after <= before / 10


@each_class
def test_patching_and_converting_commute(helm, file):
    before = file.read_text()
    after, _ = convert_all(before)

    assert_law(helm, filled(before), filled(after), clusters_of(filled(before)))


@each_class
def test_comments_stay_and_a_second_run_changes_nothing(file):
    before = file.read_text()
    after, _ = convert_all(before)

    assert sorted(re.findall(r"#.*", after)) == sorted(re.findall(r"#.*", before))
    assert convert_all(after)[0] == after
