"""The conversions that RKE2's and vSphere's own webhooks made."""

import json

from tests.support.shared import SHARED

FILES = [SHARED / "recorded" / name for name in ("rke2.jsonl", "vsphere.jsonl")]
LINES = [json.loads(it) for file in FILES if file.exists() for it in file.read_text().splitlines()]


def stored(line):
    """What the cluster holds, or None where the converter failed. It prunes a null."""
    obj = line.get("stored") or line.get("output")
    if obj is None:
        return None
    text = json.dumps({key: value for key, value in obj.items() if key != "status"})
    return json.loads(text, object_hook=lambda it: {k: v for k, v in it.items() if v is not None})
