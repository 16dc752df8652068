"""The stored objects that `check --update` judges the files against."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from keelhook.objects.fields import NAME, text_at
from keelhook.objects.paths import Json
from keelhook.objects.variables import holds_variable
from keelhook.tools.check.unchecked import ASK_FOR_NAMESPACE
from keelhook.webhooks.model.cluster import FactsMissing, ReadFailed
from keelhook.webhooks.model.rule import Request

if TYPE_CHECKING:
    from keelhook.app.cluster.client import Client


class StoredObjects:
    def __init__(self, client: Client) -> None:
        from keelhook.tools.discovery import Discovery

        self._client = client
        self._discovery = Discovery(client)

    def find(self, request: Request) -> Json | None:
        """In the version of the file; None for a new object. Raises FactsMissing or ReadFailed."""
        from keelhook.app.cluster.client import path_of

        name = text_at(NAME, request.object)
        with refusal_as_failed_read():
            kind = self._discovery.find(request.group, request.kind)
            if kind is None or not name:
                return None
            if request.version not in kind.versions:
                raise FactsMissing(f"the cluster does not serve {request.version}")
            if kind.namespaced and not request.namespace:
                raise FactsMissing(ASK_FOR_NAMESPACE)
            if holds_variable(name) or (kind.namespaced and holds_variable(request.namespace)):
                raise FactsMissing("its name or namespace holds a ${VARIABLE}")
            if name in (".", ".."):
                return None  # No object has this name, and its URL would be another's.
            return self._client.get(path_of(kind, name, request.namespace, version=request.version))


@contextmanager
def refusal_as_failed_read() -> Iterator[None]:
    """A refusal spoils one check. A cluster that cannot be reached still ends the command."""
    from keelhook.app.cluster.client import ApiError

    try:
        yield
    except ApiError as error:
        if error.status == 0:
            raise
        raise ReadFailed(str(error)) from error
