"""Writes YAML that kubectl reads back as the same objects."""

from collections.abc import Iterable
from typing import Any

import yaml

from keelhook.objects.documents.scalars import needs_quotes


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None
        if needs_quotes(text) or not text.replace("\n", "").isprintable():
            style = '"'
        elif "\n" in text:
            style = "|"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def dump_yaml(objects: Iterable[Any]) -> str:
    """One document for each object, with keys in their given order and no line folded."""
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
