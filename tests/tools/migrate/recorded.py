"""Cluster API objects of every shape, from the requests that upstream's converter answered."""

import json

from tests.support.shared import shared


def recorded_inputs(version):
    lines = shared("recorded", "cluster-api.jsonl").read_text().splitlines()
    objects = (json.loads(line)["input"] for line in lines)
    return [obj for obj in objects if obj["apiVersion"].endswith(f"/{version}")]
