"""Whatever pydantic objects to becomes a finding, never a crash."""

from typing import Annotated, Literal

import pydantic
import pytest

from keelhook.webhooks import Catalog, Engine, Field, Kind, Rule, Settings, Target, View

WIDGET = Kind("acme.io", "Widget", "widgets", ("v1",))


class Part(View):
    name: str


class Spec(View):
    colour: Literal["red", "blue"] = "red"
    size: Annotated[int, pydantic.Field(ge=1)] = 1
    port: int | str = 0
    parts: list[Part] = []
    owner: str = ""

    @pydantic.field_validator("owner")
    @classmethod
    def is_a_team(cls, owner):
        if not owner.startswith("team-"):
            raise ValueError("it should name a team")
        return owner


def findings(spec, **modes):
    rule = Rule("acme-widget", Spec, lambda *_: (), (Target(WIDGET, Field.at("spec")),))
    engine = Engine(Settings.model_validate({"rules": modes}), catalog=Catalog([rule]))
    widget = {"apiVersion": "acme.io/v1", "kind": "Widget", "spec": spec}
    return [f"{found.severity} {found}" for found in engine.judge_manifest(widget).findings]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        pytest.param(
            {"colour": "green"},
            "spec.colour: \"green\" is not valid: it should be 'red' or 'blue' "
            "[keelhook: acme-widget]",
            id="literal",
        ),
        pytest.param(
            {"size": 0},
            "spec.size: 0 is not valid: it should be greater than or equal to 1 "
            "[keelhook: acme-widget]",
            id="bound",
        ),
        pytest.param(
            {"owner": "me"},
            'spec.owner: "me" is not valid: it should name a team [keelhook: acme-widget]',
            id="validator",
        ),
        pytest.param(
            {"parts": [{}]},
            "spec.parts[0].name: is missing; add it [keelhook: acme-widget]",
            id="required field",
        ),
        pytest.param(
            {"port": []},
            "spec.port: a list is not a whole number or a string; "
            "write a whole number or a string here [keelhook: well-formed]",
            id="union",
        ),
    ],
)
def test_a_pydantic_error_is_a_finding(spec, expected):
    assert findings(spec) == [f"deny {expected}"]


def test_it_follows_the_mode_of_the_rule_that_uses_the_view():
    assert findings({"colour": "green"}, **{"acme-widget": "off"}) == []
    assert findings({"colour": "green"}, **{"acme-widget": "warn"})[0].startswith("warn ")
