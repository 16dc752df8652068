"""A comparison, for people and for programs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from keelhook.objects.fields import Field
from keelhook.objects.paths import ABSENT, Json
from keelhook.tools.compare.consequences import JudgedDifference
from keelhook.tools.compare.updates import Consequence


def as_lines(found: Sequence[JudgedDifference], objects: int) -> Iterator[str]:
    for difference, consequence, build in found:
        where = f"{build}: " if build else ""
        if difference.path:
            yield f"{where}{difference.object}: {Field.of(difference.path)}: {consequence}"
            yield from (
                f"  {n}: {it}" for n, it in zip(("old", "new"), difference.shown, strict=True)
            )
        else:
            yield f"{where}{difference}: {consequence}"
    if not found:
        yield f"no difference in {_counted(objects, 'object')}"
        return
    counts = Counter(each.consequence for each in found)
    tally = "; ".join(f"{each}: {counts[each]:,}" for each in Consequence if counts[each])
    yield f"{_counted(len(found), 'difference')} ({tally})"


def as_data(found: Sequence[JudgedDifference], warnings: Sequence[str]) -> Json:
    return {"same": not found, "differences": [*map(_entry, found)], "warnings": [*warnings]}


def _entry(judged: JudgedDifference) -> Json:
    key, path, old, new = judged.difference
    values = {name: it for name, it in (("old", old), ("new", new)) if it is not ABSENT and path}
    change = "added" if old is ABSENT else "removed" if new is ABSENT else "changed"
    return {
        "build": judged.build,
        **key._asdict(),
        "path": str(Field.of(path)),
        "change": change,
        **values,
        "consequence": judged.consequence.value,
    }


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
