"""The places in a kustomization, or in a built-in plug-in's settings, that name other files."""

import re
from collections.abc import Iterator
from typing import Any

#: What Kustomize takes for a URL or a Git repository, whether or not such a folder exists.
_REMOTE = re.compile(r"(?:git::)?(?:https?:|ssh://|file://|[a-z][a-z0-9-]*@|github\.com[/:])", re.I)
_USER_AND_PASSWORD = re.compile(r"(?<=://)[^\s\"']*@")
_QUERY = re.compile(r"(://[^\s\"'?]*+)\?[^\s\"']*")

#: These name files or folders whose objects are the settings of plug-ins.
PLUGIN_KEYS = ("generators", "transformers", "validators")
#: These name files or folders.
RESOURCE_KEYS = ("resources", "bases", "components")

_GENERATOR_FILES = ("files", "envs", "env")
_GENERATED_FROM = tuple(
    f"{kind}Generator.{key}" for kind in ("configMap", "secret") for key in _GENERATOR_FILES
)
_KUSTOMIZATION_FILES = (
    "configurations",
    "crds",
    "openapi.path",
    "patches",
    "patches.path",
    "patchesJson6902.path",
    "patchesStrategicMerge",
    "replacements.path",
    *_GENERATED_FROM,
)
_PLUGIN_FILES = ("path", "paths", "replacements.path", "targetFilePath", *_GENERATOR_FILES)


def is_remote(reference: str) -> bool:
    return bool(_REMOTE.match(reference))


def is_inline(reference: str) -> bool:
    """Some lists take the text of a file in place of its name."""
    return "\n" in reference or reference.startswith("{")


def without_credentials(text: str) -> str:
    """Each URL loses its user, password and query, any of which may be a token."""
    return _QUERY.sub(r"\1", _USER_AND_PASSWORD.sub("", text))


def files_of_kustomization(value: Any) -> Iterator[str]:
    """All but those under RESOURCE_KEYS and PLUGIN_KEYS."""
    return _files(value, _KUSTOMIZATION_FILES)


def files_of_generators(value: Any) -> Iterator[str]:
    """Those whose text a kustomization puts into a ConfigMap or a Secret."""
    return _files(value, _GENERATED_FROM)


def files_of_plugin(value: Any) -> Iterator[str]:
    return _files(value, _PLUGIN_FILES if "builtin" in texts_at(value, "apiVersion") else ())


def texts_at(value: Any, dotted: str) -> Iterator[str]:
    """The strings there, through any lists. Kustomize reads keys in any case."""
    name, _, rest = dotted.partition(".")
    if isinstance(value, list):
        for item in value:
            yield from texts_at(item, dotted)
    elif isinstance(value, dict):
        for key, child in value.items():
            if key.casefold() == name.casefold():
                yield from texts_at(child, rest)
    elif isinstance(value, str) and value and not dotted:
        yield value


def _files(value: Any, places: tuple[str, ...]) -> Iterator[str]:
    for place in places:
        for text in texts_at(value, place):
            # A generator's file may be written KEY=FILE.
            reference = text.split("=", 1)[-1] if place.endswith("files") else text
            if not is_inline(reference):
                yield reference
