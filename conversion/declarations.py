"""What a step says about its fields, for those who judge or edit an object without converting."""

from typing import NamedTuple

from keelhook.objects.paths import Names


class Limit(NamedTuple):
    """What one version's schema asks of a field, where the other version asks less."""

    #: These bound a number, or the length of a string or a list.
    least: int = 0
    most: int | None = None
    pattern: str | None = None
    required: bool = False
    #: "uri", or "object" for a value that must be a mapping.
    format: str | None = None
    #: What to do when a required field is absent, if there is more to say than "add it".
    advice: str | None = None
    #: All the strings that the field may hold, if the schema lists them.
    choices: tuple[str, ...] = ()


class Difference(NamedTuple):
    """A field whose value cannot simply be copied to the other version."""

    #: In the source version. `*` is any item of a list.
    path: Names
    #: Only the field's name differs: whatever it holds fits the other version.
    name_only: bool
