"""A CRD with CEL rules of every sort, and what `check` says of values for it."""

import pytest

from keelhook.objects.documents.reader import read_documents

CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations:
        - {rule: "self.metadata.name != 'taken'", message: the name is taken}
        properties:
          metadata: {type: object, properties: {name: {type: string, maxLength: 12}}}
          spec:
            type: object
            x-kubernetes-validations:
            - rule: "!has(self.least) || self.least <= self.most"
              messageExpression: "'must be at most %d'.format([self.most])"
              fieldPath: .least
            - {rule: "!has(self.__namespace__) || !has(self.x__dash__y)", message: not both}
            - {rule: "!has(self.start) || self.start < self.end", message: starts too late}
            - {rule: "!has(self.maybe) || self.maybe != ''", message: is empty}
            properties:
              replicas: {type: integer}
              least: {type: integer}
              most: {type: integer, default: 5}
              namespace: {type: string}
              x-y: {type: string}
              start: {type: string, format: date-time}
              end: {type: string, format: date-time}
              maybe: {type: string, nullable: true}
              choice: {type: string, nullable: true, enum: [a]}
              letters: {type: string, pattern: '^[[:alpha:]]+$'}
              step: {type: number, multipleOf: 0.1}
              filled: {type: array, items: {type: integer, default: 1}}
              open: {type: object, additionalProperties: true}
              wait:
                type: string
                format: duration
                x-kubernetes-validations: [{rule: "self <= duration('48h')"}]
              share:
                type: number
                x-kubernetes-validations: [{rule: "self * 2.0 < 5.0"}]
              blob:
                type: string
                format: byte
                x-kubernetes-validations: [{rule: "size(self) == 2"}]
              port:
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - {rule: "type(self) == int ? self > 0 : self.endsWith('%')", message: no port}
              mode:
                type: string
                maxLength: 9
                x-kubernetes-validations:
                - rule: "self != 'legacy' || oldSelf.orValue('') == 'legacy'"
                  optionalOldSelf: true
                  message: is only for old gadgets
              zones:
                type: array
                maxItems: 5
                items: {type: string, maxLength: 9}
                x-kubernetes-list-type: set
                x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]
              disks:
                type: array
                maxItems: 5
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  x-kubernetes-validations:
                  - {rule: self.size >= oldSelf.size, message: cannot shrink}
                  properties: {name: {type: string}, size: {type: integer}}
              inner:
                type: object
                x-kubernetes-embedded-resource: true
                x-kubernetes-preserve-unknown-fields: true
"""
_WORD = 'must be letters and digits, with "-", "_" or "." between them'

_CASES = {
    "spec: {least: 5, maybe: null, filled: [null], step: 0.3, share: 2, blob: aGk=}": None,
    "spec: {zones: [a], disks: [{name: a}], port: 10%, letters: Ab, wait: 2 days}": None,
    "spec: {least: 6}": "spec.least: must be at most 5",
    "spec: {namespace: a, x-y: b}": "spec: not both",
    "spec: {start: 2026-01-01T01:00:00+02:00, end: 2026-01-01T00:00:00Z}": None,
    "spec: {start: 2026-01-02T00:00:00Z, end: 2026-01-01T00:00:00Z}": "spec: starts too late",
    "spec: {start: 2026-01-01T00:00:00Z}": (
        'spec: the CRD\'s rule "starts too late" fails with an error: Key not found in map : "end"'
    ),
    "spec: {wait: 3d}": "spec.wait: breaks the CRD's rule self <= duration('48h')",
    "spec: {share: 3}": "spec.share: breaks the CRD's rule self * 2.0 < 5.0",
    "spec: {port: 0}": "spec.port: no port",
    "spec: {mode: legacy}": "spec.mode: is only for old gadgets",
    "spec: {letters: '123'}": 'spec.letters: "123" must match ^[[:alpha:]]+$',
    "spec: {choice: null}": 'spec.choice: null is not supported; use one of "a"',
    "spec: {step: 0.35}": "spec.step: 0.35 must be a multiple of 0.1",
    "spec: {replicas: -1}": "spec.replicas: -1 is out of range; use 0 to 2147483647",
    "spec: {open: {a: 1, b: [2]}}": None,
    "spec: {open: {a: {b: 1}}}": (
        "spec.open.a.b: the CRD has no such field; remove it, or check its indentation"
    ),
    "spec: {inner: {apiVersion: v1, kind: Any, metadata: {name: A_b}, data: 1}}": None,
    "spec: {inner: {apiVersion: v1}}": "spec.inner.kind: is required; add it",
    "spec: {inner: {apiVersion: v1, kind: A, metadata: {labels: {a: b c}}}}": (
        f'spec.inner.metadata.labels.a: "b c" {_WORD}'
    ),
    "  name: taken": "the name is taken",
    "  name: a-very-long-name": "metadata.name: must have at most 12 characters, not 16",
    "  labels: {site: north hall}": f'metadata.labels.site: "north hall" {_WORD}',
    "  labels: {a b: c}": f'metadata.labels.a b: the key "a b" {_WORD}',
    "  annotations: {Example.com/a: any text}": None,
    "  annotations: {a/b/c: d}": (
        'metadata.annotations[a/b/c]: the key "a/b/c" must have at most one "/", after a prefix '
        "such as example.com"
    ),
    "  finalizers: [example.com/-a]": (
        f'metadata.finalizers[0]: "example.com/-a" has a name after its prefix that {_WORD}'
    ),
    "  finalizers: [orphan, foregroundDeletion]": (
        'metadata.finalizers: has both "orphan" and "foregroundDeletion"; keep one'
    ),
}
each_case = pytest.mark.parametrize(("lines", "message"), _CASES.items(), ids=list(_CASES))


def gadget(lines, name="one"):
    named = "" if lines.startswith("  name:") else f"  name: {name}\n"
    return f"apiVersion: example.com/v1\nkind: Gadget\nmetadata:\n{named}{lines}\n"


def parsed(text):
    return read_documents(text.encode())[-1].value
