"""A field is one line: `convert` needs nothing but a kind's table."""

from keelhook.conversion import Api, Limit, Registry, Table
from keelhook.conversion.shapes import flag
from keelhook.conversion.steps.base import Limited
from keelhook.conversion.steps.exclusive import Added, Removed
from keelhook.conversion.steps.structure import Each, Move, Within
from tests.tools.migrate.converting import both_sides, converted, manifest

OLD, NEW = "example.com/v1", "example.com/v2"
PORT = (Move("up", to="enabled"), Move("mtu", to="link.mtu"), Added("trunk", flag))
SPEC = (Each("ports", "id", *PORT), Removed("legacy", flag), Limited("size", Limit(1, 4)))
WIDGETS = Registry(
    [Table(Api("Example", "example.com", "v1", "v2"), "Widget", Within("spec", *SPEC))]
)


def test_a_false_that_the_target_cannot_hold_is_reported():
    _, going_up = converted(manifest("Widget", "spec: {legacy: false}", OLD), NEW, registry=WIDGETS)
    new = manifest("Widget", "spec: {ports: [{id: a, trunk: false}]}", NEW)
    _, going_down = converted(new, OLD, registry=WIDGETS)

    assert going_up == ["3:8: lost: spec.legacy: v2 cannot hold false, so it is left out"]
    assert going_down == [
        "3:24: lost: spec.ports[0].trunk: v1 cannot hold false, so it is left out"
    ]


def test_a_field_that_is_renamed_or_moved_inside_a_list_keeps_its_comments():
    before, after = both_sides("""
          spec:
            ports:
        <   - up: false # until the move
        >   - enabled: false # until the move
              id: a
            - id: b
              # The uplink.
        <     up: true
        <     # Jumbo frames.
        <     mtu: 9000 # at most
        >     enabled: true
        >     link:
        >       # Jumbo frames.
        >       mtu: 9000 # at most
              speed: 10
    """)
    old, new = manifest("Widget", before, OLD), manifest("Widget", after, NEW)

    assert converted(old, NEW, registry=WIDGETS) == (new, [])
    assert converted(new, OLD, registry=WIDGETS) == (old, [])


def test_a_declared_limit_is_reported():
    _, problems = converted(manifest("Widget", "spec: {size: 5}", OLD), NEW, registry=WIDGETS)

    assert problems == ["3:8: will be refused: spec.size: is 5; v2 allows at most 4"]
