import pytest

from keelhook.objects.documents.text import Source
from tests.tools.migrate.converting import syntax_trees


@pytest.mark.parametrize(
    ("text", "written", "value"),
    [
        pytest.param("# 🚀\r\n---\r\n---\r\né: 'it''s'  # c\r\n", "'it''s'", "it's", id="YAML"),
        pytest.param('{"🚀":\t"\\u00e9"}', '"\\u00e9"', "é", id="JSON"),
        pytest.param("{a: ${B:=c, d}}", "${B:=c, d}", "${B:=c, d}", id="variable"),
    ],
)
def test_marks_index_the_decoded_text(text, written, value):
    source = Source.decode(text.encode("utf-16"))

    ((document, root),) = syntax_trees(source)

    ((key, node),) = ((entry.key, entry.node) for entry in root.entries)
    assert source.text[node.start : node.end] == written
    assert document.value == {key.value: node.value} == {key.value: value}


def test_an_alias_is_its_anchors_value():
    ((_, root),) = syntax_trees(Source("- &a {b: 1}\n- *a\n"))

    assert root.value[0] is root.value[1]
