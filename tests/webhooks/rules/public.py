"""The public manifests in ../shared, ready to apply."""

import csv
import re

from keelhook.objects.documents.reader import read_documents
from tests.support.shared import shared

_VARIABLE = re.compile(r"\$\{(\w+)(?::?[-=]((?:[^{}]|\$\{\w+\})*)|#v)?\}")
_VALUES = {
    "NAMESPACE": "default",
    "_URL": "https://images.test/node.raw",
    "_CHECKSUM": "https://images.test/node.sum",
    "_CHECKSUM_TYPE": "sha256",
    "IMAGE_FORMAT": "raw",
    "_PORT": "6443",
    "_COUNT": "1",
    "_TIMEOUT": "0",
    "_CIDR": "192.0.2.0/24",
    "_VERSION": "v1.34.0",
    "_EXTRA_CONFIG": "",
}


def filled(text):
    """As clusterctl would fill its variables, and a reader its <PLACEHOLDERS>."""

    def value(match):
        name, default = match.groups()
        if default is not None:
            return _VARIABLE.sub(value, default)
        made_up = name.lower().replace("_", "-")
        return next((known for end, known in _VALUES.items() if name.endswith(end)), made_up)

    text = re.sub(r"<([A-Z][A-Z0-9_]*)>", r"${\1}", text)
    return _VARIABLE.sub(value, text)


def public_documents(kinds):
    """Those that a bare API server accepts, each with its file and number."""
    with shared("manifests", "verdicts.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for row in rows:
        if row["verdict"] in ("accepted", "rejected-strict-only") and row["kind"] in kinds:
            text = filled(shared("manifests", row["file"]).read_text())
            obj = read_documents(text.encode())[int(row["doc"])].value
            assert obj["kind"] == row["kind"]
            yield f"{row['file']}#{row['doc']}", obj
