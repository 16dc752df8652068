"""The options of EC2's instance metadata service (IMDS), on node classes, machines and pools."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from keelhook.objects.fields import ROOT, Field, text_at
from keelhook.objects.paths import Json
from keelhook.objects.variables import holds_variable
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason, one_of
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.rule import CREATE, Context, Mutator, Notice, Rule, Target
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import either, nearest, quote
from keelhook.webhooks.rules.imds.dialects import (
    AWS_MACHINE,
    BLOCK_NAMES,
    FEATURE_BY_KEY,
    HOLDERS,
    HOPS,
    KARPENTER,
    MOST_HOPS,
    OPENSHIFT_NODE_CLASS,
    Feature,
    Options,
    intended_state,
)

_HOPS_TO_A_POD = 2
_TOKEN_POLICY = "imds-policy-tokens"
_PROVIDER_ID = Field.at("spec.providerID")


def effective_metadata_options(obj: Json) -> Json:
    """The Karpenter options that an OpenshiftEC2NodeClass results in. Invalid ones are None."""
    options = Options.of(OPENSHIFT_NODE_CLASS.name, obj)
    effective: Json = {}
    for feature, switch in KARPENTER.switches.items():
        state = options.state(feature)
        effective[switch.key] = None if state is None else switch.spell(state)
    return {**effective, HOPS: options.hops}


def _options(context: Context) -> Options:
    return Options.of(context.request.kind, context.request.object)


def values_are_supported(view: View, context: Context) -> Iterator[Fault]:
    """Each metadata option has one of its kind's own values, in the exact case.

    HyperShift writes `Required` where Karpenter and CAPA write `required`, and `None` where
    they write `disabled`. For another project's spelling, the message gives the right one.
    """
    options = _options(context)
    for feature, switch in options.holder.dialect.switches.items():
        if options.state(feature) is not None:
            continue
        value, choices = options.written[switch.key], (switch.on, switch.off)
        meant = intended_state(feature, value)
        if meant is None and isinstance(value, str):
            yield from one_of(ROOT / switch.key, value, choices)
        else:
            fix = either(choices) if meant is None else quote(switch.spell(meant))
            message = f"{quote(value)} is not supported; use {fix}"
            yield Fault(ROOT / switch.key, message, Reason.NOT_SUPPORTED)


def hop_limit_is_in_range(view: View, context: Context) -> Iterator[Fault]:
    """The hop limit is a whole number from 1 to 64.

    EC2 refuses to launch an instance with any other.
    """
    options = _options(context)
    if options.hops is not None:
        return
    value = options.written[HOPS]
    if type(value) is int:
        yield Fault(ROOT / HOPS, f"{quote(value)} is out of range; use 1 to {MOST_HOPS}")
    else:
        fix = f"use 1 to {MOST_HOPS}" + (", without quotes" if isinstance(value, str) else "")
        yield Fault(ROOT / HOPS, f"{quote(value)} is not a whole number; {fix}", Reason.WRONG_TYPE)


def block_is_not_empty(view: View, context: Context) -> Iterator[Fault]:
    """An OpenshiftEC2NodeClass's `metadataOptions` holds at least one option, or is left out.

    HyperShift's schema refuses an empty block, which Karpenter's and CAPA's fill with defaults.
    """
    options = _options(context)
    if options.present and not options.written:
        message = "the block is empty; set an option, or leave it out to get the defaults"
        yield Fault(ROOT, message, Reason.REQUIRED)


def keys_are_the_kinds_own(view: View, context: Context) -> Iterator[Fault]:
    """Metadata options use their kind's own keys, not obsolete ones or another kind's.

    Unless the client asks for strict validation, the API server drops such a key before any
    webhook sees it. `httpEndpoint: disabled` on an OpenshiftEC2NodeClass is then stored with
    the endpoint still on. Only `keelhook check` and curl can catch that.
    """
    options, request = _options(context), context.request
    block = options.holder.block
    parent, own_name = Field(block.segments[:-1]), block.segments[-1]
    for name in BLOCK_NAMES:
        if name != own_name and (parent / name).read(request.object) is not None:
            message = f"{request.kind} has no {quote(name)}; use {quote(own_name)}"
            yield Fault(parent / name, message, Reason.FORBIDDEN, name)
    own_keys = options.holder.dialect.defaults
    for key in options.written:
        if key not in own_keys and (fix := _key_fix(options, key, from_file=request.from_file)):
            message = f"{request.kind} has no option {quote(key)}; {fix}"
            yield Fault(block / key, message, Reason.FORBIDDEN, key)


def _key_fix(options: Options, key: str, *, from_file: bool) -> str | None:
    dialect, feature = options.holder.dialect, FEATURE_BY_KEY.get(key)
    if feature is None:
        # A key that survived the API server's pruning belongs to a newer CRD.
        meant = nearest(key, dialect.defaults) if from_file else None
        return meant and f"use {quote(meant)}"
    if feature not in dialect.switches:
        return "remove it"
    switch, state = dialect.switches[feature], intended_state(feature, options.written[key])
    if state is None:
        return f"use {quote(switch.key)}"
    return f"use {quote(f'{switch.key}: {switch.spell(state)}')}"


def tokens_are_not_optional(view: View, context: Context) -> Iterator[Fault]:
    """Optional tokens leave IMDSv1 open.

    Any pod, or any forged request, can then read the node's credentials, whatever the hop
    limit. In CAPA's block tokens are optional unless it says otherwise.
    """
    options = _options(context)
    if options.present and not context.settings.imds.require_v2:
        yield from _optional_tokens(options, "any pod can read the node's credentials")


def tokens_follow_policy(view: View, context: Context) -> Iterator[Fault | NotChecked]:
    """With `imds.requireIMDSv2` in the configuration, tokens must be required.

    The effective value is judged, so CAPA's default of optional tokens is refused, and so is a
    pool that leaves the choice to the account. A disabled endpoint passes. A new AWSMachine
    with a `providerID` has an instance already, so it is only warned for as long as it keeps one.
    """
    if context.settings.imds.require_v2:
        options = _options(context)
        faults = _optional_tokens(options, "this cluster requires IMDSv2")
        yield from _excusing_running_instances(faults, context)
        yield from _unfilled(options, options.switch(Feature.TOKENS).key)


def _has_instance(machine: Json) -> bool:
    """CAPA launches nothing for a machine with a `providerID`. It never reads `instanceID`."""
    return bool(text_at(_PROVIDER_ID, machine))


def _excusing_running_instances(faults: Iterable[Fault], context: Context) -> Iterable[Fault]:
    """A moved or restored AWSMachine, or a pool's mirror of an instance, launches nothing.

    Refusing it would leave the instance as it is, and stall the move or the pool.
    """
    request = context.request
    is_new_machine = request.kind == AWS_MACHINE.name and request.old is None and not request.stored
    if is_new_machine and _has_instance(request.object):
        return (replace(fault, excuse="its instance already runs") for fault in faults)
    return faults


def _optional_tokens(options: Options, why: str) -> Iterator[Fault]:
    switch = options.switch(Feature.TOKENS)
    if options.is_disabled or options.state(Feature.TOKENS) is not False:
        return
    if switch.key in options.written:
        found, reason = f"tokens are {quote(switch.off)}", Reason.INVALID
    elif options.is_left_to_ec2:
        found, reason = "tokens are left to the account's default", Reason.REQUIRED
    else:
        found, reason = f"tokens default to {quote(switch.off)}", Reason.REQUIRED
    yield Fault(
        ROOT / switch.key, f"{found}, and {why}; use {quote(switch.on)}", reason, switch.off
    )


def _unfilled(options: Options, key: str) -> Iterator[NotChecked]:
    if holds_variable(options.written.get(key)):
        yield NotChecked(ROOT / key, "it holds a variable")


def hops_end_at_pods(view: View, context: Context) -> Iterator[Fault]:
    """More than two hops lets the token travel beyond the node's own pods.

    One hop reaches the node and two reach its pods. More serves only nested networks.
    """
    options = _options(context)
    hops, cap = options.hops, context.settings.imds.max_hop_limit
    # A configured cap is the operator's own opinion, and replaces this one.
    if cap is None and hops and hops > _HOPS_TO_A_POD and not options.is_disabled:
        fix = f"use {_HOPS_TO_A_POD}, or 1 to keep pods out"
        yield Fault(ROOT / HOPS, f"{hops} hops reach beyond the node's pods; {fix}")


def hops_follow_policy(view: View, context: Context) -> Iterator[Fault]:
    """With `imds.maxHopLimit` in the configuration, the hop limit may not exceed it.

    The effective value is judged. A pool with no options leaves it to the account and the
    image, so it is refused. A disabled endpoint passes. A new AWSMachine with a `providerID` has
    an instance already, so it is only warned for as long as it keeps one.
    """
    if (cap := context.settings.imds.max_hop_limit) is not None:
        yield from _excusing_running_instances(_hops_over(cap, _options(context)), context)


def _hops_over(cap: int, options: Options) -> Iterator[Fault]:
    if options.is_disabled:
        return
    if options.is_left_to_ec2:
        message = f"the hop limit is left to the account's default; set it to at most {cap}"
        yield Fault(ROOT / HOPS, message, Reason.REQUIRED)
    elif options.hops and options.hops > cap:
        yield Fault(ROOT / HOPS, f"{options.hops} is over this cluster's limit; use at most {cap}")


def disabled_endpoint_stands_alone(view: View, context: Context) -> Iterator[Fault]:
    """Other options beside a disabled endpoint have no effect.

    They suggest that the endpoint was meant to stay on, and without it a node gets neither its
    user data nor its role. Defaults that the API server filled in are not reported.
    """
    options = _options(context)
    if not options.is_disabled:
        return
    dialect, endpoint = options.holder.dialect, options.switch(Feature.ENDPOINT)
    maybe_filled = dialect.fills_defaults and not context.request.from_file
    for key, default in dialect.defaults.items():
        value = options.written.get(key)
        if key != endpoint.key and value is not None and not (maybe_filled and value == default):
            why = f"{quote(value)} has no effect while {endpoint.key} is {quote(endpoint.off)}"
            yield Fault(ROOT / key, f"{why}; remove it, or turn the endpoint on")


def require_tokens_on_new_machines(machine: Json, context: Context) -> Iterator[Notice]:
    """With `imds.requireIMDSv2`, a new AWSMachine that has no options gets required tokens.

    Refusing it would stall every MachineSet whose template is older than the policy. This
    takes the place of a denial, so it happens only while the policy's rule denies. Node classes
    are never written to, since any change replaces their nodes.
    """
    spec = machine.get("spec")
    if not context.settings.imds.require_v2 or not isinstance(spec, dict):
        return
    # CAPA applies a machine's options to its live instance, whose software may need IMDSv1.
    if context.modes.get(_TOKEN_POLICY, Mode.DENY) is not Mode.DENY or _has_instance(machine):
        return
    if spec.get("instanceMetadataOptions") is None and not context.request.partial:
        spec["instanceMetadataOptions"] = {"httpTokens": "required"}
        yield Notice('spec.instanceMetadataOptions.httpTokens was set to "required" by policy')


_BLOCKS = tuple(Target(holder.kind, holder.block) for holder in HOLDERS.values())
_OBJECTS = tuple(Target(holder.kind) for holder in HOLDERS.values())
_HYPERSHIFT_BLOCK = tuple(target for target in _BLOCKS if target.kind is OPENSHIFT_NODE_CLASS)
_ANY_BLOCK = Inputs(
    tuple(
        Field(holder.block.segments[:-1]) / name
        for holder in HOLDERS.values()
        for name in BLOCK_NAMES
    )
)
# An update that takes a fault's excuse away is refused.
_WITH_EXCUSE = Inputs(elsewhere=(_PROVIDER_ID,))

# The keys differ by kind, so these rules read the block through its dialect, not through a view.
RULES = (
    Rule("imds-values", View, values_are_supported, _BLOCKS),
    Rule("imds-hop-limit", View, hop_limit_is_in_range, _BLOCKS),
    Rule("imds-empty-block", View, block_is_not_empty, _HYPERSHIFT_BLOCK),
    Rule("imds-keys", View, keys_are_the_kinds_own, _OBJECTS, inputs=_ANY_BLOCK),
    Rule("imds-optional-tokens", View, tokens_are_not_optional, _BLOCKS, mode=Mode.WARN),
    Rule("imds-many-hops", View, hops_end_at_pods, _BLOCKS, mode=Mode.WARN),
    Rule("imds-disabled-endpoint", View, disabled_endpoint_stands_alone, _BLOCKS, mode=Mode.WARN),
    Rule(_TOKEN_POLICY, View, tokens_follow_policy, _BLOCKS, inputs=_WITH_EXCUSE),
    Rule("imds-policy-hops", View, hops_follow_policy, _BLOCKS, inputs=_WITH_EXCUSE),
)

MUTATORS = (
    Mutator(
        "imds-policy-default", require_tokens_on_new_machines, (AWS_MACHINE,), operations=(CREATE,)
    ),
)
