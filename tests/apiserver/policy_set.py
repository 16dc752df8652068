"""Policies that between them use every feature, and seeded objects for them to judge."""

import copy

from keelhook.objects.paths import with_value

ADMISSION = "admissionregistration.k8s.io/v1"
GROUP = "policy.example.com"
METAL3 = "infrastructure.cluster.x-k8s.io"


def crd(kind, plural, scope):
    part = {"name": {"type": "string"}, "weight": {"type": "integer", "default": 1}}
    spec = {
        "size": {"type": "integer"},
        "colour": {"type": "string", "default": "grey"},
        "note": {"type": "string"},
        "parts": {"type": "array", "items": {"type": "object", "properties": part}},
    }
    open_status = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    fields = {"spec": {"type": "object", "properties": spec}, "status": open_status}
    version = {
        "served": True,
        "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": {"type": "object", "properties": fields}},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [
                version | {"name": name, "storage": name == "v1"} for name in ("v1", "v2")
            ],
        },
    }


def core(kind, name, namespace=None, labels=None, **body):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **body}


def rule(resources="widgets", group=GROUP, version="*", operation="*", **more):
    lists = {"apiGroups": group, "apiVersions": version, "operations": operation}
    return {key: [value] for key, value in lists.items()} | {"resources": [resources], **more}


def policy(name, *validations, rules=None, match=None, bind=None, action="Warn", **spec):
    """A policy and its binding. A validation may be just its expression."""
    spec["matchConstraints"] = {"resourceRules": rules or [rule()], **(match or {})}
    spec["validations"] = [
        {"expression": each} if isinstance(each, str) else each for each in validations
    ]
    binding = {"policyName": name, "validationActions": [action], **(bind or {})}
    return [
        {"apiVersion": ADMISSION, "kind": kind, "metadata": {"name": name}, "spec": body}
        for kind, body in (
            ("ValidatingAdmissionPolicy", spec),
            ("ValidatingAdmissionPolicyBinding", binding),
        )
    ]


def named(**expressions):
    return [{"name": name, "expression": source} for name, source in expressions.items()]


def showing(source, unless="false", **more):
    """A validation whose message is a value, so that the values are compared too."""
    return {"expression": unless, "messageExpression": f"string({source})", **more}


def param_ref(missing="Allow", **ref):
    return {"paramRef": {"parameterNotFoundAction": missing, **ref}}


