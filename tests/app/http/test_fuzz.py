"""Whatever is sent, the answer is a verdict or a 4xx."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from keelhook.tools.explain import Example
from keelhook.webhooks.catalog import RULES
from keelhook.webhooks.engine.failures import INTERNAL_ERROR
from tests.support.objects import V1BETA1, V1BETA2, admission_review, conversion_review, machine

EXAMPLES = [Example.of(rule).parts[which] for rule in RULES for which in ("failing", "passing")]

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "namespace", "kind", "spec", ""]), inner)
    ),
    max_leaves=5,
)
routes = st.sampled_from(["/validate", "/mutate", "/convert?to=v1beta1"])


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@st.composite
def damaged(draw, original):
    result = copy.deepcopy(original)
    for _ in range(draw(st.integers(1, 3))):
        parent, key = draw(st.sampled_from(list(places(result))))
        parent[key] = draw(json_values)
    return result


@settings(max_examples=600)
@given(st.data(), st.sampled_from(EXAMPLES), st.booleans(), st.booleans())
def test_an_object_with_wrong_types_gets_a_verdict(http, data, example, is_update, is_old):
    if is_old and example["kind"].startswith("Metal3"):
        example = {**example, "apiVersion": V1BETA1}
    review = admission_review(example, object=data.draw(damaged(example)))
    if is_update:
        review["request"] |= {"operation": "UPDATE", "oldObject": data.draw(damaged(example))}

    for route in ("/validate", "/mutate"):
        answer = http.post(route, json=review)

        assert answer.json()["response"]["uid"] == "review-1"
        assert INTERNAL_ERROR not in answer.text


@settings(max_examples=300)
@given(routes, st.sampled_from(EXAMPLES).flatmap(damaged))
def test_a_damaged_manifest(http, route, manifest):
    answer = http.post(route, json=manifest)

    assert answer.status_code in (200, 400, 422)
    assert INTERNAL_ERROR not in answer.text


@settings(max_examples=300)
@given(
    routes,
    damaged(admission_review(machine(), oldObject=machine(), userInfo={"groups": ["a"]}))
    | damaged(conversion_review([machine(api_version=V1BETA1)], V1BETA2)),
)
def test_a_damaged_review(http, route, review):
    assert http.post(route, json=review).status_code in (200, 400)


@settings(max_examples=300)
@given(routes, st.integers(0, 400), st.binary(max_size=8), st.booleans())
def test_damaged_bytes(http, route, at, noise, is_admission):
    review = (
        admission_review(machine()) if is_admission else conversion_review([machine()], V1BETA1)
    )
    body = json.dumps(review).encode()

    assert http.post(route, content=body[:at] + noise + body[at + 1 :]).status_code in (200, 400)
