"""The address pools that a Metal3DataTemplate names."""

import re
from collections.abc import Iterator

from keelhook.conversion.metal3 import POOL_GROUP
from keelhook.objects.fields import Field
from keelhook.objects.kinds import Kind, kind_named
from keelhook.objects.names import DNS_SUBDOMAIN
from keelhook.webhooks.model.checks import NO_NAMESPACE, namespace_is_known, repeats
from keelhook.webhooks.model.cluster import ObjectKey, Reads, prefetch
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason
from keelhook.webhooks.model.rule import Context
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.metal3.data_template import (
    METAL3_POOL,
    DataTemplateSpec,
    PoolUse,
    StaticNetwork,
    data_template_rule,
    field_at,
)
from keelhook.webhooks.rules.metal3.versions import written_as_v1beta1
from keelhook.webhooks.rules.moves import tolerated_in_a_move

IP_POOL = Kind(POOL_GROUP, "IPPool", "ippools", ("v1alpha1",))
_IN_CLUSTER = "ipam.cluster.x-k8s.io"
_IN_CLUSTER_VERSIONS = ("v1alpha2", "v1alpha1")
#: The kinds of pool that Keelhook may read, by their qualified names.
_READABLE = {
    f"{kind.name}.{kind.group}": kind
    for kind in (
        IP_POOL,
        kind_named(_IN_CLUSTER, "InClusterIPPool", *_IN_CLUSTER_VERSIONS),
        kind_named(_IN_CLUSTER, "GlobalInClusterIPPool", *_IN_CLUSTER_VERSIONS, namespaced=False),
    )
}
_OBJECT_NAME = re.compile(f"(?=.{{1,253}}$){DNS_SUBDOMAIN}")
_MOST_POOLS_READ = 16


