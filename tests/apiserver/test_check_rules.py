"""CEL rules, Kubernetes' functions and formats in `check`, held against a real API server."""

import json
import re
from contextlib import nullcontext

import pytest

from keelhook.tools.check.schema.cel.errors import EvaluationError
from keelhook.tools.check.schema.cel.expressions import compile_expression
from keelhook.tools.check.schema.formats import has_format
from tests.support.api import Refused
from tests.tools.check.checking import messages, report_on
from tests.tools.check.gadgets import CRD, each_case, gadget, parsed

#: Each gives text. They are all tried on every one of the samples.
EXPRESSIONS = [
    *(f"string({call}(self))" for call in ("isQuantity", "isURL", "isIP", "isCIDR", "isSemver")),
    *(f"string(quantity(self).{call}())" for call in ("isInteger", "asInteger")),
    "string(quantity(self).asApproximateFloat() > 1000.0)",
    "string(sign(quantity(self)))",
    "string(quantity(self) == quantity('1'))",
    "string(quantity(self).add(1).sub(quantity('500m')).compareTo(quantity('1.5')))",
    *(f"url(self).get{part}()" for part in ("Scheme", "Host", "Hostname", "Port", "EscapedPath")),
    "url(self).getQuery()[?'a'].orValue([]).size() == 2 ? 'two' : 'other'",
    "string(ip(self).family())",
    "string(ip.isCanonical(self))",
    *(
        f"string(ip(self).is{sort}())"
        for sort in [
            "Unspecified",
            "Loopback",
            "LinkLocalMulticast",
            "LinkLocalUnicast",
            "GlobalUnicast",
        ]
    ),
    "string(cidr('10.0.0.0/8').containsIP(ip(self)))",
    "string(cidr('10.0.0.0/8').containsCIDR(cidr(self)))",
    "string(cidr(self).masked() == cidr(self))",
    "string(cidr(self).prefixLength())",
    "string(cidr(self).ip() == ip('10.0.0.1'))",
    "string(isSemver(self, true))",
    "string(semver(self, true).minor())",
    "string(semver(self).compareTo(semver('1.2.3-rc.2')))",
    "self.find('[0-9]+')",
    "string(self.findAll('[0-9]*').size())",
    "string(self.findAll('[a-z]', 2).size())",
    "string(self.indexOf('.'))",
    "string(self.lastIndexOf('.'))",
    "string([1, size(self), 3].indexOf(3))",
    "string([size(self), 1].lastIndexOf(1))",
    "string([4, size(self)].isSorted())",
    "string([4, size(self)].max())",
    "string([1, size(self)].sum())",
    *(
        f"string(format.{name}().validate(self).hasValue())"
        for name in ("dns1123Label", "dns1123SubdomainPrefix", "dns1035Label", "qualifiedName")
    ),
    "string(format.named('labelValue').value().validate(self).hasValue())",
    "string(format.named(self).hasValue())",
]
FORMATS = """
    uri hostname ipv4 ipv6 cidr mac uuid uuid3 uuid4 uuid5 bsonobjectid hexcolor ssn byte date
    date-time duration password invented
"""
SAMPLES = """
    1 1000m 1.5Gi 1.5G 1Ki -1e3 1e-3 +.5 1. . Gi 1K 0.0000000001 8Ei 1e19 007 a- -a a.b A_b a/b uri
    é https://user@example.com:8443/a%2Fb/é?a=1&a=2#top HTTP://[::1]:80/ /path mailto:a http://a:b
    http://a/%zz example.com a-b a-b-c ab-c.example.com * 10.0.0.1 010.0.0.1 0.0.0.0 127.0.0.2
    169.254.0.1 224.0.0.5 255.255.255.255 ::1 2001:DB8::1 2001:db8:0:0:1:0:0:1 fe80::1 fe80::1%eth0
    ff02::1 ::ffff:10.0.0.1 10.0.0.1/16 10.0.0.0/7 10.0.0.0/08 10.0.0.0/33 ::/0 1.2.3 v1.2 01.2.3
    1.2.3-rc.10 1.2.3-rc.2+a 1.2.3-01 1.2-a 00:11:22:33:44:55 00-11-22-33-44-55 0011.2233.4455
    00:11:22:33:44 123e4567-e89b-42d3-a456-426614174000 123E4567E89B32D3A456426614174000
    507f1f77bcf86cd799439011 #fff 123-45-6789 123456789 aGk= aGk aA== 2024-02-29 2026-02-29
    2026-01-01T00:00:00.5+02:00 2026-01-01t00:00:00z 2026-01-01T24:00:00Z 2026-01-01T00:00:00 1h30m
    3days 3x
"""


