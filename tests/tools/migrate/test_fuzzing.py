"""Damaged text is converted, held or refused: it never hangs, crashes or changes its meaning."""

import random
import signal

import pytest

from keelhook.conversion import V1BETA1, V1BETA2
from keelhook.objects.documents.reader import ReadError, Source, read_source
from keelhook.tools.migrate.documents import Migrator
from keelhook.tools.migrate.output import unified_diff
from keelhook.tools.migrate.plan import convert_text
from tests.tools.migrate.converting import REGISTRY, converted, values
from tests.tools.migrate.layouts import Scribe
from tests.tools.migrate.test_layouts import example

#: Of the processor's time, so that a busy machine does not count. A case takes milliseconds.
SECONDS = 10
PIECES = [
    *"\ufeff\t\r\n\x85\u2028\xa0 #&*!|>?:,-[]{}\"'%@\\é😀",
    *("\n\ufeff", "---\n\ufeff", "\ufeff---\n", "---\n", "...\n", "\r\n", "\n\n", "  ", "- ", "? "),
    *(
        ": ",
        " # x\n",
        "&a ",
        "*a ",
        "<<: ",
        "!!str ",
        "|+\n",
        ">2\n",
        "${A}",
        "\n${A}\n",
        "{{ a }}",
    ),
]
PLANE = """\
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
spec:
  machineTemplate:
    # Moves to another block.
    nodeDrainTimeout: 5m
  kubeadmConfigSpec:
    files:
    - content: |
        text
      append: false
    clusterConfiguration:
      apiServer:
        timeoutForControlPlane: 4m
        extraArgs:
          v: "2" # loud
          audit: all
"""


@pytest.fixture
def time_limit():
    def give_up(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGVTALRM, give_up)
    yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)


def damaged(text, chance):
    for _ in range(chance.randint(1, 3)):
        edges = [at + side for at, char in enumerate(text) if char == "\n" for side in (0, 1)]
        at = chance.choice(edges if edges and chance.random() < 0.7 else range(len(text) + 1))
        line = text[at:].partition("\n")[0] + "\n"
        piece, cut = chance.choice([(chance.choice(PIECES), 0)] * 6 + [(line, 0), ("", len(line))])
        text = text[:at] + piece + text[at + cut :]
    return text


def check_damage(seed):
    """Whether the text was edited."""
    chance = random.Random(seed)
    target = chance.choice([V1BETA1, V1BETA2])
    if chance.random() < 0.5:
        text = Scribe(chance).document(example(chance, target)[0])
    else:
        text = PLANE if target == V1BETA2 else converted(PLANE)[0]
    source = Source.decode(damaged(text, chance).encode())
    try:
        documents = read_source(source)
    except ReadError:
        return False

    result = convert_text(source, documents, Migrator(target, documents, True, registry=REGISTRY))

    if result.text == source.text:
        assert result.values == values(source.text) or result.findings
        return False
    assert values(result.text) == result.values
    assert unified_diff("a", source, documents, result.text).text
    return True


@pytest.mark.parametrize("batch", range(4))
def test_damaged_text(time_limit, batch):
    edited = 0
    for seed in range(batch * 300, (batch + 1) * 300):
        time_limit()
        edited += check_damage(seed)

    assert edited > 30


@pytest.mark.parametrize("line", ["        extraArgs", "spec", "        text"])
def test_a_byte_order_mark_inside_a_document_is_named(line):
    with pytest.raises(ReadError, match="byte order mark") as raised:
        values(PLANE.replace(f"\n{line}", f"\n\ufeff{line}"))

    assert PLANE.splitlines()[raised.value.line - 1].startswith(line)