def term(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": [*values]}]}


def labelled(value):
    return {"objectSelector": {"matchLabels": {"case": value}}}


CRDS = [crd("Widget", "widgets", "Namespaced"), crd("Goose", "geese", "Cluster")]
NAMESPACES = ["policy-prod", "policy-dev", "policy-bare"]
FACTS = [
    core("Namespace", "policy-prod", labels={"stage": "prod", "quota": "3"}),
    core("Namespace", "policy-dev", labels={"stage": "dev"}),
    core("Namespace", "policy-bare"),
    core("ConfigMap", "limit", "policy-prod", {"limits": "yes"}, data={"most": "2"}),
    core("ConfigMap", "other", "policy-prod", {"limits": "yes"}, data={"most": "6"}),
    core("ConfigMap", "limit", "policy-dev", data={"most": "many"}),
]

ANY = [rule("*")]
TEMPLATES = "metal3machinetemplates"
CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap"}
NAMESPACE = {"apiVersion": "v1", "kind": "Namespace"}
SIZE = "object.?spec.?size.orValue(0)"
SMALL = {"expression": f"{SIZE} < 5", "message": "big"}
CAP = showing("params.metadata.name + params.data.most", f"{SIZE} <= int(params.data.most)")
IMAGE = "object.spec.template.spec.image"
POLICIES = [
    # Rules.
    *policy("exact", SMALL, rules=[rule(version="v2")], match={"matchPolicy": "Exact"}),
    *policy(
        "equivalent",
        showing(
            "[string(object.apiVersion), request.kind.version, request.resource.version,"
            " request.requestKind.version, request.requestResource.resource].join(' ')"
        ),
        rules=[rule("*", version="v2")],
        matchConditions=named(written=f"request.resource.version == 'v1' || {SIZE} == 1"),
    ),
    *policy("names", SMALL, rules=[rule("*/*", resourceNames=["one", "two"])]),
    *policy("cluster", SMALL, rules=[rule("*", scope="Cluster")]),
    *policy("namespaced", SMALL, rules=[rule("*", scope="Namespaced", operation="CREATE")]),
    *policy("status", "false", rules=[rule("widgets/status"), rule(operation="DELETE")]),
    *policy(
        "exclude",
        SMALL,
        rules=ANY,
        match={"excludeResourceRules": [rule(version="v1", resourceNames=["one"])]},
        bind={"matchResources": {"excludeResourceRules": [rule("geese")]}},
    ),
    # Selectors.
    *policy("prod", SMALL, rules=ANY, match={"namespaceSelector": term("stage", "In", "prod")}),
    *policy(
        "tier",
        SMALL,
        match={"objectSelector": term("tier", "Exists")},
        bind={"matchResources": {"namespaceSelector": term("stage", "NotIn", "dev")}},
    ),
    *policy(
        "built-in",
        showing("request.?namespace.orValue('-') + ' ' + request.name", "namespaceObject != null"),
        "object.metadata.labels['kubernetes.io/metadata.name'] == object.metadata.name",
        rules=[rule("*", group="", operation="CREATE")],
        match={
            "objectSelector": term("tier", "Exists"),
            "namespaceSelector": term("a", "DoesNotExist"),
        },
    ),
    # Conditions, variables and failure policies.
    *policy(
        "conditions",
        SMALL,
        matchConditions=named(
            a="object.spec.note != 'skip'", b=f"{SIZE} != 7", c="namespaceObject == null"
        ),
    ),
    *policy(
        "ignored",
        "object.spec.size < 5",
        failurePolicy="Ignore",
        matchConditions=named(a="object.spec.note != 'skip'"),
    ),
    *policy(
        "variables",
        showing("string(variables.total)", "!has(variables.spec.parts) || variables.total < 3"),
        "has(variables.weights)",
        variables=named(
            spec="object.spec",
            unused="object.nothing",
            weights="variables.spec.parts.map(part, part.weight)",
            total="variables.weights.sum() // of variables.weights",
        ),
    ),
    *policy("defaults", showing("object.spec.colour", "!has(object.status) && !has(object.spec)")),
    *policy(
        "messages",
        showing("object.spec.note", message="fallback"),
        showing("object.spec.note", f"{SIZE} != 1"),
    ),
    *policy(
        "old",
        showing("request.operation", f"oldObject.?spec.?size.orValue(3) <= {SIZE}"),
        f"{SIZE} != 9 || has(oldObject.spec) || oldObject.spec.size == 1",
    ),
    *policy(
        "namespace",
        showing(
            "namespaceObject.metadata.name + object.metadata.namespace",
            f"{SIZE} <= int(namespaceObject.metadata.labels.quota)",
        ),
        rules=ANY,
    ),
    # Params.
    *policy("by-name", CAP, paramKind=CONFIG_MAP, bind=param_ref(name="limit")),
    *policy(
        "by-labels",
        CAP,
        rules=ANY,
        paramKind=CONFIG_MAP,
        bind=param_ref(namespace="policy-prod", selector={"matchLabels": {"limits": "yes"}}),
    ),
    *policy(
        "root-param",
        showing("params.kind + params.metadata.labels.stage", f"{SIZE} != 1"),
        paramKind=NAMESPACE,
        bind=param_ref(name="policy-dev"),
    ),
    *policy("no-ref", f"params != null || {SIZE} != 3", paramKind=CONFIG_MAP),
    # These refuse a write even though their bindings only warn.
    *policy(
        "not-found",
        "true",
        rules=ANY,
        match=labelled("not-found"),
        paramKind=CONFIG_MAP,
        bind=param_ref("Deny", name="limit"),
    ),
    *policy(
        "misplaced",
        "true",
        match=labelled("misplaced"),
        paramKind=NAMESPACE,
        bind=param_ref(name="policy-dev", namespace="policy-dev"),
    ),
    *policy(
        "unserved",
        "true",
        match=labelled("unserved"),
        paramKind={"apiVersion": f"{GROUP}/v1", "kind": "Absent"},
        bind=param_ref(name="limit"),
    ),
    *policy(
        "annotation",
        match=labelled("annotation"),
        auditAnnotations=[{"key": "note", "valueExpression": "string(object.spec.note)"}],
    ),
    # Actions.
    *policy(
        "deny",
        showing("'red'", "object.?spec.?colour.orValue('') != 'red'", reason="Forbidden"),
        rules=ANY,
        action="Deny",
    ),
    *policy("audit", SMALL, action="Audit"),
    # What only the API server knows.
    *policy(
        "writer",
        f"{SIZE} != 7 || request.userInfo.username == 'nobody'",
        f"{SIZE} != 9 || !authorizer.group('').resource('pods').check('get').allowed()",
        f"{SIZE} != 8 || !has(object.metadata.uid)",
    ),
    # Conversion, in both directions.
    *policy(
        "up",
        showing(f"{IMAGE}.diskFormat"),
        showing("object.spec.template.spec.automatedCleaningMode"),
        showing("oldObject.spec.template.spec.image.diskFormat + '!'", "oldObject == null"),
        rules=[rule(TEMPLATES, METAL3, "v1beta2")],
    ),
    *policy("down", showing(f"{IMAGE}.format"), rules=[rule(TEMPLATES, METAL3, "v1beta1")]),
]

_LABELS = {
    ("metadata", "labels", "tier"): ["gold", ""],
    ("metadata", "labels", "case"): ["not-found", "misplaced", "unserved", "annotation"],
}
_CUSTOM = _LABELS | {
    ("spec", "size"): [0, 1, 3, 5, 7, 8, 9],
    ("spec", "colour"): ["red", "blue", None],
    ("spec", "note"): ["skip", " padded ", "two\nlines", "", "x" * 6000, None],
    ("spec", "parts"): [[], [{"name": "a"}], [{"weight": 2}, {}], [{"weight": 9}]],
    ("status",): [{"ready": True}],
}


def draw(random):
    """An object with some of its fields set at random."""
    kind = random.choice([*["Widget"] * 6, "Goose", "Goose", "Template", "Template", "core"])
    name, namespace = random.choice(["one", "two", "three"]), random.choice(NAMESPACES)
    if kind == "core":
        obj = random.choice([core("Namespace", name), core("ConfigMap", name, namespace)])
        return _edited(obj, _LABELS, random)
    if kind == "Template":
        return _template(name, namespace, random)
    obj = core(kind, name, namespace if kind == "Widget" else None)
    return _edited(obj | {"apiVersion": f"{GROUP}/v{random.choice('12')}"}, _CUSTOM, random)


def _template(name, namespace, random):
    version, key = random.choice([("v1beta1", "format"), ("v1beta2", "diskFormat")])
    url = f"https://{random.choice(['mirror', 'images'])}.example.com/node"
    spec = {"image": {"url": url, "checksum": f"{url}.sha256sum"}}
    choices = {("image", key): ["raw", "qcow2"], ("automatedCleaningMode",): ["disabled"]}
    body = {"template": {"spec": _edited(spec, choices, random)}}
    obj = core("Metal3MachineTemplate", name, namespace, spec=body)
    return obj | {"apiVersion": f"{METAL3}/{version}"}


def _edited(obj, choices, random):
    for path, values in choices.items():
        if random.random() < (0.25 if path[-1] == "case" else 0.65):
            obj = with_value(obj, path, copy.deepcopy(random.choice(values)))
    return obj
