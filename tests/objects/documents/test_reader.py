import codecs
import json

import pytest

from keelhook.objects.documents.reader import (
    ReadError,
    Source,
    read_documents,
    read_manifests,
    read_source,
)
from tests.support.shared import shared

CLEAN = "apiVersion: v1\nkind: ConfigMap\ndata:\n  city: Zürich\n  script: |\n    one\n    two\n"
VALUE = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "data": {"city": "Zürich", "script": "one\ntwo\n"},
}


def values(text):
    return [each.value for each in read_documents(text if type(text) is bytes else text.encode())]


def only(text):
    (document,) = read_documents(text.encode())
    return document


def test_scalars_read_as_kubectl_was_recorded_to():
    recorded = json.loads(shared("recorded", "kubectl-scalars.json").read_text())

    read = {text: values(f"key: {text}")[0]["key"] for text in recorded}

    assert json.dumps(read) == json.dumps(recorded)


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(codecs.BOM_UTF8 + CLEAN.encode(), id="BOM"),
        pytest.param(codecs.BOM_UTF8 * 2 + CLEAN.encode(), id="two BOMs"),
        pytest.param(f"---\n\ufeff{CLEAN}".encode(), id="BOM left by cat"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode(), id="CRLF"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode("utf-16"), id="PowerShell"),
        pytest.param(codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"), id="big-endian UTF-16"),
        pytest.param(f"---\n# nothing\n---\n{CLEAN}---\n...\n".encode(), id="empty documents"),
        pytest.param(f"# 服务器 🚀\n{CLEAN}".encode(), id="non-ASCII comment"),
        pytest.param(codecs.BOM_UTF32_BE + CLEAN.encode("utf-32-be"), id="UTF-32"),
        pytest.param(json.dumps(VALUE, indent="\t").encode(), id="JSON with tabs"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    (document,) = read_documents(saved)

    assert document.value == VALUE
    assert document.source.encode(document.source.text) == saved


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param('{"a": 1}\n{"b": 2}', [{"a": 1}, {"b": 2}], id="JSON stream"),
        pytest.param('{"a": 1}\n---\nb: 2', [{"a": 1}, {"b": 2}], id="JSON, then YAML"),
        pytest.param("{a: yes, b: [1, ]}", [{"a": True, "b": [1]}], id="flow YAML"),
        pytest.param(r'["\ud83d\ude80", "\ud800"]', [["🚀", "\ufffd"]], id="surrogates in JSON"),
        pytest.param('["a\x7f\x85 b"]', [["a\x7f\x85 b"]], id="JSON that YAML forbids"),
        pytest.param("1: a\nyes: b\n1.5: c", [{"1": "a", "true": "b", "1.5": "c"}], id="keys"),
        pytest.param(
            "[!!str 1, !!int '2', !Ref x, !!binary aGk=]", [["1", 2, "x", "hi"]], id="tags"
        ),
        pytest.param(f"a: {'9' * 5000}", [{"a": "9" * 5000}], id="number past any float"),
        pytest.param("'<<': {a: 1}", [{"<<": {"a": 1}}], id="quoted merge key"),
        pytest.param("a: '{{ .name }}'", [{"a": "{{ .name }}"}], id="quoted template"),
    ],
)
def test_values(text, expected):
    assert values(text) == expected


def test_merged_keys_are_no_repeats_and_point_to_their_anchor():
    document = only("base: &base {a: 1, b: 2}\nuse:\n  <<: *base\n  b: 3\n")

    assert document.value["use"] == {"a": 1, "b": 3}
    assert document.repeated_keys == ()
    assert [document.locate(("use", key)) for key in "ab"] == [(1, 14), (4, 3)]


