"""Rules for a Metal3MachineTemplate's mapping, as a field and as an annotation."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, wraps
from itertools import islice

from keelhook.objects.fields import LABELS, NAME, ROOT, text_at
from keelhook.webhooks.model.checks import (
    NO_NAMESPACE,
    namespace_is_known,
    repeats,
    stays_in_namespace,
)
from keelhook.webhooks.model.cluster import FactsMissing, ObjectKey, ReadFailed, Reads, prefetch
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.kinds import (
    BARE_METAL_HOST,
    METAL3_DATA_TEMPLATE,
    METAL3_MACHINE_TEMPLATE,
)
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.selectors import label_value_faults
from keelhook.webhooks.model.wording import nearest, quote
from keelhook.webhooks.placement.class_patches import templates_with_patched_default
from keelhook.webhooks.placement.entries import CLUSTER_NAME, LONGEST_NAME, Mapping
from keelhook.webhooks.placement.machine import CLUSTER_LABEL, DOMAIN_LABEL, cluster_of
from keelhook.webhooks.placement.mapping import (
    AS_ANNOTATION,
    AS_FIELD,
    DEFAULT,
    MOST_ENTRIES,
    NO_MAPPING,
    MappedTemplate,
    mappings_of,
)
from keelhook.webhooks.placement.references import (
    default_of,
    local_references,
    no_such_data_template,
)
from keelhook.webhooks.rules.cluster_api.cluster_classes import CLUSTER_CLASS

_LONGEST_DOMAIN = 63
#: A tenant chooses how many labels there are, and how long. Among more, none is suggested.
_MOST_LABELS_SEARCHED = 256
#: Comparing two names costs about the product of their lengths. This is for a whole mapping.
_SEARCH_BUDGET = 20_000
_EXAMPLE = "[{failureDomain: rack-1, dataTemplate: {name: rack-1-network}}]"

Results = Iterator[Fault | NotChecked]


def _for_each_form(
    check: Callable[[Mapping, Context], Results],
) -> Callable[[MappedTemplate, Context], Results]:
    """Runs a check on the field and on the annotation, up to one fault past a full mapping."""

    @wraps(check)
    def limited(template: MappedTemplate, context: Context) -> Results:
        for mapping in template.mappings:
            results = check(mapping, context)
            yield from islice(results, MOST_ENTRIES + 1)
            if next(results, None) is not None:
                # Its value is the whole mapping, so that no new fault can hide behind old ones.
                message = "there are more faults of this kind; correct these first"
                yield Fault(mapping.at, message, Reason.TOO_MANY)

    return limited


@_for_each_form
def entries_stay_in_namespace(mapping: Mapping, context: Context) -> Results:
    """A failure domain may only use a data template from the machine template's own namespace.

    A data template decides a server's network and metadata, so one from another namespace would
    put the server on another tenant's network.
    """
    for index, entry in enumerate(mapping.entries):
        if entry.namespace:
            at = mapping.place_of(index) / "dataTemplate" / "namespace"
            yield from stays_in_namespace(at, entry.namespace, entry.name, context)


@_for_each_form
def domains_are_unique(mapping: Mapping, context: Context) -> Results:
    """A failure domain may be mapped only once, or its data template would be ambiguous."""
    for index, first in repeats(entry.failure_domain or None for entry in mapping.entries):
        domain = mapping.entries[index].failure_domain
        yield Fault(
            mapping.place_of(index),
            f"{quote(domain)} is already mapped by {mapping.at.item(first)}; "
            "remove one of the two, or correct its failureDomain",
            Reason.DUPLICATE,
            domain,
        )


@_for_each_form
def domains_fit_a_label(mapping: Mapping, context: Context) -> Results:
    """Each entry names a failure domain of 1 to 63 characters, the most that a label can hold.

    A name that no label could hold for another reason, such as "Rack 1", draws a warning.
    """
    for index, (domain, *_) in enumerate(mapping.entries):
        if not domain:
            message = "no failure domain is named; give the value of the hosts' label"
            yield Fault(mapping.place_of(index) / "failureDomain", message, Reason.REQUIRED, "")
        elif len(domain) > _LONGEST_DOMAIN:
            message = _too_long(domain, _LONGEST_DOMAIN)
            yield Fault(mapping.place_of(index) / "failureDomain", message, Reason.TOO_LONG, domain)
        else:
            for fault in label_value_faults(ROOT, domain):
                at = mapping.place_of(index) / "failureDomain"
                yield replace(fault, field=at, excuse="the entry merely matches no host")


@_for_each_form
def mapping_is_short(mapping: Mapping, context: Context) -> Results:
    """A mapping has at most 32 entries. One that is already longer may shrink, but not grow.

    The rules read only about 130 entries of an annotation. A longer one may stay as it is, or
    shrink to a length that they can read.
    """
    fix = f"keep at most {MOST_ENTRIES}, and move the rest to another machine template"
    if mapping.cut_short:
        message = f"the list is too long to read to its end, so there may be more faults; {fix}"
        yield Fault(mapping.at, message, Reason.TOO_MANY)
    elif (count := len(mapping.entries)) > MOST_ENTRIES:
        old = context.request.old
        before = next((m for m in mappings_of(old) if m.at == mapping.at), NO_MAPPING)
        # The value that the old object's fault has, if this one is no worse.
        value = mapping.at.read(old) if before.cut_short else max(count, len(before.entries))
        yield Fault(mapping.at, f"{count} entries are too many; {fix}", Reason.TOO_MANY, value)


@_for_each_form
def entries_name_a_data_template(mapping: Mapping, context: Context) -> Results:
    """Each entry names a Metal3DataTemplate, in at most 253 characters.

    The name may hold `$(CLUSTER_NAME)`, which stands for the machine's cluster. There is no other
    variable.
    """
    for index, entry in enumerate(mapping.entries):
        # Without a cluster label, the shortest name that a cluster can have.
        name = entry.name_in("") or entry.name_in(cluster_of(context.request.object) or "a")
        if not name:
            message = "no data template is named; give the name of a Metal3DataTemplate"
            reason = Reason.REQUIRED
        elif len(name) > LONGEST_NAME:
            message, reason = _too_long(name, LONGEST_NAME), Reason.TOO_LONG
        elif "$(" in name:
            message = f"{quote(entry.name)} holds an unknown variable; there is only {CLUSTER_NAME}"
            reason = Reason.INVALID
        else:
            continue
        yield Fault(mapping.place_of(index) / "dataTemplate" / "name", message, reason, entry.name)


def annotation_is_a_list(template: MappedTemplate, context: Context) -> Results:
    """The annotation `keelhook.io/failure-domain-data-templates` holds a list of entries.

    It is what `spec.failureDomainDataTemplates` would hold, as YAML or JSON text of at most
    32 KiB, without aliases.
    """
    for mapping in template.mappings:
        if mapping.problem:
            yield Fault(mapping.at, f"{mapping.problem}; write a list such as {_EXAMPLE}")


def annotation_quotes_its_text(template: MappedTemplate, context: Context) -> Results:
    """In the mapping annotation, text such as `y` or `08` should be in quotes.

    Keelhook takes it as written. But kubectl reads it as a boolean or a number, so the same words
    would fail in `spec.failureDomainDataTemplates` or in a host's label.
    """
    for mapping in template.mappings:
        for text in mapping.unquoted[:MOST_ENTRIES]:
            message = f"{quote(text)} is taken as text here, but not by kubectl; put it in quotes"
            yield Fault(mapping.at, message, value=text)


def annotation_agrees_with_field(template: MappedTemplate, context: Context) -> Results:
    """Where a template has both forms of the mapping, the field wins and the other is ignored.

    The two may stand side by side without a warning while they say the same.
    """
    if len(template.mappings) == 2:
        field, annotation = template.mappings
        if not annotation.problem and _meaning(field) != _meaning(annotation):
            yield Fault(AS_ANNOTATION, f"differs from {AS_FIELD}, which wins; remove one of them")


def mapping_has_a_default(template: MappedTemplate, context: Context) -> Results:
    """A mapping needs a default `dataTemplate` beside it.

    Hosts that are unlabelled or unmapped get the default. Without one, CAPM3 may also start to
    image a host before its network data exists.
    """
    in_use = template.mappings and template.mappings[0].entries
    if in_use and not text_at(DEFAULT / "name", context.request.object):
        yield Fault(
            DEFAULT,
            "the mapping has no default, so a host may boot without network data; "
            "name a Metal3DataTemplate here",
            Reason.REQUIRED,
        )


def data_templates_exist(template: MappedTemplate, context: Context) -> Results:
    """Each Metal3DataTemplate of a mapping, and its default, should exist.

    A machine that is given a missing one waits for its data until that is created.
    `$(CLUSTER_NAME)` is filled from the template's label `cluster.x-k8s.io/cluster-name`, which
    Cluster API puts on each cluster's copy of a ClusterClass's template. `check` and `audit`
    pass over a default that a patch of the class replaces.
    """
    if not template.mappings or not _brings_new_entries(mapping := template.mappings[0], context):
        return
    if not namespace_is_known(context):
        yield NotChecked(mapping.at, NO_NAMESPACE)
        return
    home, obj = context.request.namespace, context.request.object
    cluster = cluster_of(obj)
    references = [*local_references(mapping, default_of(obj), home, cluster)]
    prefetch(context.cluster, [ObjectKey(METAL3_DATA_TEMPLATE, n, home) for _, n in references])
    unseen = False
    for at, name in references:
        if context.cluster.get(METAL3_DATA_TEMPLATE, name, home) is not None:
            continue
        if at == DEFAULT / "name" and _class_replaces_default(context):
            continue
        if context.cluster.complete:
            yield Fault(at, no_such_data_template(name, home), value=name)
        else:
            unseen = True
    if unseen:
        yield NotChecked(mapping.at, "not all of its data templates were given")
    elif not cluster and mapping.needs_a_cluster():
        yield NotChecked(mapping.at, f"{CLUSTER_NAME} differs from one cluster to the next")


def domains_have_hosts(template: MappedTemplate, context: Context) -> Results:
    """Each mapped failure domain should be the label of a BareMetalHost in the namespace.

    The label is `infrastructure.cluster.x-k8s.io/failure-domain`. An entry that matches no host
    is usually misspelt, and the hosts that it was meant for get the default.
    """
    if not template.mappings or not _brings_new_entries(mapping := template.mappings[0], context):
        return
    if not namespace_is_known(context):
        yield NotChecked(mapping.at, NO_NAMESPACE)
        return
    home = context.request.namespace
    labelled = context.cluster.label_values(BARE_METAL_HOST, home, DOMAIN_LABEL)
    searched = labelled if len(labelled) <= _MOST_LABELS_SEARCHED else ()
    # A domain that has its own entry is not what another entry meant.
    unmapped = set(searched) - {entry.failure_domain for entry in mapping.entries}
    budget, characters = _SEARCH_BUDGET, sum(map(len, unmapped))
    for where, entry in islice(mapping.located(), MOST_ENTRIES):
        if (domain := entry.failure_domain) and domain not in labelled:
            budget -= len(domain) * characters
            meant = nearest(domain, unmapped) if budget >= 0 else None
            fix = (
                f"did you mean {quote(meant)}?" if meant else f"label its hosts with {DOMAIN_LABEL}"
            )
            message = f"no host in {quote(home)} is in the failure domain {quote(domain)}; {fix}"
            yield Fault(where / "failureDomain", message, value=domain)


def _class_replaces_default(context: Context) -> bool:
    request = context.request
    if not (request.stored or request.from_file):
        return False  # A list of the tenant's classes is too much to read for a warning.
    try:
        classes = context.cluster.list(CLUSTER_CLASS, request.namespace)
    except (FactsMissing, ReadFailed):
        return False
    return text_at(NAME, request.object) in templates_with_patched_default(classes)


def _brings_new_entries(mapping: Mapping, context: Context) -> bool:
    """Whether this write brings entries or a default that are worth reading the cluster for."""
    new, old = context.request.object, context.request.old
    changed = any(at.read(new) != at.read(old) for at in (AS_FIELD, AS_ANNOTATION, DEFAULT))
    return (changed or cluster_of(new) != cluster_of(old or {})) and bool(mapping.entries)


def _too_long(text: str, limit: int) -> str:
    return f"{quote(text)} has {len(text)} characters; use at most {limit}"


def _meaning(mapping: Mapping) -> set[tuple[str, str]]:
    return {(entry.failure_domain, entry.name) for entry in mapping.entries}


_INPUTS = Inputs((AS_FIELD, AS_ANNOTATION, DEFAULT, LABELS / CLUSTER_LABEL))
_rule = partial(
    Rule, view=MappedTemplate, targets=(Target(METAL3_MACHINE_TEMPLATE),), inputs=_INPUTS
)
_warning = partial(_rule, mode=Mode.WARN)
_TEMPLATES = Reads(METAL3_DATA_TEMPLATE, watch=True, metadata_only=True, fields=())
_HOSTS = Reads(BARE_METAL_HOST, watch=True, metadata_only=True, fields=(LABELS / DOMAIN_LABEL,))

RULES = (
    _rule("failure-domain-namespace", check=entries_stay_in_namespace),
    _rule("failure-domain-unique", check=domains_are_unique),
    _rule("failure-domain-name", check=domains_fit_a_label),
    _rule("failure-domain-count", check=mapping_is_short),
    _rule("failure-domain-reference", check=entries_name_a_data_template),
    _rule("failure-domain-annotation", check=annotation_is_a_list),
    _warning("failure-domain-annotation-quotes", check=annotation_quotes_its_text),
    _warning("failure-domain-annotation-ignored", check=annotation_agrees_with_field),
    _warning("failure-domain-default", check=mapping_has_a_default),
    _warning("failure-domain-template-exists", check=data_templates_exist, reads=(_TEMPLATES,)),
    _warning("failure-domain-has-hosts", check=domains_have_hosts, reads=(_HOSTS,)),
)
