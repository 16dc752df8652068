import pytest

from keelhook.objects.documents.reader import ReadError, Source, read_source
from keelhook.tools.files.envsubst import fill

ENVIRONMENT = {"NAME": "edge", "VERSION": "v1.34.3", "EMPTY": "", "LINES": "x: 1\nz: 2"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("${NAME}-${ NAME }", "edge-edge"),
        ("$NAME $${NAME}", "$NAME ${NAME}"),
        ("${NAME:=other} ${UNSET=a} ${UNSET:-b} ${EMPTY:=c}", "edge a b c"),
        ("${UNSET:=${NAME}-vnet}", "edge-vnet"),
        ('${UNSET:=["10.0.0.0/8"]}', '["10.0.0.0/8"]'),
        ("${VERSION#v} ${VERSION##*.} ${VERSION%.*} ${VERSION%%.*}", "1.34.3 3 v1.34 v1"),
        ("${VERSION/./-} ${VERSION//./-} ${NAME/#e/E} ${NAME/%e/E}", "v1-34.3 v1-34-3 Edge edgE"),
        ("${NAME^} ${NAME^^} ${NAME:1} ${NAME:1:2} ${#NAME}", "Edge EDGE dge dg 4"),
        ("${NAME[@]}", "${NAME[@]}"),
    ],
)
def test_forms(text, expected):
    filled = fill(Source(text), ENVIRONMENT)

    assert (filled.text, filled.unset) == (expected, {})


def test_an_unset_variable_stays_and_is_named():
    filled = fill(Source("${NAME} ${A} ${B:=${C}} ${A}"), ENVIRONMENT)

    assert (filled.text, filled.unset) == ("edge ${A} ${B:=${C}} ${A}", {"A": 8, "C": 13})


@pytest.mark.parametrize(
    ("text", "expected", "unset"),
    [
        ("${A:=} ${B=} ${C:-}", "${A:=} ${B=} ${C:-}", ["A", "B", "C"]),
        ("${A:=} ${A:=x}", "${A:=} ${A:=x}", ["A"]),
        ("${A:=x} ${A:=}", "x ", []),
        ("${NAME:=}${EMPTY:=}${A:=${B:=}}", "edge", []),
        ('${A:=""}', '""', []),
    ],
)
def test_an_empty_default_is_none(text, expected, unset):
    filled = fill(Source(text), ENVIRONMENT)

    assert (filled.text, [*filled.unset]) == (expected, unset)


@pytest.mark.parametrize(
    "text",
    [
        *("${NAME-b}", "${NAME+b}", "${NAME?b}", "${NAME[@]}", "${NAME.x}", "${!NAME}", "${}"),
        *("${NAME", "${{ github.ref }}", "${ NAME:=b }", "${NAME:}", "${NAME#}", "${NAME/e}"),
        *("${#NAME:=b}", "${NAME^b}", "${A:=${B-c}}", "${NAME#v${B}}", "${A:=" * 5000),
    ],
    ids=lambda text: text[:20],
)
def test_what_clusterctl_cannot_parse(text):
    error = fill(Source(f"a: ${{NAME}}\n# {text}"), ENVIRONMENT).unparsable_variable()

    assert (error.line, error.column) == (2, 3)
    assert error.message.startswith("clusterctl cannot parse this variable; ")


def test_a_shell_default_is_told_its_spelling():
    error = fill(Source("${NAME-b}"), ENVIRONMENT).unparsable_variable()

    assert error.message.endswith('write a default as "${NAME:-...}"')


@pytest.mark.parametrize(
    "text",
    [
        "$${A-b} $A ${ A } ${#A} ${A^^} ${A,} ${A:1} ${A:1:2} ${A##*.} ${A%${B}}",
        r"${A:=} ${A=x${B}y} ${A:-{}} ${A/x/} ${A//\//-} ${A/#${B}/${C}}",
    ],
)
def test_what_clusterctl_can_parse(text):
    assert fill(Source(text), ENVIRONMENT).unparsable_variable() is None


def test_places_are_those_of_the_file():
    (document,) = read_source(fill(Source("${LINES}\na: {b: ${NAME}, c: 1}\n"), ENVIRONMENT))

    assert [document.locate(path) for path in [("z",), ("a", "c")]] == [(1, 1), (2, 17)]
    with pytest.raises(ReadError, match="line 3, column 1: a tab"):
        read_source(fill(Source("${LINES}\na:\n\tb: 1"), ENVIRONMENT))
