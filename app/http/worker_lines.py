"""The lines in which requests wait for the worker. Nothing that a tenant writes chooses one."""

import re
from typing import NamedTuple

import msgspec

from keelhook.app.http.callers import Caller
from keelhook.app.http.worker import Job

#: The API server puts `namespace`, if there is one, just ahead of `operation`, and both ahead of
#: the objects. A quote inside a name is escaped, so no name can pass for either.
_FIRST_OPERATION = re.compile(rb'(?:"namespace": ?"([-a-z0-9]{1,63})", ?)?"operation":')
_HEAD_BYTES = 4096


class WorkerLine(NamedTuple):
    caller: Caller
    namespace: str = ""

    def shares_turn_with(self, other: "WorkerLine") -> bool:
        """Only a trusted caller's word for the namespace earns a turn."""
        return self == other or self.caller is other.caller is not Caller.TRUSTED


class _Namespaced(msgspec.Struct):
    namespace: str = ""


class _Converted(msgspec.Struct):
    metadata: _Namespaced


class _Batch(msgspec.Struct):
    objects: list[_Converted]


class _BatchReview(msgspec.Struct):
    request: _Batch


def line_for(job: Job) -> WorkerLine:
    if job.caller is Caller.STRANGER:
        return WorkerLine(job.caller)
    if job.route == "convert":
        return WorkerLine(job.caller, _namespace_of_batch(job.body))
    found = _FIRST_OPERATION.search(job.body, 0, _HEAD_BYTES)
    return WorkerLine(job.caller, found[1].decode() if found and found[1] else "")


def _namespace_of_batch(body: bytes) -> str:
    """Empty unless there is just one. All else is skipped, which costs far less than decoding."""
    try:
        objects = msgspec.json.decode(body, type=_BatchReview).request.objects
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return ""
    namespaces = {obj.metadata.namespace for obj in objects}
    return namespaces.pop() if len(namespaces) == 1 else ""
