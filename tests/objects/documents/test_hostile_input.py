import contextlib
import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keelhook.objects.documents.reader import ReadError, Source, read_documents, read_source
from keelhook.tools.files.envsubst import fill
from keelhook.tools.files.writer import dump_yaml
from tests.tools.migrate.converting import syntax_trees

DEEP = "nested deeper than the limit of 100 levels"
MANY = "more than the limit of 100,000 keys and values; split it up"
EXPANDED = "aliases expand past the limit of 100,000 keys and values"
ALIASES = "aliases expand past the limit of 1 MiB plus four times the input's size"


def chain(links, each):
    lines = (f"a{n + 1}: &a{n + 1} {each.replace('*', f'*a{n}')}" for n in range(links))
    return "a0: &a0 {x: y}\n" + "\n".join(lines)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("[" * 200_000 + "]" * 200_000, DEEP, id="deep JSON"),
        pytest.param("a: " + "{a: " * 200_000, DEEP, id="deep flow"),
        pytest.param("- " * 200_000, DEEP, id="deep block"),
        pytest.param(chain(150, "[*]"), DEEP, id="deep through aliases"),
        pytest.param(chain(30, "[*, *, *, *]"), EXPANDED, id="alias bomb"),
        pytest.param(chain(30, "{<<: *, a: *, b: *}"), EXPANDED, id="merge bomb"),
        pytest.param(f"- &a {'x' * 99_999}\n" + "- *a\n" * 99, ALIASES, id="long text repeated"),
        pytest.param("[" + "1," * 200_000 + "1]", MANY, id="wide"),
        pytest.param("---\n" * 200_000, MANY, id="empty documents"),
        pytest.param(
            "#" * (8 * 2**20 + 1), "larger than the limit of 8 MiB; split it up", id="big"
        ),
        pytest.param(
            "%TAG !a! b\n---\n", "%TAG directives are not supported; remove this line", id="%TAG"
        ),
    ],
)
def test_an_input_past_a_limit_is_refused(text, message):
    with pytest.raises(ReadError) as raised:
        read_documents(text.encode())

    assert raised.value.message == message


def test_only_so_many_repeated_keys_are_recorded():
    (document,) = read_documents(b"a: 1\n" * 5000 + b"a: 2")

    assert (document.value, len(document.repeated_keys)) == ({"a": 2}, 1000)


def test_the_deepest_allowed_input_is_read():
    text = "[" * 100 + "]" * 100

    assert read_documents(text.encode())[0].value == json.loads(text)


PIECES = [
    *"{}[]:,-?#|>'\"\\\t\n\r %!=~",
    *("a", "b: ", "- ", "\n  ", "\n---\n", "...", "&x ", "*x", "<<: ", "{{", "}}", '"k":', "null"),
    *("${A}", "\n${B}\n", "${C:=", "$$", "1e999", "0x", "-0", "0_", ".nan", "9" * 30, "!%ff "),
    *(
        "!!int ",
        "!!binary ",
        "!!map ",
        '"\\ud800"',
        "\\U00110000",
        "\ufeff",
        "\x85",
        "🚀",
        "\udce9",
    ),
    *("%YAML 1.1", "kind: List\n", "items:\n", "apiVersion: v1\n"),
]
near_yaml = st.lists(st.sampled_from(PIECES), max_size=14).map(
    lambda pieces: "".join(pieces).encode(errors="surrogateescape")
)
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(-1e15, 1e15)
    | st.text()
    | st.sampled_from(["y", "N", "1e3", "0o7", "089", "<<", "~", ".inf", "1_0", " a\nb ", "a\n\n"])
    | near_yaml.map(lambda data: data.decode(errors="replace")),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.text() | st.sampled_from(["y", "<<", "1", ""]), inner, max_size=4)
    ),
    max_leaves=10,
)


@settings(max_examples=1500)
@given(near_yaml | st.binary(max_size=30))
def test_any_input_gives_plain_json_or_a_read_error(data):
    with contextlib.suppress(ReadError):
        read_source(fill(Source.decode(data), {"A": "[\n"}))
    try:
        documents = read_documents(data)
    except ReadError as error:
        place = (error.line, error.column)
    else:
        place = min(
            (part.locate(()) for each in documents for part in each.parts()), default=(1, 1)
        )
        values = [document.value for document in documents]
        assert msgspec.json.decode(msgspec.json.encode(values)) == values
        assert [document.value for document, _ in syntax_trees(Source.decode(data))] == values
    assert 1 <= place[0] <= 1 + data.count(b"\n") + data.count(b"\r")


@settings(max_examples=200)
@given(json_values)
def test_what_is_written_reads_back_the_same(value):
    obj = {"value": value}

    for text in (dump_yaml([obj]), json.dumps(obj), json.dumps(obj, ensure_ascii=False, indent=1)):
        assert [document.value for document in read_documents(text.encode())] == [obj]
