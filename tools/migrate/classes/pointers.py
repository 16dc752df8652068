"""The `path` of a JSON patch operation."""

import re

from keelhook.objects.paths import Path

_ITEM = re.compile(r"-|0|[1-9][0-9]{0,8}")


def parse(pointer: str) -> Path:
    """Every item of a list is 0, as in an object that holds nothing else."""
    return tuple(
        0 if _ITEM.fullmatch(step) else step.replace("~1", "/").replace("~0", "~")
        for step in pointer.split("/")[1:]
    )


def spell(path: Path, like: str = "") -> str:
    """Items of lists are spelled as in the pointer `like`."""
    if path == parse(like):
        return like
    items = filter(_ITEM.fullmatch, like.split("/"))
    steps = (
        next(items, "0") if isinstance(part, int) else part.replace("~", "~0").replace("/", "~1")
        for part in path
    )
    return "".join(f"/{step}" for step in steps)
