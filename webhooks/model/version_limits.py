"""What one version's schema refuses though the other's accepts it. Needs no CRD.

The conversion tables declare these limits, and this module words the faults.
"""

import re
from collections.abc import Iterator
from typing import Any

from keelhook.conversion import Limit, Table
from keelhook.objects.fields import Field
from keelhook.objects.paths import ABSENT, Json, Path
from keelhook.objects.variables import holds_variable
from keelhook.webhooks.model.faults import Fault, Reason
from keelhook.webhooks.model.urls import url_problem
from keelhook.webhooks.model.wording import either, quote


def limit_faults(table: Table, obj: Json) -> Iterator[Fault]:
    """For an object in either version of the table. Variables and repeated keys are not judged."""
    version = obj["apiVersion"].rpartition("/")[2]
    for path, value, limit in table.limited_fields(obj):
        if value is ABSENT:
            message = f"{version} requires it; {limit.advice or 'add it'}"
            yield Fault(Field.of(path), message, Reason.REQUIRED)
            continue
        breach = None if limit.format == "object" else _wrong_size(value, limit, version)
        if not breach and (limit.pattern or limit.format or limit.choices):
            breach = _wrong_form(path, value, limit, version)
        if breach and not holds_variable(value):
            yield Fault(Field.of(path), breach)


def _wrong_size(value: Any, limit: Limit, version: str) -> str | None:
    if isinstance(value, (str, list)):
        size = len(value)
    elif type(value) is int:
        size = value
    else:
        return None
    if size < limit.least:
        bound = f"needs at least {limit.least}"
    elif limit.most is not None and size > limit.most:
        bound = f"allows at most {limit.most}"
    else:
        return None
    if type(value) is int:
        return f"is {size}; {version} {bound}"
    return f"has {size} {'characters' if isinstance(value, str) else 'items'}; {version} {bound}"


def _wrong_form(path: Path, value: Any, limit: Limit, version: str) -> str | None:
    if limit.format == "object" and not isinstance(value, dict):
        *_, parent, name = (part for part in path if isinstance(part, str))
        place = f"a {parent.removesuffix('s')}'s {name}"
        return f"{version} takes only a mapping as {place}, not {quote(value)}"
    if not isinstance(value, str):
        return None
    if limit.choices and value not in limit.choices:
        return f"is {quote(value)}; {version} allows only {either(limit.choices)}"
    if limit.pattern and not re.fullmatch(limit.pattern, value):
        return f"{quote(value)} is not a name that {version} allows; it must match {limit.pattern}"
    if limit.format == "uri" and (why := url_problem(value)):
        return f"{quote(value)} is not a valid URL; {why}"
    return None
