"""The FastAPI side: /openapi.json, /docs, and the routes for operators."""

import json
import re

import jsonschema
import pytest
from starlette.routing import Route

from keelhook.app.http.application import application
from keelhook.app.metrics import Metrics
from keelhook.conversion import built_in_registry

REVIEW_PATHS = [
    "/validate",
    "/mutate",
    "/convert",
    "/observe",
    "/validate-{resource}",
    "/mutate-{resource}",
]


@pytest.fixture(scope="module")
def description(http):
    return http.get("/openapi.json").json()


def test_every_route_is_described(description):
    assert [*description["paths"]] == [*REVIEW_PATHS, "/", "/healthz", "/readyz", "/metrics"]


@pytest.mark.parametrize("path", REVIEW_PATHS)
def test_each_example_fits_its_schema_and_so_does_its_answer(http, description, path):
    def check(value, schema):
        jsonschema.validate(value, schema | {"components": description["components"]})

    operation = description["paths"][path]["post"]
    for media_type, body in operation["requestBody"]["content"].items():
        example = body["example"]
        text = json.dumps(example) if media_type == "application/json" else example

        answer = http.post(path.format(resource="any"), params={"to": "v1beta2"}, content=text)

        check(example, body["schema"])
        assert answer.status_code in (200, 422)
        described = operation["responses"][str(answer.status_code)]
        check(answer.json(), described["content"]["application/json"]["schema"])


def test_the_docs_page_needs_nothing_from_elsewhere(http):
    page = http.get("/docs").text

    addresses = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", page)

    assert len(addresses) == 4
    assert all(re.match(r"/\w", address) for address in addresses)
    assert {http.get(address).status_code for address in addresses} == {200}


def test_the_root_says_where_to_go(http):
    places = re.findall(r"^/\S+", http.get("/").text, re.MULTILINE)

    assert "/docs" in places
    assert {http.get(place).status_code for place in places} == {200}


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/validate", 405),
        ("PUT", "/mutate-a-v1-b", 405),
        ("POST", "/healthz", 405),
        ("POST", "/validate-", 404),
        ("POST", "/validate-a/b", 404),
        ("POST", "/convert-a", 404),
    ],
)
def test_a_wrong_method_or_path(http, method, path, status):
    assert http.request(method, path).status_code == status


def test_every_handler_that_fastapi_has_is_reached(http):
    routes = application(Metrics(built_in_registry()), lambda: True).routes
    handled = [route for route in routes if isinstance(route, Route)]

    assert {method for route in handled for method in route.methods} <= {"GET", "HEAD"}
    assert {http.get(route.path).status_code for route in handled} == {200}


def test_every_reference_in_the_description_leads_somewhere(description):
    names = re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(description))

    assert set(names) == set(description["components"]["schemas"])
