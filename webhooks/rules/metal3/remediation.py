"""Metal3Remediation and Metal3RemediationTemplate."""

from collections.abc import Iterator

from keelhook import conversion
from keelhook.objects import durations
from keelhook.objects.fields import SPEC, TEMPLATE_SPEC, Field
from keelhook.objects.paths import Json
from keelhook.webhooks.model.faults import Fault, Mode, Reason, one_of
from keelhook.webhooks.model.kinds import METAL3_REMEDIATION, METAL3_REMEDIATION_TEMPLATE
from keelhook.webhooks.model.rule import Context, Mutator, Rule, Target
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.metal3.versions import written_as_v1beta1

_STRATEGY = Field.at("strategy")
_REBOOT = "Reboot"
_SHORTEST_TIMEOUT = 100
_DEFAULT_TIMEOUT = 600


class Strategy(View):
    type: str = ""
    timeout_seconds: int = 0
    retry_limit: int = 1


class RemediationSpec(View):
    strategy: Strategy | None = None


def strategy_is_workable(spec: RemediationSpec, context: Context) -> Iterator[Fault]:
    """A remediation reboots, at least once, and waits 100 seconds or more for the host.

    Reboot is the only strategy that Metal3 has. With a shorter timeout a server is given up on
    while it is still starting.
    """
    strategy = spec.strategy
    if strategy is None:
        return
    fix = f"allow at least {_SHORTEST_TIMEOUT} seconds"
    if strategy.timeout_seconds and strategy.timeout_seconds < _SHORTEST_TIMEOUT:
        message = f"{strategy.timeout_seconds} s is too short for a reboot; {fix}"
        yield Fault(_STRATEGY / "timeoutSeconds", message)
    elif written := _short_v1beta1_timeout(context, context.at):
        message = f"{quote(written)} is too short for a reboot; {fix}"
        yield Fault(_STRATEGY / "timeoutSeconds", message, value=written)
    if strategy.type:
        yield from one_of(_STRATEGY / "type", strategy.type, (_REBOOT,))
    else:
        message = f'the strategy has no type; use "{_REBOOT}"'
        yield Fault(_STRATEGY / "type", message, Reason.REQUIRED)
    if strategy.retry_limit < 1:
        message = f"{strategy.retry_limit} allows no attempt; use 1 or more"
        yield Fault(_STRATEGY / "retryLimit", message)


def timeout_is_a_duration(spec: RemediationSpec, context: Context) -> Iterator[Fault]:
    """A v1beta1 remediation's `timeout` should be a duration with a unit, such as `300s`.

    The schema takes any text. v1beta2 cannot hold it, so the default of 600 seconds applies
    instead, and a CAPM3 that still reads v1beta1 cannot read the object at all.
    """
    timeout = _v1beta1_timeout(context, context.at)
    if timeout is not None and durations.parse(timeout) is None:
        message = f'{quote(timeout)} is not a duration; give a number and a unit, such as "300s"'
        yield Fault(_STRATEGY / "timeoutSeconds", message, value=timeout)


def _v1beta1_timeout(context: Context, spec: Field) -> str | None:
    """The timeout as a v1beta1 client wrote it. Conversion keeps that text in a note."""
    if not written_as_v1beta1(context):
        return None
    written = conversion.convert(context.request.object, conversion.V1BETA1).object
    timeout = (spec / _STRATEGY / "timeout").read(written)
    return timeout if isinstance(timeout, str) else None


def _short_v1beta1_timeout(context: Context, spec: Field) -> str | None:
    """Finds `500ms` too, for which v1beta2 has no number. Zero asks for the default."""
    written = _v1beta1_timeout(context, spec)
    seconds = durations.parse(written) if written else None
    return written if seconds and seconds < _SHORTEST_TIMEOUT else None


def default_strategy(template: Json, context: Context) -> None:
    """Gives a template's strategy CAPM3's defaults: Reboot, 600 seconds, at least one attempt."""
    strategy = (TEMPLATE_SPEC / _STRATEGY).read(template)
    if not isinstance(strategy, dict) or context.request.keeps_spec:
        return
    if strategy.get("type") in (None, ""):
        strategy["type"] = _REBOOT
    # A default would hide a timeout that is too short from the rule that refuses it.
    if strategy.get("timeoutSeconds") in (None, 0) and not _short_v1beta1_timeout(
        context, TEMPLATE_SPEC
    ):
        strategy["timeoutSeconds"] = _DEFAULT_TIMEOUT
    retries = strategy.get("retryLimit")
    if retries is None or (type(retries) is int and retries < 1):
        strategy["retryLimit"] = 1


_REMEDIATIONS = (
    Target(METAL3_REMEDIATION, SPEC),
    Target(METAL3_REMEDIATION_TEMPLATE, TEMPLATE_SPEC),
)

RULES = (
    Rule("metal3-remediation", RemediationSpec, strategy_is_workable, _REMEDIATIONS),
    Rule(
        "metal3-v1beta1-timeout",
        RemediationSpec,
        timeout_is_a_duration,
        _REMEDIATIONS,
        mode=Mode.WARN,
    ),
)

MUTATORS = (
    Mutator(
        "metal3-remediation-defaults",
        default_strategy,
        (METAL3_REMEDIATION_TEMPLATE,),
        inputs=(SPEC,),
    ),
)
