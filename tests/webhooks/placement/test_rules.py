import pytest
from hypothesis import given
from hypothesis import strategies as st

from keelhook.webhooks.model.cluster import ObjectSet
from keelhook.webhooks.placement.annotation import parse_annotation
from keelhook.webhooks.placement.mapping import AS_ANNOTATION, mapping_of
from tests.support.judging import findings, validate
from tests.webhooks.placement.objects import (
    LABEL,
    MAPPING,
    RACKS,
    data_template,
    entry,
    host,
    in_cluster,
    template,
)

AT = {"field": "spec.failureDomainDataTemplates", "annotation": f"metadata.annotations[{MAPPING}]"}
MANY = [entry(f"rack-{n}") for n in range(40)]
both_forms = pytest.mark.parametrize("form", AT)


def denials(obj, **options):
    refusing = [finding for finding in validate(obj, **options).findings if finding.refuses]
    return [f"{finding.field}: {finding.message} [{finding.rule}]" for finding in refusing]


DENIALS = {
    "a sound mapping": ([entry("a", namespace="edge"), entry("b" * 63, "n" * 253)], []),
    "32 entries": (MANY[:32], []),
    "another namespace": (
        [entry("a"), entry("b", namespace="core")],
        [
            '@[1].dataTemplate.namespace: "core" is another namespace; '
            'use "edge" or leave it out [failure-domain-namespace]'
        ],
    ),
    "a repeat": (
        [entry("a"), entry("b"), entry("a")],
        [
            '@[2]: "a" is already mapped by @[0]; '
            "remove one of the two, or correct its failureDomain [failure-domain-unique]"
        ],
    ),
    "empty domains are no repeat": (
        [entry("", "net"), {"dataTemplate": {"name": "net"}}],
        [
            f"@[{index}].failureDomain: no failure domain is named; "
            "give the value of the hosts' label [failure-domain-name]"
            for index in (0, 1)
        ],
    ),
    "64 characters": (
        [entry("a" * 64)],
        [
            f'@[0].failureDomain: "{"a" * 64}" has 64 characters; '
            "use at most 63 [failure-domain-name]"
        ],
    ),
    "33 entries": (
        MANY[:33],
        [
            "@: 33 entries are too many; keep at most 32, "
            "and move the rest to another machine template [failure-domain-count]"
        ],
    ),
    "no name": (
        [{"failureDomain": "a"}, entry("b", ""), {"failureDomain": "c", "dataTemplate": None}],
        [
            f"@[{index}].dataTemplate.name: no data template is named; "
            "give the name of a Metal3DataTemplate [failure-domain-reference]"
            for index in (0, 1, 2)
        ],
    ),
    "an overlong name": (
        [entry("a", "n" * 254)],
        [
            f'@[0].dataTemplate.name: "{"n" * 77}..." has 254 characters; '
            "use at most 253 [failure-domain-reference]"
        ],
    ),
}


@both_forms
@pytest.mark.parametrize("case", DENIALS)
def test_both_forms_obey_the_same_rules(case, form):
    entries, expected = DENIALS[case]

    assert denials(template(entries, form=form)) == [e.replace("@", AT[form]) for e in expected]


FAULTY = [entry("a"), entry("b", namespace="core"), entry("a", "other"), entry("c", "")]


@both_forms
@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        pytest.param(FAULTY, FAULTY[::-1], [], id="reordered"),
        pytest.param(FAULTY, [entry("z"), *FAULTY], [], id="shifted by a sound entry"),
        pytest.param(FAULTY, [*FAULTY, entry("a")], ["unique"], id="a third repeat"),
        pytest.param(FAULTY, [entry("z", namespace="core")], ["namespace"], id="another domain"),
        pytest.param(FAULTY, [entry("b", namespace="lab")], ["namespace"], id="another namespace"),
        pytest.param(FAULTY, [entry("b", "x", namespace="core")], ["namespace"], id="another name"),
        pytest.param(MANY, MANY[:35], [], id="too long, but shorter"),
        pytest.param(MANY[:35], MANY, ["count"], id="longer still"),
    ],
)
def test_only_new_faults_are_denied(old, new, rules, form):
    verdict = validate(template(new, form=form), old=template(old, form=form))

    assert [f.rule for f in verdict.findings if f.refuses] == [f"failure-domain-{r}" for r in rules]


