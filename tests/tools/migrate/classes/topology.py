"""Applies a class's inline patches as Cluster API's topology controller does.

Helm runs the Go templates, since it has the same language and Sprig's functions.
"""

import json
import re
import subprocess
from base64 import b64decode
from copy import deepcopy
from fnmatch import fnmatchcase
from functools import partial
from itertools import product

import jsonpatch

from keelhook.objects.paths import walk
from keelhook.tools.sandbox.binaries import find_programs
from tests.tools.migrate.converting import values

_CHART = """
{{- $printed := list }}
{{- range .Files.Get "jobs.json" | fromJsonArray }}
{{- $printed = append $printed (tpl .text (set .variables "Template" $.Template)) }}
{{- end }}
printed: {{ toJson $printed | b64enc }}
"""


class Helm:
    def __init__(self, folder):
        program = find_programs(["helm"], ["kubernetes-helm"], "helm")["helm"]
        self._command, self._folder = [program, "template", folder], folder
        (folder / "templates").mkdir()
        (folder / "Chart.yaml").write_text("apiVersion: v2\nname: patches\nversion: 1.0.0\n")
        (folder / "templates" / "printed.yaml").write_text(_CHART)
        self._printed = {}

    def render(self, text, variables):
        """Raises Pending until `settle` has run the template."""
        read = {name: each for name, each in variables.items() if name in text}
        job = json.dumps({"text": text, "variables": read})
        if self._printed.setdefault(job, None) is None:
            raise Pending
        return next(iter(values(self._printed[job])), None)

    def settle(self, work):
        """The results of functions that render. Helm is slow to start, so it runs in batches."""
        while True:
            results = [_attempt(each) for each in work]
            jobs = [job for job, printed in self._printed.items() if printed is None]
            if not jobs:
                return results
            for job in jobs:
                del self._printed[job]
            (self._folder / "jobs.json").write_text(f"[{','.join(jobs)}]")
            [output] = values(subprocess.check_output(self._command, text=True))
            self._printed.update(zip(jobs, json.loads(b64decode(output["printed"])), strict=True))


class Pending(Exception):
    pass


def _attempt(function):
    try:
        return function()
    except Pending:
        return None


def _all(functions):
    """Calls each, so that one batch holds all their templates."""
    results = [_attempt(lambda each=each: [each()]) for each in functions]
    if None in results:
        raise Pending
    return [result for [result] in results]


def the_class(objects):
    [cluster_class] = [each for each in objects if each["kind"] == "ClusterClass"]
    return cluster_class


def references(cluster_class):
    """Each key of matchResources and class of workers, with a reference that it stands for."""
    spec, workers = cluster_class["spec"], cluster_class["spec"].get("workers", {})
    parts = [
        ("infrastructureCluster", spec.get("infrastructure")),
        ("controlPlane", spec.get("controlPlane")),
        *(("machineDeploymentClass", each) for each in workers.get("machineDeployments", ())),
        *(("machinePoolClass", each) for each in workers.get("machinePools", ())),
    ]
    for role, part in parts:
        for path, value in walk(part):
            if path[-1:] in (("ref",), ("templateRef",)) and "remediation" not in path:
                yield role, part.get("class"), value


def _is_selected(selector, role, worker_class, reference):
    if any(selector[key] != reference[key] for key in ("apiVersion", "kind")):
        return False
    match = selector["matchResources"].get(role)
    if worker_class is None or not match:
        return bool(match)
    return any(fnmatchcase(worker_class, name) for name in match["names"])


def check_admissible(cluster_class):
    """What Cluster API's webhook asks of patches."""
    patches = cluster_class["spec"].get("patches", [])
    assert len({each["name"] for each in patches}) == len(patches)
    for definition in (each for patch in patches for each in patch.get("definitions", ())):
        assert any(_is_selected(definition["selector"], *it) for it in references(cluster_class))
        assert definition["jsonPatches"]
        for operation in definition["jsonPatches"]:
            indexes = set(re.findall(r"/(\d+)(?=/|$)", operation["path"]))
            assert indexes <= ({"0"} if operation["op"] == "add" else set())
            assert len({"value", "valueFrom"} & set(operation)) == (operation["op"] != "remove")


def patched(helm, objects, variables, read):
    """The templates of the kinds that `read` gives, in the version of their reference."""
    cluster_class = the_class(objects)
    by_name = {(each["kind"], each["metadata"]["name"]): each for each in objects}
    work = []
    for slot in sorted(references(cluster_class), key=lambda each: each[2]["kind"]):
        reference = slot[2]
        template = by_name.get((reference["kind"], reference["name"]))
        if template and (served := read(template, reference["apiVersion"])):
            work.append(partial(_patch, helm, cluster_class, slot, served, variables))
    return _all(work)


def _patch(helm, cluster_class, slot, template, variables):
    def operations_of(patch):
        operations = [
            operation
            for definition in patch.get("definitions", ())
            if _is_selected(definition["selector"], *slot)
            for operation in definition["jsonPatches"]
        ]
        if not operations or helm.render(patch.get("enabledIf", "true"), variables) is not True:
            return []
        return _all([partial(with_value, each) for each in operations])

    def with_value(operation):
        source = operation.get("valueFrom", {})
        if "template" in source:
            return operation | {"value": helm.render(source["template"], variables)}
        if "variable" in source:
            value = variables
            for step in re.findall(r"[^.\[\]]+", source["variable"]):
                value = value[int(step) if isinstance(value, list) else step]
            return operation | {"value": value}
        return operation

    patches = cluster_class["spec"].get("patches", ())
    for operations in _all([partial(operations_of, each) for each in patches]):
        template = jsonpatch.apply_patch(template, deepcopy(operations))
    return template


def combinations(**choices):
    return [dict(zip(choices, each, strict=True)) for each in product(*choices.values())]
