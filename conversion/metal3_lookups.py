"""Released functions that ask about a Metal3 kind by its name. New code asks a `Table`."""

from keelhook.conversion import METAL3, V1BETA1, V1BETA2, Limit
from keelhook.conversion.declarations import Difference
from keelhook.conversion.paths import Names, split


def spec_of(kind: str) -> tuple[str, Names]:
    """The kind whose spec this kind holds, and where it holds it."""
    if kind.endswith("Template") and kind != "Metal3DataTemplate":
        return kind.removesuffix("Template"), ("spec", "template", "spec")
    return kind, ("spec",)


def differences(kind: str, going_up: bool) -> list[Difference]:
    tables = (table for table in METAL3 if table.kind == kind)
    return [each for table in tables for each in table.differences((V1BETA1, V1BETA2)[going_up])]


def limit_at(place: str) -> Limit | None:
    """v1beta2's bounds for a dotted path from a spec, in which `#` is any index."""
    path = split(place.replace("#", "*"))
    limits = (table.limits(V1BETA2).get((*spec_of(table.kind)[1], *path)) for table in METAL3)
    return next(filter(None, limits), None)
