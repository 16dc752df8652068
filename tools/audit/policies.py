"""The kinds that `audit` lists for the sake of ValidatingAdmissionPolicies."""

from collections.abc import Sequence
from dataclasses import replace

from keelhook.objects.kinds import Kind
from keelhook.tools.check.policies.definitions import ResourceRule
from keelhook.tools.check.policies.matching import names_resource
from keelhook.tools.check.stored import refusal_as_failed_read
from keelhook.tools.discovery import Discovery
from keelhook.tools.report.model import UNREADABLE, ReportedFinding
from keelhook.webhooks.model.cluster import ReadFailed


def kinds_under_policy(
    rules: Sequence[ResourceRule], discovery: Discovery, problems: list[ReportedFinding]
) -> dict[str, Kind]:
    """By CRD name, each with a version that a rule names first."""
    rules = [rule for rule in rules if {"CREATE", "*"} & {*rule.operations}]
    kinds = {}
    for group in _groups(rules, discovery):
        try:
            with refusal_as_failed_read():
                served = discovery.kinds(group)
        except ReadFailed as error:
            message = f"cannot find the kinds of {group}, which a policy names: {error}"
            problems.append(ReportedFinding.unchecked(UNREADABLE, message, fails=True))
            continue
        for kind in served.values():
            if naming := [rule for rule in rules if names_resource(rule, group, kind.plural)]:
                named = {version for rule in naming for version in rule.api_versions}
                versions = sorted(kind.versions, key=lambda version: version not in named)
                kinds[kind.crd_name] = replace(kind, versions=tuple(versions))
    return kinds


def _groups(rules: Sequence[ResourceRule], discovery: Discovery) -> list[str]:
    named = {group for rule in rules for group in rule.api_groups}
    return sorted(discovery.groups() if "*" in named else named)
