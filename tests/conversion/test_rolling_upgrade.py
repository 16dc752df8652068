"""While replicas of the last release still serve, each side reads what the other converted."""

import json
import random
import subprocess

import pytest

from tests.conversion import schemas
from tests.conversion.objects import KINDS, across, body, exactly
from tests.support.releases import released_python

RELEASE = "e5cf6a0"
ACROSS = """
import json, sys
from keelhook.conversion import V1BETA1, V1BETA2, convert
other = {V1BETA1: V1BETA2, V1BETA2: V1BETA1}
json.dump([convert(it, other[it["apiVersion"]]).object for it in json.load(sys.stdin)], sys.stdout)
"""

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def released_across(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    command = [*released_python(RELEASE, folder), "-c", ACROSS]

    def run(objects):
        given = json.dumps(objects).encode()
        return json.loads(subprocess.check_output(command, input=given, cwd=folder))

    return run


def samples(version):
    seeded = random.Random(0)
    return [
        schemas.generate_object(seeded, kind, version, schemas.OWN, density)
        for kind in sorted(KINDS)
        for density in (0.9, 0.6, 0.3) * 5
    ]


def test_a_file_that_the_release_stored_reads_back_exactly(released_across):
    files = samples("v1beta1")

    for file, stored in zip(files, released_across(files), strict=True):
        assert exactly(body(across(stored))) == exactly(body(file))


def test_the_release_stores_exactly_what_we_showed_in_v1beta1(released_across):
    stored = samples("v1beta2")

    for before, after in zip(stored, released_across([*map(across, stored)]), strict=True):
        assert exactly(body(after)) == exactly(body(before))


def test_the_release_reads_all_that_we_stored_but_zeros(released_across):
    files = samples("v1beta1")

    for file, read in zip(files, released_across([*map(across, files)]), strict=True):
        assert schemas.without_empties(body(read)) == schemas.without_empties(body(file))


def test_we_store_all_that_the_release_showed_in_v1beta1_but_zeros(released_across):
    stored = samples("v1beta2")

    for before, shown in zip(stored, released_across(stored), strict=True):
        assert schemas.without_empties(body(across(shown))) == schemas.without_empties(body(before))