@tolerated_in_a_move
def pools_have_object_names(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """A pool is named by an object's name alone, with no namespace.

    CAPM3 names the address claim after the pool. The API server refuses a claim with any other
    name, and the machine waits for ever.
    """
    # A template names the same few pools many times.
    names = {use.name for use in spec.pool_uses}
    invalid = {name for name in names if not _OBJECT_NAME.fullmatch(name)}
    for use in spec.pool_uses:
        if use.name not in invalid:
            continue
        where = field_at(use.path)
        if not use.name:
            yield Fault(where, "no pool is named; give the name of an IPPool", Reason.REQUIRED, "")
            continue
        fix = 'use up to 253 lower-case letters, digits, "-" and "."'
        if "/" in use.name:
            fix = "leave out the namespace, since only the template's own is searched"
        yield Fault(where, f"{quote(use.name)} cannot be a pool's name; {fix}")


@tolerated_in_a_move
def pool_names_mean_one_kind(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """Within a data template, one pool name stands for one kind of pool.

    Otherwise CAPM3 claims no address at all. A plain name means a Metal3 IPPool, and from CAPM3
    1.13 on so does every entry of `metaData`, whatever kind it gives. Earlier releases follow
    that kind, so a v1beta1 template that works with them gets only a warning.
    """
    uses = spec.pool_uses
    if all(use.kind == METAL3_POOL for use in uses):
        return
    kinds_written: dict[str, set[str]] = {}
    for use in uses:
        kinds_written.setdefault(use.name, set()).add(use.kind)
    first_uses: dict[str, PoolUse] = {}
    for use in uses:
        first = first_uses.setdefault(use.name, use)
        if not use.name or _claimed_kind(use) == _claimed_kind(first):
            continue
        message = (
            f"{quote(use.name)} means {quote(_claimed_kind(use))} here, but "
            f"{quote(_claimed_kind(first))} at {_as_written(first, context)}; "
        )
        if first.kind_is_ignored:
            message += "metaData can only use Metal3 IPPools, so remove that entry or use one"
        else:
            message += "give both the same kind, or use two names"
        worked = written_as_v1beta1(context) and len(kinds_written[use.name]) == 1
        yield Fault(
            field_at(use.path),
            message,
            value=f"{use.name} {use.kind} {first.kind}",
            excuse="CAPM3 accepts it up to 1.12" if worked else "",
        )


def _claimed_kind(use: PoolUse) -> str:
    return METAL3_POOL if use.kind_is_ignored else use.kind


def _as_written(use: PoolUse, context: Context) -> str:
    where = str(context.at / field_at(use.path))
    return where.replace("FromPool[", "FromIPPool[") if written_as_v1beta1(context) else where


def meta_data_uses_metal3_pools(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """A pool in `metaData` should be a Metal3 IPPool.

    From 1.13 on, CAPM3 ignores the entry's `kind` and `apiGroup`, and waits for an IPPool of
    that name.
    """
    if not (ignored := [use for use in spec.pool_uses if use.kind_is_ignored]):
        return
    # metal3-pool-kind reports these.
    in_conflict = {use.name for use in spec.pool_uses if _claimed_kind(use) != METAL3_POOL}
    for use in ignored:
        if use.name not in in_conflict:
            message = (
                f"from 1.13 on, CAPM3 ignores {quote(use.kind)} in metaData and looks for an "
                f"IPPool {quote(use.name)}; use an IPPool here"
            )
            yield Fault(field_at(use.path[:-1], "kind"), message, value=use.kind)


def networks_have_their_own_pools(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """Two static networks should not take their addresses from one pool.

    CAPM3 claims one address from each pool for a machine, so both networks get the same. A
    gateway, name servers and `metaData` may share a network's pool.
    """
    static = [(path, each) for path, each in spec.networks if isinstance(each, StaticNetwork)]
    if len(static) < 2:
        return
    sources = [_address_source(network) for _, network in static]
    for index, first in repeats(pool for _, pool in sources):
        field, pool = sources[index]
        message = (
            f"network {quote(static[first][1].id)} uses this pool too, so both get the same "
            "address; give each its own pool"
        )
        yield Fault(field_at(static[index][0]) / Field.at(field), message, Reason.DUPLICATE, pool)


def _address_source(network: StaticNetwork) -> tuple[str, str | None]:
    """The field that CAPM3 follows, and what tells its pool from others."""
    if (annotation := network.from_pool_annotation) and annotation.annotation:
        return "fromPoolAnnotation", f"{annotation.object.lower()} {annotation.annotation}"
    if network.from_pool_ref and network.from_pool_ref.name:
        return "fromPoolRef.name", network.from_pool_ref.name
    return "ipAddressFromIPPool", network.pool_name or None


def pools_exist(spec: DataTemplateSpec, context: Context) -> Iterator[Fault | NotChecked]:
    """Each pool that a data template names should exist.

    A machine waits for its addresses until the pool is created, and the template cannot be
    corrected afterwards. Metal3's IPPools and the pools of Cluster API's in-cluster provider are
    looked up, up to 16 for a template. A pool that an annotation names is not.
    """
    if context.request.old is not None:
        return  # An update cannot change the pools.
    if not (uses := _first_use_of_each_pool(spec)):
        return
    home, cluster = context.request.namespace, context.cluster
    if cluster.complete and not namespace_is_known(context):
        yield NotChecked(Field(), NO_NAMESPACE)
        return
    keys = [_key_of(use, home) for use in uses[:_MOST_POOLS_READ]]
    prefetch(cluster, filter(None, keys))
    unseen = False
    for use, key in zip(uses, keys, strict=False):
        if key is None:
            yield NotChecked(field_at(use.path), f"Keelhook does not read {quote(use.kind)}")
        elif cluster.get(key.kind, key.name, key.namespace) is not None:
            continue
        elif cluster.complete:
            scope = f" in {quote(home)}" if key.kind.namespaced else ""
            message = f"there is no {key.kind.name} {quote(use.name)}{scope}"
            yield Fault(field_at(use.path), f"{message}; create it, or correct the name")
        else:
            unseen = True
    if unseen:
        yield NotChecked(Field(), "not all of its pools were given")
    if len(uses) > _MOST_POOLS_READ:
        why = f"only the first {_MOST_POOLS_READ} pools are looked up"
        yield NotChecked(field_at(uses[_MOST_POOLS_READ].path), why)


def _first_use_of_each_pool(spec: DataTemplateSpec) -> list[PoolUse]:
    """Without a bad name, a variable or an ignored kind, which the other rules report."""
    first_uses: dict[tuple[str, str], PoolUse] = {}
    for use in spec.pool_uses:
        if not use.kind_is_ignored:
            first_uses.setdefault((use.kind, use.name), use)
    return [use for use in first_uses.values() if _OBJECT_NAME.fullmatch(use.name)]


def _key_of(use: PoolUse, home: str) -> ObjectKey | None:
    """None for a kind that Keelhook may not read."""
    kind = _READABLE.get(use.kind)
    return ObjectKey(kind, use.name, home if kind.namespaced else None) if kind else None


RULES = (
    data_template_rule("metal3-pool-name", check=pools_have_object_names),
    data_template_rule("metal3-pool-kind", check=pool_names_mean_one_kind),
    data_template_rule(
        "metal3-metadata-pool-kind", check=meta_data_uses_metal3_pools, mode=Mode.WARN
    ),
    data_template_rule("metal3-pool-shared", check=networks_have_their_own_pools, mode=Mode.WARN),
    data_template_rule(
        "metal3-pool-exists",
        check=pools_exist,
        mode=Mode.WARN,
        # Data templates are seldom written, so a watch would cost more than it saves.
        reads=tuple(Reads(kind, metadata_only=True) for kind in _READABLE.values()),
    ),
)