def probe_crd():
    """Every rule fails, and its message is the value of one of the expressions."""
    rules = [
        {
            "rule": f"{index} < 0",
            "message": f"{index}!",
            "messageExpression": f"'{index}=%s'.format([{source}])",
        }
        for index, source in enumerate(EXPRESSIONS)
    ]
    fields = {name: {"type": "string", "format": name} for name in FORMATS.split()}
    fields["text"] = {"type": "string", "maxLength": 80, "x-kubernetes-validations": rules}
    crd = parsed(CRD.replace("adget", "auge"))
    version = crd["spec"]["versions"][0]
    version["schema"]["openAPIV3Schema"] = {"type": "object", "properties": fields}
    return crd


@pytest.fixture(scope="module", autouse=True)
def crds(stage):
    stage.install_crds([parsed(CRD), probe_crd()])


def causes(api, fields):
    obj = {"apiVersion": "example.com/v1", "kind": "Gauge", "metadata": {"name": "a"}, **fields}
    with pytest.raises(Refused, match=r"^422") as refused:
        api.create(obj, dryRun="All")
    return [cause for cause in refused.value.causes if "rules were not checked" not in cause]


@each_case
def test_the_api_server_refuses_what_check_refuses(api, lines, message):
    with pytest.raises(Refused, match=r"^(400|422)") if message else nullcontext():
        created = api.create(parsed(gadget(lines)), dryRun="All", fieldValidation="Strict")
        assert created["kind"] == "Gadget"


def test_functions_give_what_kubernetes_own_give(api):
    def value(source, text):
        try:
            return "=" + compile_expression(source, ["self"]).evaluate({"self": text})
        except EvaluationError:
            return "!"

    differences = []
    for text in ("", *SAMPLES.split()):
        for cause in causes(api, {"text": text}):
            index, theirs = re.search(r": (\d+)([=!].*)", cause).groups()
            source = EXPRESSIONS[int(index)]
            if (ours := value(source, text)) != theirs:
                differences.append(f"{source} of {text!r}: {ours}, not {theirs}")

    assert not differences, "\n".join(differences)


def test_formats_are_read_as_the_api_server_reads_them(api):
    differences = []
    for text in ("", *SAMPLES.split()):
        refused = {
            cause.split(":")[0] for cause in causes(api, dict.fromkeys(FORMATS.split(), text))
        }
        ours = {name for name in FORMATS.split() if not has_format(name, text)}
        differences += (f"{name} of {text!r}" for name in refused ^ ours)

    assert not differences, "\n".join(differences)


def test_the_saved_crds_of_a_cluster_serve_as_crds(api, tmp_path):
    (tmp_path / "crds.yaml").write_text(api.kubectl("get", "crds", "-o", "yaml").stdout)

    report = report_on(tmp_path, gadget("spec: {least: 6}"), crds=[tmp_path / "crds.yaml"])

    assert (messages(report), report.without_schema) == (["spec.least: must be at most 5"], 0)


def test_a_kind_that_the_cluster_lacks(stage, tmp_path):
    text = json.dumps(parsed(gadget("")) | {"kind": "Gadgt"})

    assert messages(report_on(tmp_path, text, kubeconfig=stage.kubeconfig)) == [
        'kind: "Gadgt" is no known kind of example.com; did you mean "Gadget"? '
        "If not, install its CRD"
    ]
