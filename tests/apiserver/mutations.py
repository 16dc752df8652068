"""Seeded objects for any CRD schema, and random edits of them that may or may not be valid."""

import copy
import re
from functools import cache

from hypothesis import Phase, find, settings, strategies

from keelhook.objects.paths import value_at, walk, with_value
from keelhook.tools.check.schema.patterns import matches

RULES = "x-kubernetes-validations"
_TEXTS = [
    *("a", "b", "Ab", "a b", "a.b", "a/b", "a_b", "é", "a\n", "0", "123", "-1", "10%", "1Gi"),
    *(
        "100m",
        "1h",
        "90s",
        "10.0.0.1",
        "010.0.0.1",
        "10.0.0.0/8",
        "::1",
        "v1.30.0",
        "al2023@latest",
    ),
    *("https://example.com/a", "https://exa mple.com", "/path", "00:11:22:33:44:55", "aGk=", "aGk"),
    *("123e4567-e89b-12d3-a456-426614174000", "2026-01-01T00:00:00Z", "2026-02-30T00:00:00Z"),
    *("2026-01-01 00:00:00Z", "2026-01-01T00:00Z", "a.example.com/b", "kubernetes.io/cluster/a"),
]
_FORMATTED = {
    "uuid": "123e4567-e89b-12d3-a456-426614174000",
    "date-time": "2026-01-01T00:00:00Z",
    "uri": "https://example.com/a",
    "ipv4": "10.0.0.1",
    "byte": "aGk=",
}
_ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    2**31,
    2**63,
    "",
    [],
    [None],
    ["a"],
    [{}],
    {},
    {"a": "b"},
    {"a": None},
]
_OWNER = {"apiVersion": "v1", "kind": "Secret", "name": "a", "uid": "1"}


def places(schema, path=()):
    """Every field that the schema describes, as a path and a schema."""
    yield path, schema
    children = dict(schema.get("properties", {}))
    if "items" in schema:
        children[0] = schema["items"]
    if isinstance(schema.get("additionalProperties"), dict):
        children["a"] = schema["additionalProperties"]
    for key, child in children.items():
        yield from places(child, (*path, key))


@cache
def _text_matching(pattern):
    texts = strategies.from_regex(pattern.replace("(?i)", ""), fullmatch=True)
    first = settings(database=None, derandomize=True, phases=[Phase.generate])
    return find(texts, lambda text: text.isascii() and text.isprintable() and text, settings=first)


