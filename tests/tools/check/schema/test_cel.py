import json

import pytest

from keelhook.tools.check.schema.cel.errors import CannotEvaluate, EvaluationError
from keelhook.tools.check.schema.cel.expressions import compile_expression
from tests.support.shared import shared


def evaluate(source, **variables):
    return compile_expression(source, [*variables]).evaluate(variables)


def test_every_recorded_expression_has_the_value_that_kubernetes_gave():
    records = [json.loads(line) for line in shared("recorded", "cel.jsonl").open()]
    wrong = []
    for record in records:
        for case in record["cases"]:
            try:
                value = evaluate(record["expression"], **case["vars"])
            except EvaluationError:
                value = "error"
            if value != case.get("value", "error"):
                wrong.append((record["expression"], case, value))

    assert records
    assert wrong == []


@pytest.mark.parametrize(
    ("source", "value", "reason"),
    [
        ("x.all(a, x.all(b, true))", [*range(200)], "more than the 10,000 loop steps"),
        ("+".join("x" * 40), 1, "deeper than the 32 levels"),
        ("x.invented()", 1, "does not compile here: 1:11: undeclared reference to 'invented'"),
        ("size(x) == 3", "a\0b", "a character that Keelhook's CEL cannot read"),
        ("size(x) == 1", "\ud800", "a character that Keelhook's CEL cannot read"),
        ("x.?a", {}, "its value is an optional"),
        ("has(x.a.b)", {"a": None}, "SELECT"),
        ("string(ip(x)) == x", "10.0.0.1", "No matching overloads"),
        ("x.getHost() == ''", {"a": 1}, "url"),
        ("x.sum() == 1", [1, "a"], "unsupported operand"),
        ("x.transformMapEntry(k, v, {v: k}) == x", {"a": "a"}, "No overload"),
        ("isQuantity(x)", "1e999999999", "more than 300 digits"),
    ],
)
def test_what_kubernetes_could_evaluate_is_never_an_error_or_a_value(source, value, reason):
    with pytest.raises(CannotEvaluate, match=reason):
        evaluate(source, x=value)


@pytest.mark.parametrize(
    "source", ["x.a", "1 / size(x)", "quantity('1 Gi')", "[].min()", "x[?'a'].value()"]
)
def test_errors_that_kubernetes_has_too(source):
    with pytest.raises(EvaluationError):
        evaluate(source, x={})


def test_a_variable_that_is_left_out_matters_only_where_it_is_needed():
    expression = compile_expression("variables.a || variables.b", ["variables.a", "variables.b"])

    assert expression.evaluate({"variables.b": True}) is True
    with pytest.raises(CannotEvaluate, match=r"variables\.a"):
        expression.evaluate({"variables.b": False})


def test_strings_and_comments_are_not_taken_for_calls():
    source = r"""'.indexOf(' + r'\d' + "x.validate(')" // it's .validate(
        + string([')'].indexOf(')'))"""

    assert evaluate(source) == ".indexOf(\\dx.validate(')0"
