"""The checks that compare stored objects with each other. `diagnosis` carries them out."""

from inspect import cleandoc

from keelhook.webhooks.model.faults import Mode
from keelhook.webhooks.model.rule import ShapeRule


def _check(check_id: str, mode: Mode, why: str) -> ShapeRule:
    return ShapeRule(check_id, cleandoc(why), "in `audit` and `placement`", mode)


MISSING = _check(
    "data-template-missing",
    Mode.DENY,
    """Each data template that a machine uses, or that a mapping could give it, exists.

    A machine waits for its data until that template is created.
    """,
)
OTHER_CLUSTER = _check(
    "data-template-other-cluster",
    Mode.DENY,
    """A data template's `clusterName` is the cluster of the machines that use it.

    CAPM3 renders no data from another cluster's template. The check is skipped where the CRD
    makes `clusterName` optional, since that CAPM3 does not compare it.
    """,
)
WRONG_DEFAULT = _check(
    "default-on-mapped-host",
    Mode.DENY,
    """No host of a mapped failure domain got the default because its machine template was gone.

    Such a host boots on the wrong network. Its domain counts as mapped if another template or
    machine of its cluster maps it.
    """,
)
HELD = _check(
    "machine-held",
    Mode.DENY,
    """No machine that waits for a host is held back by a faulty mapping.

    Keelhook refuses the write that gives a machine its host while that host's entry is faulty,
    the mapping cannot be read, or `$(CLUSTER_NAME)` cannot be filled.
    """,
)
NO_CLUSTER_LABEL = _check(
    "no-cluster-label",
    Mode.WARN,
    """A machine whose entry holds `$(CLUSTER_NAME)` should have a cluster label.

    Without `cluster.x-k8s.io/cluster-name` the name cannot be filled. The machine has the default,
    and cannot take a host of that failure domain.
    """,
)
DOMAIN_WITHOUT_ENTRY = _check(
    "domain-without-entry",
    Mode.WARN,
    """Each failure domain of a Metal3Cluster should have an entry in its cluster's mappings.

    Cluster API spreads machines over all of those domains, and one with no entry gets the default.
    """,
)
LEFT_BEHIND = _check(
    "left-behind-by-move",
    Mode.WARN,
    """`clusterctl move` should take each remediation template, and a mapping's data templates.

    It takes what a Cluster owns, and what has the label `clusterctl.cluster.x-k8s.io/move` on
    the object or on its CRD.
    """,
)

CHECKS = (
    MISSING,
    OTHER_CLUSTER,
    WRONG_DEFAULT,
    HELD,
    NO_CLUSTER_LABEL,
    DOMAIN_WITHOUT_ENTRY,
    LEFT_BEHIND,
)
