"""Kinds of object, and the parts of their names."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Kind:
    """A kind of object, with what it takes to find its URL."""

    group: str
    name: str
    plural: str
    #: The versions that rules understand and `install` registers, the preferred one first.
    versions: tuple[str, ...]
    namespaced: bool = True

    @property
    def crd_name(self) -> str:
        return f"{self.plural}.{self.group}"

    def api_version(self, version: str | None = None) -> str:
        return f"{self.group}/{version or self.versions[0]}".removeprefix("/")


def split_api_version(api_version: str) -> tuple[str, str]:
    group, _, version = api_version.rpartition("/")
    return group, version


def plural_of(kind: str) -> str:
    """The plural that Kubernetes' code generators give a kind."""
    name = kind.lower()
    if name.endswith("y") and not name.endswith(("ay", "ey", "oy", "uy")):
        return f"{name[:-1]}ies"
    if name.endswith(("s", "x", "ch", "sh")):
        return name if kind == "Endpoints" else f"{name}es"
    return f"{name}s"


def kind_named(group: str, name: str, *versions: str, namespaced: bool = True) -> Kind:
    return Kind(group, name, plural_of(name), versions, namespaced)