def test_an_alias_is_a_copy():
    value = only("a: &list [{b: 1}]\nc: *list").value

    value["c"][0]["b"] = 2

    assert value["a"] == [{"b": 1}]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        pytest.param((), (3, 1), id="root"),
        pytest.param(("spec", "items"), (4, 3), id="key"),
        pytest.param(("spec", "items", 1, "b"), (6, 12), id="after an emoji"),
        pytest.param(("spec", "items", 7), (4, 3), id="missing item"),
        pytest.param(("spec", "items", 0, "x"), (5, 5), id="below a scalar"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_locate(path, expected, line_end):
    text = "# 🚀\u2028# é\n---\nspec:\n  items:\n  - one\n  - {a: 🚀, b: 2}\n"

    assert only(text.replace("\n", line_end)).locate(path) == expected


@pytest.mark.parametrize("text", ["a:\n  b: 1\n  b: 2\n", '{"a": {\n  "b": 1,\n  "b": 2}}'])
def test_a_repeated_key_is_recorded_and_the_last_value_wins(text):
    document = only(text)

    (key,) = document.repeated_keys
    assert document.value == {"a": {"b": 2}}
    assert (key.path, key.line, key.column, key.earlier_line) == (("a", "b"), 3, 3, 2)


def test_lists_and_arrays_are_unwrapped():
    text = (
        "kind: List\nitems:\n- {apiVersion: v1, kind: A}\n- 7\n- apiVersion: v1\n  kind: X\n"
        "  kind: B\n---\n[{apiVersion: v1, kind: C}]\n---\nvalues: {}\n---\n"
        "{apiVersion: v1, kind: List, items: null}\n---\n{apiVersion: v1, kind: AllowList}"
    )

    found = read_manifests(text.encode())

    assert [(each.value["kind"], each.line, each.within) for each in found] == [
        ("A", 3, ("items", 0)),
        ("B", 5, ("items", 2)),
        ("C", 9, (0,)),
        ("AllowList", 15, ()),
    ]
    assert [[key.path for key in each.repeated_keys] for each in found] == [[], [("kind",)], [], []]


def test_variables_may_stand_where_yaml_forbids_them():
    text = (
        'a: [${A:=b}, ${C:=["x", "y"]}]\nb: "${D:="e"}"\nscript: |\n  ${KEPT}\n'
        "${EXTRA}  # more\n---\nc: {d: ${E:=${F}-g}}\n"
    )

    first, second = read_documents(text.encode())

    assert first.value == {
        "a": ["${A:=b}", '${C:=["x", "y"]}'],
        "b": '${D:="e"}',
        "script": "${KEPT}\n",
    }
    assert second.value == {"c": {"d": "${E:=${F}-g}"}}
    assert (first.has_gaps, second.has_gaps) == (True, False)


HELM = "{{ }} is a template, not YAML; check the output of `helm template`, or put it in quotes"


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("a:\n\tb: 1", 2, "a tab is used for indentation; YAML allows only spaces"),
        ("a:\n  b: 1\n\tc: 2", 3, "a tab is used for indentation; YAML allows only spaces"),
        ("a: 1\nb: {{ .Values.b }}", 2, HELM),
        ("a: 1\nb: {{ .Values.b }}-suffix", 2, HELM),
        ("{{- if .Values.on }}\na: 1\n{{- end }}", 1, HELM),
        ("a:\n  b: 1\n  {{- toYaml .Values.c | nindent 2 }}\nd: 1", 3, HELM),
        (
            "a: 1\n  b: 2",
            2,
            'broken YAML: unexpected ":"; check the indentation, or put the value in quotes',
        ),
        (
            "a: 1\nb: 'open\nc: 2\n",
            2,
            "broken YAML: found unexpected end of stream while scanning a quoted scalar",
        ),
        (
            '{"a": 1\n "b": 2}',
            2,
            "broken YAML: did not find expected ',' or '}' while parsing a flow mapping "
            "that starts on line 1",
        ),
        ("a:\xa01\nb: 2", 1, "a no-break space stands where YAML needs a plain space"),
        ("```yaml\na: 1", 1, "a Markdown code fence is not YAML; remove this line"),
        ('// note\n{"a": 1}', 1, "neither JSON nor YAML has such comments; remove it"),
        ('// note\n{\n  "a": 1\n}', 1, "neither JSON nor YAML has such comments; remove it"),
        ("a: &x [*x]", 1, "this *alias is used inside its own anchor"),
        (
            "a: &x 1\n---\nb: *x",
            3,
            "this *alias has no anchor above it in its document; if text, quote it",
        ),
        ("a: 1\n[b]: 2", 2, "a key must be text; put it in quotes"),
        ("null: 1", 1, "a key must be text; put it in quotes"),
        ("a: .inf", 1, ".inf is not a number that Kubernetes can store; put it in quotes"),
        ("a: !!int x", 1, "this value is not a !!int; remove the tag"),
        ("<<: 1", 1, "<< takes a mapping or a list of mappings"),
        (b"a: 1\nb: caf\xe9", 2, "this text is not UTF-8; save the file as UTF-8"),
        (b"a: 1\n# caf\xe9", 2, "this text is not UTF-8; save the file as UTF-8"),
        (codecs.BOM_UTF8 + b"\n\n\xe9", 3, "this text is not UTF-8; save the file as UTF-8"),
        (b'{\n"b": "caf\xe9"}', 2, "this text is not UTF-8; save the file as UTF-8"),
        ("a\nb".encode("utf-16")[:-1], 2, "this is not valid UTF-16-LE; save the file as UTF-8"),
        (b"a: 1\n\x00", 2, "control character U+0000; this is not text, or not UTF-8"),
    ],
)
def test_an_unreadable_input_is_told_its_cause_and_line(text, line, message):
    with pytest.raises(ReadError) as raised:
        values(text)

    assert (raised.value.line, raised.value.message) == (line, message)


@pytest.mark.parametrize("text", ["a: caf\udce9", '{"a": "caf\udce9"}'], ids=["YAML", "JSON"])
def test_a_variable_filled_from_undecodable_bytes_is_refused(text):
    """Python gives such bytes of the environment as lone surrogates."""
    with pytest.raises(ReadError, match="this is not text, or not UTF-8"):
        read_source(Source(text))
