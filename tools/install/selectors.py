"""Reads a label selector as kubectl's --selector spells it."""

import re

from keelhook.objects.errors import UserError
from keelhook.objects.fields import ROOT
from keelhook.objects.paths import Json
from keelhook.webhooks.model.selectors import LabelSelector

_WORD = r"[^\s!=(),]"
_COMMA_BETWEEN_TERMS = re.compile(r",(?![^(]*\))")
_EXISTENCE = re.compile(rf"(!?)\s*({_WORD}+)")
_COMPARISON = re.compile(rf"({_WORD}+)\s*(==|!=|=)\s*({_WORD}*)")
_MEMBERSHIP = re.compile(rf"({_WORD}+)\s+(in|notin)\s*\(([^()]+)\)")


def parse_selector(text: str) -> Json:
    """A LabelSelector. An empty text selects everything."""
    terms = _COMMA_BETWEEN_TERMS.split(text) if text.strip() else []
    labels: dict[str, str] = {}
    expressions = []
    for key, operator, values in (_requirement(term.strip()) for term in terms):
        if operator == "In" and len(values) == 1 and key not in labels:
            labels[key] = values[0]
        else:
            expressions.append({"key": key, "operator": operator} | _unless_empty(values=values))
    selector = _unless_empty(matchLabels=labels, matchExpressions=expressions)
    if fault := next(LabelSelector.model_validate(selector).faults(ROOT), None):
        raise UserError(f"--namespace-selector: {fault.message}")
    return selector


def spell_selector(selector: Json) -> str:
    terms = [f"{key}={value}" for key, value in selector.get("matchLabels", {}).items()]
    for each in selector.get("matchExpressions", []):
        key, operator = each["key"], each["operator"]
        if operator in ("In", "NotIn"):
            terms.append(f"{key} {operator.lower()} ({','.join(each['values'])})")
        else:
            terms.append(key if operator == "Exists" else f"!{key}")
    return ",".join(terms)


def _requirement(term: str) -> tuple[str, str, list[str]]:
    if found := _EXISTENCE.fullmatch(term):
        return found[2], "DoesNotExist" if found[1] else "Exists", []
    if found := _COMPARISON.fullmatch(term):
        return found[1], "NotIn" if found[2] == "!=" else "In", [found[3]]
    if found := _MEMBERSHIP.fullmatch(term):
        values = [value.strip() for value in found[3].split(",")]
        return found[1], "NotIn" if found[2] == "notin" else "In", values
    raise UserError(
        f'--namespace-selector cannot read "{term}"; write terms such as team=edge, team!=edge,'
        " team in (a,b), team or !team, with commas between them"
    )


def _unless_empty(**parts: object) -> Json:
    """The API server leaves empty parts out, and `status` compares with what it stores."""
    return {name: part for name, part in parts.items() if part}
