"""Follow a reference to its identity, and an AWS role to the identities that it is assumed from."""

from msgspec import Struct, field

from keelhook.objects.fields import LABELS, map_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.objects.variables import holds_variable
from keelhook.webhooks.model.checks import NO_NAMESPACE
from keelhook.webhooks.model.cluster import Cluster, FactsMissing, ObjectKey, prefetch
from keelhook.webhooks.model.kinds import NAME_LABEL, NAMESPACE_KIND
from keelhook.webhooks.model.views import read_view
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.tenancy.identities import Audience, IdentityRef, IdentitySpec
from keelhook.webhooks.rules.tenancy.identity_providers import AWS_ROLE, Provider


class IdentityKey(Struct, frozen=True):
    kind: Kind
    name: str
    #: None where the kind is cluster-scoped.
    namespace: str | None = None

    def __str__(self) -> str:
        name = f"{self.namespace}/{self.name}" if self.namespace else self.name
        return f"{self.kind.name} {quote(name)}"


def key_of(provider: Provider, reference: IdentityRef, home: str) -> IdentityKey | None:
    """The identity that a reference in `home` names. A Secret is none."""
    kind = provider.kind_of(reference)
    if kind is None or not reference.name:
        return None
    namespace = (reference.namespace or home) if kind.namespaced else None
    return IdentityKey(kind, reference.name, namespace)


class Chain(Struct):
    """The identities that were found, in order, and why the walk ended early, if it did."""

    links: dict[IdentityKey, Json] = field(default_factory=dict)
    missing: IdentityKey | None = None
    repeated: IdentityKey | None = None


class Access(Struct):
    """What a chain says about one namespace."""

    chain: Chain
    #: The first link that shuts it out.
    refuser: IdentityKey | None = None
    #: Why some link could not be judged.
    doubt: str = ""

    @property
    def is_refused(self) -> bool:
        return self.refuser is not None or self.chain.repeated is not None


class Directory(Struct):
    """One provider's identities. Each identity and namespace is read once."""

    provider: Provider
    cluster: Cluster
    fresh: bool = False
    #: Only then is a ${VARIABLE} one. In a cluster it is just a name that nothing has.
    from_file: bool = False
    #: What has been read. An entry given at the start stands in for the cluster's.
    known: dict[IdentityKey, Json | None] = field(default_factory=dict)
    _audiences: dict[IdentityKey, Audience | None] = field(default_factory=dict)
    _sources: dict[IdentityKey, IdentityKey | None] = field(default_factory=dict)
    _labels: dict[str, Json] = field(default_factory=dict)

    def chain(self, start: IdentityKey) -> Chain:
        chain = Chain()
        key: IdentityKey | None = start
        while key is not None:
            if key in chain.links:
                chain.repeated = key
                break
            if (identity := self._identity(key)) is None:
                chain.missing = key
                break
            chain.links[key] = identity
            key = self._source(key, identity) if key.kind == AWS_ROLE else None
        return chain

    def access(self, start: IdentityKey, namespace: str) -> Access:
        access = Access(self.chain(start))
        for key, identity in access.chain.links.items():
            try:
                if not self._admits(key, identity, namespace):
                    access.refuser = key
                    break
            except FactsMissing as doubt:
                access.doubt = access.doubt or str(doubt)
        return access

    def reread(self) -> "Directory":
        """A directory that bypasses any watch, and fetches what this one read side by side."""
        identities = (ObjectKey(key.kind, key.name, key.namespace) for key in self.known)
        namespaces = (ObjectKey(NAMESPACE_KIND, name) for name in self._labels)
        prefetch(self.cluster, (*identities, *namespaces), fresh=True)
        return Directory(self.provider, self.cluster, fresh=True, from_file=self.from_file)

    def _identity(self, key: IdentityKey) -> Json | None:
        if key not in self.known:
            self.known[key] = self.cluster.get(key.kind, key.name, key.namespace, fresh=self.fresh)
        return self.known[key]

    def _source(self, key: IdentityKey, role: Json) -> IdentityKey | None:
        if key not in self._sources:
            source = read_view(IdentitySpec, role.get("spec"))[0].source_identity_ref
            self._sources[key] = key_of(self.provider, source, "") if source else None
        return self._sources[key]

    def _admits(self, key: IdentityKey, identity: Json, namespace: str) -> bool:
        if key not in self._audiences:
            spec, malformed = read_view(IdentitySpec, identity.get("spec"))
            self._audiences[key] = None if malformed else self.provider.audience(spec)
        if (audience := self._audiences[key]) is None:
            raise FactsMissing(f"{key} is malformed")
        if audience.everyone or namespace in audience.names:
            return True
        if self.from_file and holds_variable(repr(self.provider.gate.read(identity.get("spec")))):
            raise FactsMissing(f"{key} holds a ${{VARIABLE}}")
        if (audience.names or audience.selector) and (not namespace or holds_variable(namespace)):
            raise FactsMissing(NO_NAMESPACE)
        if self.from_file and audience.selector:
            for label in sorted(audience.selector.keys - {NAME_LABEL}):
                if holds_variable(self._labels_of(namespace).get(label)):
                    raise FactsMissing(f"the namespace label {quote(label)} holds a ${{VARIABLE}}")
        return audience.admits(namespace, self._labels_of)

    def _labels_of(self, namespace: str) -> Json:
        if namespace not in self._labels:
            found = self.cluster.get(NAMESPACE_KIND, namespace, fresh=self.fresh)
            if found is None:
                raise FactsMissing(f"the labels of namespace {quote(namespace)} are not known")
            self._labels[namespace] = map_at(LABELS, found)
        return self._labels[namespace]
