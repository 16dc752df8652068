"""A target's pattern matches what RE2 matches."""

import random

import pytest

from keelhook.tools.migrate.kustomize.patterns import matches_whole

PIECES = r"""a b - . .* + ? | (a|b) (?i:a) [a-c] [^a] [[:alpha:]] \d \w \pL \p{Ll} \. \$ {2} {1,}
    {X} } \Qa.\E \Q-\E ^ $ \x61 \x{61}""".split()  # noqa: SIM905
NAMES = ("", "a", "A", "aa", "ab", "a.", "a-b", "a1", "${X}", "a}")


def test_random_patterns_match_as_in_re2():
    re2 = pytest.importorskip("re2")
    options = re2.Options()
    options.log_errors = False
    chance, matches = random.Random(0), 0
    for _ in range(500):
        pattern = "".join(chance.choices(PIECES, k=chance.randint(1, 3)))
        try:
            real = re2.compile(f"^(?:{pattern})$", options)
        except re2.error:
            # Kustomize refuses it, so the tree is held whatever the replay makes of it.
            continue
        expected = [name for name in NAMES if real.search(name)]
        assert [name for name in NAMES if matches_whole(pattern, name)] == expected, pattern
        matches += len(expected)

    assert matches > 100
