"""What a term of a Kubernetes label selector matches."""

from collections.abc import Collection, Mapping
from typing import NamedTuple


class SelectorTerm(NamedTuple):
    """A selector matches where all of its terms hold. `key=value` is `In` with one value."""

    key: str
    #: In, NotIn, Exists or DoesNotExist.
    operator: str
    values: Collection[str] = ()

    def holds(self, labels: Mapping[str, str]) -> bool:
        if self.operator in ("In", "NotIn"):
            return (labels.get(self.key) in self.values) == (self.operator == "In")
        return (self.key in labels) == (self.operator == "Exists")