class Mutator:
    def __init__(self, schema, random):
        self._schema = schema
        self._random = random
        self._places = {
            path: each
            for path, each in places(schema)
            if path and path[0] not in ("apiVersion", "kind", "metadata")
        }
        ruled = {path for path, each in self._places.items() if RULES in each}
        self._near_rules = [
            path for path in self._places if {path, path[:-1], path[:-2]} & ruled
        ] or [*self._places]
        self._in_spec = [path for path in self._places if path[0] != "status"]
        rules = " ".join(rule["rule"] for _, each in places(schema) for rule in each.get(RULES, ()))
        self._words = sorted({*re.findall(r"""['"]([\w./@-]+)['"]""", rules)})

    def likely_valid(self, schema, fullness=0.15):
        """A value that has what the schema requires. Only its CEL rules are left to chance."""
        random, kind = self._random, schema.get("type")
        if "enum" in schema:
            return random.choice(schema["enum"])
        if kind == "array":
            length = max(schema.get("minItems", 0), random.choice([1, 1, 2]))
            return [self.likely_valid(schema["items"], fullness) for _ in range(length)]
        if kind == "object":
            return self._mapping(schema, fullness)
        if kind == "boolean":
            return random.random() < 0.5
        if kind in ("integer", "number"):
            return min(
                schema.get("minimum", 0) + random.choice([0, 1, 9]), schema.get("maximum", 1e9)
            )
        return _FORMATTED.get(schema.get("format")) or self._text(schema)

    def _mapping(self, schema, fullness):
        random = self._random
        if isinstance(each := schema.get("additionalProperties"), dict):
            return {random.choice(["a", "b", *self._words]): self.likely_valid(each, fullness)}
        fields = schema.get("properties", {})
        chosen = [key for key in fields if random.random() < fullness]
        chosen += random.sample([*fields], min(schema.get("minProperties", 0), len(fields)))
        return {
            key: self.likely_valid(fields.get(key, {}), fullness / 2)
            for key in (*schema.get("required", ()), *chosen)
        }

    def _text(self, schema):
        pattern = schema.get("pattern", "")
        own = re.findall(
            r"""['"]([\w./@-]+)['"]""", str([r["rule"] for r in schema.get(RULES, ())])
        )
        fitting = [
            text
            for text in self._random.choice([["a", "b"], _TEXTS, own or _TEXTS, self._words])
            or _TEXTS
            if matches(pattern, text) and len(text) >= schema.get("minLength", 0)
        ] or [text for text in _TEXTS if pattern and matches(pattern, text)]
        if fitting:
            return self._random.choice(fitting)
        return _text_matching(pattern) if pattern else "a" * schema.get("minLength", 1)

    def redrawn(self, mapping, schema, complaint):
        """A copy in which a field that the complaint names is new, or is gone."""
        fields = schema["properties"]
        key = self._random.choice([key for key in fields if key in complaint] or [*fields])
        if key in mapping and key not in schema.get("required", ()):
            return {other: value for other, value in mapping.items() if other != key}
        return mapping | {key: self.likely_valid(fields[key], 0.3)}

    def mutated(self, obj):
        """A copy with one edit."""
        edits = [self._add] * 4 + [self._spoil] * 3 + [self._remove, self._repeat, self._metadata]
        return self._random.choice(edits)(copy.deepcopy(obj))

    def _place(self, obj):
        """A field, and the object with whatever must stand around that field."""
        path = self._random.choice(self._random.choice([self._near_rules, self._in_spec]))
        for depth in range(1, len(path)):
            around = value_at(obj, path[:depth])
            if not (isinstance(around, dict | list) and around):
                obj = with_value(
                    obj, path[:depth], self.likely_valid(self._places[path[:depth]], 0)
                )
        return path, self._places[path], obj

    def _add(self, obj):
        path, schema, obj = self._place(obj)
        return with_value(obj, path, self.likely_valid(schema, self._random.choice([0.1, 0.5])))

    def _spoil(self, obj):
        random = self._random
        path, schema, obj = self._place(obj)
        step = random.choice([-1, 0, 1])
        near_bounds = [
            *(schema[key] + step for key in ("minimum", "maximum") if key in schema),
            *(
                "a" * min(schema[key] + step, 20_000)
                for key in ("minLength", "maxLength")
                if key in schema
            ),
            *(
                [self.likely_valid(schema["items"], 0) for _ in range(min(schema[key] + step, 120))]
                for key in ("minItems", "maxItems")
                if key in schema
            ),
            *([self.likely_valid(schema) | {"odd": 1}] if schema.get("type") == "object" else []),
        ]
        choices = random.choice(
            [near_bounds or _ODD, _ODD, _TEXTS if schema.get("type") == "string" else _ODD]
        )
        return with_value(obj, path, random.choice(choices))

    def _present(self, obj, wanted):
        found = [
            value
            for path, value in walk(obj)
            if path in self._places and isinstance(value, wanted) and value
        ]
        return self._random.choice(found) if found else None

    def _remove(self, obj):
        if mapping := self._present(obj, dict):
            del mapping[self._random.choice([*mapping])]
            return obj
        return {key: value for key, value in obj.items() if key != "spec"}

    def _repeat(self, obj):
        if items := self._present(obj, list):
            self._random.choice([items.reverse, lambda: items.append(items[0])])()
            return obj
        return self._add(obj)

    def _metadata(self, obj):
        random = self._random
        text = random.choice([*_TEXTS, "", "a" * 63, "a" * 64, "A.example.com/b", "a/b/c", "-a"])
        owner = _OWNER | random.choice([{"controller": True}, {"apiVersion": text}, {"odd": 1}])
        edits = [
            {"labels": {"a": text}},
            {"labels": {text: "a"}},
            {"annotations": {text: text}},
            {"finalizers": [text]},
            {"generateName": text},
            {"ownerReferences": [owner, owner | {"uid": "2"}]},
            {random.choice(["labels", "annotations", "finalizers", "odd"]): random.choice(_ODD)},
        ]
        return obj | {"metadata": obj["metadata"] | random.choice(edits)}
