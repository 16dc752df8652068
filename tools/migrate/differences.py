"""Says from a path alone whether conversion has work to do there.

That is needed where the value is not in the file, such as a variable or what a patch will set.
"""

from keelhook.conversion import Table
from keelhook.objects.paths import Names, Path


def differences_in(table: Table, path: Path, api_version: str) -> list[Names]:
    """What would need converting in a value at `path`, from there. `()` is the value itself."""
    return [
        pattern[len(path) :]
        for pattern, name_only in table.differences(api_version)
        if _agree(pattern, path) and (len(pattern) > len(path) or not name_only)
    ]


def is_inside_reworked(table: Table, path: Path, api_version: str) -> bool:
    """Whether the path leads into a field that has another shape, or none, in the target."""
    return any(
        not name_only and len(pattern) < len(path) and _agree(pattern, path)
        for pattern, name_only in table.differences(api_version)
    )


def _agree(pattern: Names, path: Path) -> bool:
    return all(step in ("*", part) for step, part in zip(pattern, path, strict=False))
