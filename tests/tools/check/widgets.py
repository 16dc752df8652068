"""A CRD that uses each schema feature, and what `check` says of values for it."""

import pytest

CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, required: [ready], properties: {ready: {type: boolean}}}
          spec:
            type: object
            required: [mode]
            properties:
              mode: {type: string, enum: [Fast, Slow], default: Fast}
              size: {type: integer, minimum: 0, exclusiveMinimum: true, maximum: 9}
              small: {type: integer, format: int32}
              code: {type: string, pattern: '^[a-z]+$', maxLength: 3}
              id: {type: string, format: uuid}
              at: {type: string, format: date-time}
              address: {type: string, format: ipv4}
              maybe: {type: string, nullable: true}
              port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              sizes: {type: object, additionalProperties: {type: integer}}
              tags: {type: array, minItems: 1, items: {type: string}, x-kubernetes-list-type: set}
              either:
                type: object
                properties: {a: {type: string}, b: {type: string}}
                oneOf: [{required: [a]}, {required: [b]}]
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}}}
"""
UNKNOWN = "the CRD has no such field; remove it, or check its indentation"

_CASES = {
    "spec: {}": None,
    "spec: {mode: null, size: null, maybe: null}": None,
    "spec: {size: 9.0, port: http, free: {any: [1]}, sizes: {a: 1}, either: {a: x}}": None,
    "spec: {at: 2026-01-01T00:00:00Z, address: 10.0.0.1}": None,
    "spec: {id: 123e4567-e89b-12d3-a456-426614174000}": None,
    "status: {}": None,
    "status: {odd: 1}": f"status.odd: {UNKNOWN}",
    "spec: {sise: 1}": 'spec.sise: the CRD has no such field; did you mean "size"?',
    "spec: {parts: [{name: a, odd: 1}]}": f"spec.parts[0].odd: {UNKNOWN}",
    "spec: []": "spec: is a list, but must be a mapping",
    "spec: {mode: fast}": 'spec.mode: "fast" is not supported; use "Fast"',
    "spec: {mode: on}": "spec.mode: true must be text; put it in quotes",
    "spec: {size: 0}": "spec.size: 0 is out of range; use more than 0",
    "spec: {size: 10}": "spec.size: 10 is out of range; use at most 9",
    "spec: {size: '1'}": 'spec.size: "1" must be a whole number',
    "spec: {small: 2147483647}": None,
    "spec: {small: -2147483648}": None,
    'spec: {code: "a\\n"}': 'spec.code: "a\\n" must match ^[a-z]+$',
    "spec: {code: abcd}": "spec.code: must have at most 3 characters, not 4",
    "spec: {id: x}": 'spec.id: "x" must have the format uuid',
    "spec: {at: 2026-01-01}": 'spec.at: "2026-01-01" must have the format date-time',
    "spec: {address: 10.0.0}": 'spec.address: "10.0.0" must have the format ipv4',
    "spec: {port: true}": "spec.port: true must be a whole number or text",
    "spec: {sizes: {a: b}}": 'spec.sizes.a: "b" must be a whole number',
    "spec: {tags: []}": "spec.tags: must have at least 1 item, not 0",
    "spec: {tags: [null]}": "spec.tags[0]: null must be text",
    "spec: {tags: [a, a]}": "spec.tags[1]: repeats item 0; keep one of them",
    "spec: {parts: [{}]}": "spec.parts[0].name: is required; add it",
    "spec: {parts: [{name: a}, {name: a}]}": (
        "spec.parts[1]: has the same name as item 0; keep one of them"
    ),
    "spec: {either: {a: x, b: z}}": (
        "spec.either: does not satisfy the schema's oneOf; see `kubectl explain` for this field"
    ),
    "  labels: {ready: yes}": "metadata.labels.ready: true must be text; put it in quotes",
    "  label: {}": 'metadata.label: the CRD has no such field; did you mean "labels"?',
    "---\n{apiVersion: example.com/v1, kind: Widget}": "metadata.name: is required; add it",
    "  creationTimestamp: null": None,
}
each_case = pytest.mark.parametrize(("lines", "message"), _CASES.items(), ids=list(_CASES))


def widget(lines):
    return f"apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: one\n{lines}\n"
