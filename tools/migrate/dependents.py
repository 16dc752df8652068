"""Places outside Cluster API's objects where something else is written for an apiVersion.

A chart's values, a health expression or a policy breaks in silence if only the version is raised.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from keelhook.objects.documents.document import is_manifest
from keelhook.objects.paths import Json, Path, key_of, read, value_at, walk, with_value
from keelhook.tools.migrate.migration import Migration, Outcome

_REFERENCE = frozenset(
    {"apiVersion", "kind", "name", "namespace", "uid", "resourceVersion"}
    | {"controller", "blockOwnerDeletion"}
)
_BODY = ("metadata", "spec", "status")
#: By kind: the key below which an object holds a chart's values, or patches for its output.
_CHART_SETTINGS = {
    "HelmRelease": "spec",
    "HelmChart": "spec",
    "Bundle": "helm",
    "Release": "forProvider",
    "Application": "helm",
    "ApplicationSet": "helm",
}
_FOR_A_CHART = (
    "a chart's templates are written for this version; edit them together with these values, "
    "and prove the result with `keelhook compare`"
)
_FOR_SOME_TOOL = (
    "this is in no manifest, so whatever reads the file, such as a Helm chart, may be written for "
    "this version; edit both together, and prove the result with `keelhook compare`"
)
_FOR_EXPRESSIONS = (
    "its expressions read the status of this version, which has other fields and conditions in "
    "{version}; rewrite them, and the apiVersion with them"
)
_FOR_A_POLICY = (
    "the rule's patches and conditions are written for this version; "
    "rewrite them for {version}, and the apiVersion with them"
)
_FOR_NEIGHBOURS = (
    "this is neither an object nor a plain reference, so the fields around it may be written for "
    "this version; rewrite them for {version}, and the apiVersion with them"
)
#: In front of a string with a Kyverno {{ variable }}, it makes conversion decline to guess.
_UNKNOWN = "${kyverno}"

Convert = Callable[[Any, Path, Migration], Any]


class _Dependent(NamedTuple):
    at: Path
    #: Empty for a Kyverno generate rule, which is converted with its data.
    why_left: str


def convert_with_dependents(
    document: Any, migration: Migration, convert: Convert, *, is_chart_values: bool
) -> Any:
    """`convert` takes a value and its place. It is not shown what has to stay as it is."""
    found = [*_dependents(document, (), migration, _FOR_A_CHART * is_chart_values, None)]
    rest = document
    for at, _ in found:
        rest = with_value(rest, at, None)
    result = convert(rest, (), migration)
    for at, why_left in found:
        value = value_at(document, at)
        if why_left:
            message = f"this is left as it is: {why_left.format(version=migration.version)}"
            migration.report(Outcome.BY_HAND, (*at, "apiVersion"), message)
        else:
            value = _generate_rule(value, at, migration, convert)
        result = with_value(result, at, value)
    return result


def _dependents(
    value: Any, at: Path, migration: Migration, why_left: str, holder: Json | None
) -> Iterator[_Dependent]:
    """`why_left` holds for all that is below. `holder` is the nearest manifest above."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _dependents(item, (*at, index), migration, why_left, holder)
    if not isinstance(value, dict):
        return
    if migration.table_for(value):
        if not why_left and _is_in_policy(holder) and "generate" in at and "data" not in at:
            if isinstance(value.get("data"), dict):
                yield _Dependent(at, "")
            elif "data" in value:
                yield _Dependent(at, _FOR_A_POLICY)
        elif why := why_left or _why_left(value, at, migration, holder):
            yield _Dependent(at, why)
        return
    if not why_left and _is_converted_elsewhere(value):
        return
    is_holder = is_manifest(value) and not (_is_in_policy(holder) and "generate" in at)
    holder = value if is_holder and not value.keys().isdisjoint(_BODY) else holder
    for key, child in value.items():
        is_for_chart = _CHART_SETTINGS.get(key_of(holder, "kind")) == key
        why = _FOR_A_CHART if is_for_chart else why_left
        yield from _dependents(child, (*at, key), migration, why, holder)


def _why_left(value: Json, at: Path, migration: Migration, holder: Json | None) -> str:
    if not value.keys().isdisjoint(_BODY):
        is_listed = all(isinstance(part, int) or part == "items" for part in at)
        is_whole = is_listed or holder or migration.is_patch or read(value, ("metadata", "name"))
        return "" if is_whole else _FOR_SOME_TOOL
    if "healthCheckExprs" in at:
        return _FOR_EXPRESSIONS
    if _is_in_policy(holder) and "targets" in at:
        return _FOR_A_POLICY
    if holder is None and migration.is_patch:
        return ""
    if holder is None and at:
        return _FOR_SOME_TOOL
    # A patch may give a reference without its name.
    is_reference = "name" in value or not at or str(at[-1]).endswith("Ref")
    return "" if is_reference and value.keys() <= _REFERENCE else _FOR_NEIGHBOURS


def _is_converted_elsewhere(value: Json) -> bool:
    """Cluster API's objects, kustomizations and JSON patches: what they depend on is known."""
    group = key_of(value, "apiVersion").partition("/")[0]
    is_known = group.endswith(("cluster.x-k8s.io", "kustomize.config.k8s.io")) or group == "builtin"
    return is_known or value.keys() >= {"op", "path"}


def _is_in_policy(holder: Json | None) -> bool:
    return key_of(holder, "apiVersion").startswith("kyverno.io/")


def _generate_rule(rule: Json, at: Path, migration: Migration, convert: Convert) -> Json:
    """Kyverno joins the rule's apiVersion and kind to its data."""
    typed = {key: rule[key] for key in ("apiVersion", "kind")}
    data = _with_strings(rule["data"], lambda text: _UNKNOWN * ("{{" in text) + text)
    obj = convert({"metadata": {}, **data, **typed}, (*at, "data"), migration)
    obj = _with_strings(obj, lambda text: text.removeprefix(_UNKNOWN))
    migration.problems[:] = [
        each._replace(message=each.message.replace(_UNKNOWN, "")) for each in migration.problems
    ]
    data = {key: it for key, it in obj.items() if key in data or key not in (*typed, "metadata")}
    return rule | {"apiVersion": obj["apiVersion"], "data": data}


def _with_strings(value: Any, edit: Callable[[str], str]) -> Any:
    for path, text in [*walk(value)]:
        if isinstance(text, str) and (edited := edit(text)) != text:
            value = with_value(value, path, edited)
    return value
