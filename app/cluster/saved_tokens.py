"""Keeps an auth-provider's tokens in its kubeconfig, which kubectl reads and writes too."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from keelhook.objects.documents.reader import ReadError, Source

_LOCK_SECONDS = 2
_TEXT = "tag:yaml.org,2002:str"


class CannotSave(Exception):
    """The message says why, and quotes nothing from the file."""


@dataclass(frozen=True)
class SavedTokens:
    #: The file that defines the user.
    path: Path
    user: str

    def load(self) -> dict[str, str]:
        """The auth-provider's settings as they are now. Empty if they cannot be read again."""
        try:
            _, _, config = self._read()
        except (OSError, CannotSave):
            return {}
        return {
            key.value: value.value
            for key, value in config.value
            if key.tag == value.tag == _TEXT and value.value
        }

    def save(self, tokens: Mapping[str, str]) -> None:
        """Raises CannotSave. As with kubectl, the file's comments go."""
        try:
            with self._locked():
                source, documents, config = self._read()
                for name, token in tokens.items():
                    config.value = [pair for pair in config.value if pair[0].value != name]
                    # Quoted, since a token could look like a number to kubectl alone.
                    value = yaml.ScalarNode(_TEXT, token, style='"')
                    config.value.append((yaml.ScalarNode(_TEXT, name), value))
                text = yaml.serialize_all(documents, allow_unicode=True, width=2**30)
                # In place, so that its owner, its mode, and any link or mount all stay.
                with self.path.open("r+b") as file:
                    file.write(source.encode(text))
                    file.truncate()
        except OSError as error:
            raise CannotSave(error.strerror) from error

    def _read(self) -> tuple[Source, list[yaml.Node], yaml.MappingNode]:
        """Nodes keep the spelling of each value, so kubectl reads the rest as it did before."""
        if not self.path.is_file():  # A pipe can be read only once.
            raise CannotSave("it is not a regular file")
        try:
            source = Source.decode(self.path.read_bytes())
            documents = [*yaml.compose_all(source.text, yaml.CSafeLoader)]
        except (ReadError, yaml.YAMLError):
            raise CannotSave("it can no longer be parsed") from None
        users = _child(documents[0] if documents else None, "users")
        for entry in users.value if isinstance(users, yaml.SequenceNode) else ():
            name, config = _child(entry, "name"), _child(entry, "user", "auth-provider", "config")
            if name and name.value == self.user and isinstance(config, yaml.MappingNode):
                return source, documents, config
        raise CannotSave("the user's auth-provider is not written out there")

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """kubectl's own lock."""
        lock, deadline = Path(f"{self.path}.lock"), time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                lock.touch(exist_ok=False)
                break
            except FileExistsError:
                if time.monotonic() > deadline:
                    raise CannotSave(f"{lock} is in the way") from None
                time.sleep(0.05)
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def _child(node: yaml.Node | None, *names: str) -> yaml.Node | None:
    for name in names:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        node = next((value for key, value in reversed(pairs) if key.value == name), None)
    return node