UNREADABLE = {
    "empty": ("", "the text is empty"),
    "a word": ("rack-1", 'line 1: "rack-1" is not a list'),
    "a mapping": ("rack-1: net", "line 1: a mapping is not a list"),
    "a list of words": ("- rack-1", 'line 1: "rack-1" is not a mapping'),
    "a bare name": ("- failureDomain: a\n  dataTemplate: net", 'line 2: "net" is not a mapping'),
    "a number": ("- failureDomain: 010", 'line 1: "010" must be in quotes'),
    "a listed domain": ("- failureDomain: [a]", "line 1: a list is not a string"),
    "a forgotten dash": (
        "- failureDomain: a\n  failureDomain: b",
        'line 2: "failureDomain" appears twice in one entry',
    ),
    "cut short": ('[{"a": "b"', "line 2: not YAML or JSON (did not find expected ',' or '}')"),
    "two documents": ("[]\n---\n[]", "line 2: not YAML or JSON (but found another document)"),
    "an alias": ("- &a {}\n- *a", "line 2: aliases are not supported"),
    "deep": ("[" * 20, "line 1: the text is nested too deeply"),
    "long": (" " * 40000, "the text has 40000 characters, and the limit is 32768"),
    "a control character": ("- \x00", "the text holds a character that YAML forbids"),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_text_that_is_no_list_is_denied_with_an_example(case):
    text, problem = UNREADABLE[case]
    example = "[{failureDomain: rack-1, dataTemplate: {name: rack-1-network}}]"

    assert denials(template(text, form="annotation")) == [
        f"{AT['annotation']}: {problem}; write a list such as {example} [failure-domain-annotation]"
    ]
    assert denials(template(example, form="annotation")) == []


@pytest.mark.parametrize(
    "text",
    [
        "# racks\r\n- failureDomain: '1'\r\n  dataTemplate:\r\n    name: net\r\n    namespace:\r\n",
        '[\n\t{"failureDomain":"1",\n\t"dataTemplate":{"name":"net","kind":"Ignored"}}\n]',
        "\ufeff---\n  - {failureDomain: !!str 1, dataTemplate: {name: net}}\n",
    ],
)
def test_spellings_of_one_entry(text):
    assert [*mapping_of(template(text, form="annotation")).entries] == [("1", "net", "")]


PIECES = [
    "- ",
    "\n",
    "  ",
    "failureDomain: ",
    "dataTemplate: ",
    "name: ",
    "!!map ",
    "!!null ",
    "? ",
]


@given(st.lists(st.sampled_from([*PIECES, *"[]{},a1~&*'\t\ud800"])).map("".join))
def test_any_text_gives_entries_or_a_reason(text):
    mapping = parse_annotation(AS_ANNOTATION, text, 1200)

    assert all(isinstance(e.name, str) for e in mapping.entries)
    assert not (mapping.problem and mapping.entries)


def test_an_annotation_that_the_field_overrides_is_still_judged():
    obj = template([entry("a", namespace="core")], form="annotation")
    obj["spec"]["failureDomainDataTemplates"] = RACKS

    assert [f.rule for f in validate(obj).findings if f.refuses] == ["failure-domain-namespace"]
    assert findings(obj, "failure-domain-annotation-ignored") == [
        f"warn {AT['annotation']}: differs from {AT['field']}, which wins; remove one of them"
    ]


CLUSTER = [
    *(data_template(name) for name in ("net-default", "net-rack-1")),
    data_template("net-elsewhere", namespace="core"),
    host("h1", "rack-1"),
    host("h2", "rack-2"),
    host("h3", "basement", namespace="core"),
]

WARNINGS = {
    "all is there": ([entry("rack-1")], "net-default", []),
    "no mapping needs no default": ([], None, []),
    "no default": (
        [entry("rack-1")],
        None,
        [
            "spec.template.spec.dataTemplate: the mapping has no default, "
            "so a host may boot without network data; name a Metal3DataTemplate here"
        ],
    ),
    "missing data templates": (
        [entry("rack-1", "net-elsewhere")],
        "net-lost",
        [
            f'{at}.dataTemplate.name: there is no Metal3DataTemplate "{name}" in "edge"; '
            "create it, or correct the name"
            for at, name in [("@[0]", "net-elsewhere"), ("spec.template.spec", "net-lost")]
        ],
    ),
    "a near miss of a domain that has no entry": (
        [entry("rack-1"), entry("Rack_2", "net-rack-1")],
        "net-default",
        [
            '@[1].failureDomain: no host in "edge" is in the failure domain "Rack_2"; '
            'did you mean "rack-2"?'
        ],
    ),
    "another tenant's domain is not suggested": (
        [entry("basemant", "net-rack-1")],
        "net-default",
        [
            '@[0].failureDomain: no host in "edge" is in the failure domain "basemant"; '
            f"label its hosts with {LABEL}"
        ],
    ),
}


@both_forms
@pytest.mark.parametrize("case", WARNINGS)
def test_warnings(case, form):
    entries, default, expected = WARNINGS[case]

    found = findings(template(entries, form=form, default=default), cluster=CLUSTER)

    assert found == [f"warn {line.replace('@', AT[form])}" for line in expected]


def test_files_cannot_tell_that_a_data_template_is_missing():
    assert findings(template(), "failure-domain-template-exists", cluster=ObjectSet(CLUSTER)) == [
        f"not-checked {AT['field']}: not checked: not all of its data templates were given"
    ]


def test_an_update_that_leaves_the_mapping_alone_reads_nothing():
    labelled = template()
    labelled["metadata"]["labels"] = {"team": "a"}

    assert findings(labelled, old=template(), cluster=None) == []


PER_CLUSTER = [entry("rack-1", "$(CLUSTER_NAME)-net")]


@both_forms
def test_a_clusters_copy_is_judged_with_its_name_filled_in(form):
    cluster = [*CLUSTER, data_template("east-net")]
    of_the_class = template(PER_CLUSTER, form=form, default="patched")
    copy = template(PER_CLUSTER, form=form)

    assert findings(in_cluster("east", copy), cluster=cluster) == []
    assert findings(in_cluster("west", copy), cluster=cluster) == [
        f'warn {AT[form]}[0].dataTemplate.name: there is no Metal3DataTemplate "west-net" in '
        '"edge"; create it, or correct the name'
    ]
    assert findings(of_the_class, cluster=cluster) == [
        f"not-checked {AT[form]}: not checked: $(CLUSTER_NAME) differs from one cluster to the next"
    ]


def test_a_name_is_measured_once_it_is_filled_in():
    obj = template([entry("a", "$(CLUSTER_NAME)" + "n" * 250)], form="annotation")

    assert denials(obj) == denials(in_cluster("abc", obj)) == []
    assert "has 254 characters" in denials(in_cluster("abcd", obj))[0]


def test_there_is_no_other_variable():
    assert denials(template([entry("a", "$(CLUSTER)-net")])) == [
        f'{AT["field"]}[0].dataTemplate.name: "$(CLUSTER)-net" holds an unknown variable; '
        "there is only $(CLUSTER_NAME) [failure-domain-reference]"
    ]


def test_the_default_takes_no_variable_and_is_told_so():
    obj = in_cluster("east", template([entry("rack-1")], default="$(CLUSTER_NAME)-net"))

    (finding,) = findings(obj, cluster=CLUSTER)

    assert finding.endswith("is filled only in a mapping, so set the default by a class patch")


def test_a_list_of_empty_entries_stops_at_the_first_faults_past_the_cap():
    found = denials(template(f"[{'{},' * 8000}]", form="annotation"))

    more = f"{AT['annotation']}: there are more faults of this kind; correct these first"
    assert len(found) == 2 * (33 + 1) + 1
    assert [line for line in found if "]: " in line] == [
        f"{more} [failure-domain-name]",
        f"{AT['annotation']}: the list is too long to read to its end, so there may be more "
        "faults; keep at most 32, and move the rest to another machine template "
        "[failure-domain-count]",
        f"{more} [failure-domain-reference]",
    ]


@pytest.mark.parametrize(
    "old",
    [[entry(f"r{n}", namespace="core") for n in range(40)], [entry(f"r{n}") for n in range(300)]],
    ids=["more faults than are shown", "more entries than are read"],
)
def test_a_new_fault_cannot_hide_where_the_rules_stop(old):
    stored = template(old, form="annotation")
    hiding = template([*old[:-1], entry("z", namespace="lab")], form="annotation")

    assert validate(stored, old=stored).allowed
    assert not validate(hiding, old=stored).allowed
    assert validate(template(old[:33], form="annotation"), old=stored).allowed


@both_forms
def test_a_domain_that_no_label_can_hold_is_allowed_with_a_warning(form):
    (finding,) = findings(template([entry("Rack 1", "net")], form=form), "failure-domain-name")

    assert finding.startswith(f'warn {AT[form]}[0].failureDomain: "Rack 1" is not a label value')
