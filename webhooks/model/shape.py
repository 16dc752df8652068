"""Rules about an object's shape, which hold for every kind."""

from keelhook.webhooks.model.faults import Mode
from keelhook.webhooks.model.rule import ShapeRule

_FILES = "in `check` and with curl"
_WITH_CRDS = "in `check`, with `--crds` or `--kubeconfig`"

WELL_FORMED = ShapeRule(
    "well-formed",
    "A field that another rule reads must have its type, or that rule could not judge it.\n\n"
    "An API server's schema usually refuses these first. Files, curl and values restored from\n"
    "conversion notes have no such guard.\n\n"
    "Admission also refuses an object that is nested more than 100 levels deep, or that holds\n"
    "more than 100,000 values in one top-level field, unless it was already so.",
    "wherever another rule does",
)
FOREIGN_FIELD = ShapeRule(
    "foreign-field",
    "A Metal3 manifest uses only the fields of its own apiVersion.\n\n"
    "The API server drops the other version's fields before any webhook sees them. This is what\n"
    "raising `apiVersion` by hand leaves behind.",
    _FILES,
)
REPEATED_KEY = ShapeRule(
    "repeated-key",
    "A mapping gives each key once.\n\n"
    "kubectl keeps the last value and drops the others before any webhook sees them.",
    _FILES,
)
UNKNOWN_FIELD = ShapeRule(
    "unknown-field",
    "A manifest uses only the fields that its CRD declares.\n\n"
    "The API server refuses any other field, or drops it without a word if the client is not\n"
    "strict.",
    _WITH_CRDS,
)
SCHEMA = ShapeRule(
    "schema",
    "A manifest's version is served, and its values satisfy the schema of its CRD.\n\n"
    "That includes the CRD's CEL rules (`x-kubernetes-validations`), which need the extra\n"
    "`keelhook[cel]`. The form of labels, annotation keys and finalizers is judged without a\n"
    "CRD too.",
    _WITH_CRDS,
)
DEPRECATED_VERSION = ShapeRule(
    "deprecated-version",
    "Cluster API's and the providers' objects neither use an old version nor refer to one.\n\n"
    "Cluster API plans to stop serving v1beta1 in April 2027. Which version is the newest comes\n"
    "from `--crds` or the cluster, or else from Keelhook's table of the providers' releases.\n"
    "A file goes by its apiVersion, and a stored object by each field manager's last write.",
    "in `check` and `audit`",
    Mode.AUDIT,
)

RULES = (WELL_FORMED, FOREIGN_FIELD, REPEATED_KEY, UNKNOWN_FIELD, SCHEMA, DEPRECATED_VERSION)
