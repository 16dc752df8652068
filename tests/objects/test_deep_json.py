import msgspec
import pytest

from keelhook.objects import deep_json


def nested(depth, inside=b"1"):
    return b'[{"k":' * (depth // 2) + inside + b"}]" * (depth // 2)


@pytest.mark.parametrize("depth", [2, 126, 128, 130, 500, 940, 990, 1200, 10_000])
@pytest.mark.parametrize("inside", [b"1", rb'"]}\"[{\\"', b"[[],{},[[2]]]"])
def test_any_depth_is_written_back_as_it_came(depth, inside):
    text = b'{"before":"]]","deep":%s,"also":%s}' % (nested(depth, inside), nested(depth))

    value = deep_json.decode(text)

    assert msgspec.json.encode(value) == text
    assert value["before"] == "]]"
    assert not deep_json.is_deeper(value, deep_json.DECODED_DEPTH)
    assert value == deep_json.decode(text)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(nested(20_000), id="deeper than an API server allows"),
        pytest.param(nested(2000)[:-2], id="cut short"),
        pytest.param(b"[" * 2000 + b'"' + rb"\"" * 200_000, id="an endless string"),
        pytest.param(nested(2000) + b"x", id="trailing text"),
    ],
)
def test_what_is_no_stored_json_is_a_decode_error(text):
    with pytest.raises(msgspec.DecodeError):
        deep_json.decode(text)
