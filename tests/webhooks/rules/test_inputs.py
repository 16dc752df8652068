"""Each rule reads no more of an object than it declares, or the API server would skip too much."""

import sys
import typing
from contextlib import suppress
from dataclasses import replace

import pytest

from keelhook.conversion import METAL3, is_note
from keelhook.conversion.field_tree import FieldTree
from keelhook.objects.fields import Field
from keelhook.objects.paths import put
from keelhook.tools.explain import Example
from keelhook.webhooks import BUILT_IN, Inputs
from keelhook.webhooks.engine.kind_rules import rules_of_kind
from keelhook.webhooks.engine.versions import to_new_version
from keelhook.webhooks.model.cluster import FactsMissing, ObjectSet
from keelhook.webhooks.model.rule import UPDATE, Context
from keelhook.webhooks.model.settings import Settings
from keelhook.webhooks.model.views import View, read_view
from keelhook.webhooks.rules import moves
from tests.support.judging import request_for

ON_UPDATE = [rule for rule in BUILT_IN.rules if UPDATE in rule.operations]
NEVER_CHANGED = [("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")]
#: The whole object passes through these, which take from it only what the rules declare. The
#: property test behind an API server holds them to that.
CONVERTS_IT = {"metal3-remediation", "metal3-v1beta1-timeout"}
#: It exempts a dry run, which stores nothing.
DRY_RUN_MARK = ("metadata", "annotations", "topology.cluster.x-k8s.io/dry-run")


class Watched(dict):
    """A mapping that notes the path of each value that is taken from it or looked for."""

    def __init__(self, mapping, read, path=()):
        super().__init__(
            (key, Watched(value, read, (*path, key)) if isinstance(value, dict) else value)
            for key, value in mapping.items()
        )
        self._read, self._path = read, path

    def _note(self, key):
        # Passing through a mapping, or finding it absent, reads only that it is one.
        is_leaf = not isinstance(super().get(key), dict | None)
        self._read.add(((*self._path, key), is_leaf))

    def get(self, key, default=None):
        self._note(key)
        return super().get(key, default)

    def __getitem__(self, key):
        self._note(key)
        return super().__getitem__(key)

    def __contains__(self, key):
        self._note(key)
        return super().__contains__(key)


def _reading_all(name):
    def method(self, *arguments):
        # A FieldTree goes through the keys only to pick its own, and those picks are noted.
        if sys._getframe(1).f_code is not FieldTree._visit.__code__:
            self._read.add((self._path, True))
        return getattr(dict, name)(self, *arguments)

    return method


for _name in ("__iter__", "__eq__", "__ne__", "__or__", "keys", "values", "items", "copy"):
    setattr(Watched, _name, _reading_all(_name))


def view_paths(view, path):
    """pydantic reads a mapping without its methods, so the view's fields stand for that."""
    for field in view.model_fields.values():
        here = (*path, field.validation_alias or field.alias)
        types = typing.get_args(field.annotation) or (field.annotation,)
        inner = [each for each in types if isinstance(each, type) and issubclass(each, View)]
        if inner and typing.get_origin(field.annotation) is not list:
            yield from view_paths(inner[0], here)
        else:
            yield here


def in_each_target(rule, obj):
    """The object, and the part of it that the rule judges in each other place that it looks."""
    yield obj
    own = [target for target in rule.targets if target.kind.name == obj["kind"]]
    for target in rule.targets if own and own[0].at.path else ():
        kind, part = target.kind, own[0].at.read(obj)
        other = {"apiVersion": f"{kind.group}/{kind.versions[0]}", "kind": kind.name}
        put(other, target.at.path, part or {})
        yield other | {"metadata": obj["metadata"]}


def writes():
    """Each example's objects as updates of each other, and as the ratchet has them: created."""
    for rule in BUILT_IN.rules:
        example = Example.of(rule).parts
        objects = [example[part] for part in ("old", "failing", "passing") if part in example]
        settings = Settings.model_validate(example.get("configuration", {}))
        cluster = ObjectSet(example.get("cluster", ()), complete=True)
        for obj in (each for given in objects for each in in_each_target(rule, given)):
            for old in (None, *(each for each in objects if each["kind"] == obj["kind"])):
                request = request_for(obj, old=old, user="someone")
                kind = rules_of_kind(BUILT_IN, METAL3, request.group, request.version, request.kind)
                if kind.converter:
                    request = to_new_version(request, kind.converter)
                yield kind, Context(request, cluster, settings)


@pytest.fixture(scope="module")
def all_writes():
    return list(writes())


@pytest.fixture(autouse=True)
def no_move(monkeypatch):
    """A move's excuse lasts, so no update can change a verdict through the marks of one."""
    monkeypatch.setattr(moves, "is_moved_or_restored", lambda request: False)


def undeclared_reads(rule, all_writes):
    found, runs = set(), 0
    for kind, context in all_writes:
        for at in (each.at for each in kind.on_update if rule.id in {r.id for r in each.rules}):
            request, read = context.request, set()
            view, _ = read_view(rule.view, at.read(request.object))
            watched = replace(request, object=Watched(request.object, read))
            with suppress(FactsMissing):
                list(rule.check(view, replace(context, request=watched, at=at)))
            runs += 1
            if rule.inputs.old_clients_only and request.written_version != "v1beta1":
                found |= {path for path, _ in read}
            if rule.id in CONVERTS_IT:
                read -= {((), True)}
                read = {each for each in read if each[0][0] != "metadata"}
            read |= {(path, True) for path in view_paths(rule.view, at.path)}
            declared = [field.path for field in rule.inputs.from_root(at)]
            declared += [*NEVER_CHANGED, DRY_RUN_MARK]
            found |= {path for path, whole in read if not covers(declared, path, whole)}
    assert runs, "no example reaches this rule"
    return sorted(str(Field(path)) for path in found)


def covers(declared, path, whole):
    if path[:2] == ("metadata", "annotations") and path[2:] and is_note(path[2]):
        return True
    within = any(path[: len(each)] == each for each in declared)
    return within or (not whole and any(each[: len(path)] == path for each in declared))


@pytest.mark.parametrize("rule", ON_UPDATE, ids=lambda rule: rule.id)
def test_a_rule_reads_only_what_it_declares(rule, all_writes):
    assert undeclared_reads(rule, all_writes) == []


@pytest.mark.parametrize(
    ("rule_id", "inputs", "missed"),
    [
        pytest.param("imds-policy-tokens", Inputs(), "spec.providerID", id="an excuse"),
        pytest.param(
            "class-namespace",
            Inputs((Field.at("classRef"), Field.at("class"))),
            "spec.topology.classNamespace",
            id="a field of its view",
        ),
    ],
)
def test_a_rule_that_declares_too_little_is_found_out(all_writes, rule_id, inputs, missed):
    rule = replace(BUILT_IN.by_id[rule_id], inputs=inputs)

    assert missed in undeclared_reads(rule, all_writes)
