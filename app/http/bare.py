"""Answers for people who post plain manifests with curl."""

from urllib.parse import parse_qsl

import jsonpatch

from keelhook.app.http.answers import BadRequest
from keelhook.conversion import Registry
from keelhook.objects.documents.reader import Document, ReadError, read_manifests
from keelhook.objects.fields import NAME, Field, text_at
from keelhook.objects.paths import Json
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.engine.documents import DocumentJudge
from keelhook.webhooks.model.cluster import Cluster, WouldBlock
from keelhook.webhooks.model.verdict import Finding, Severity, Verdict
from keelhook.webhooks.model.wording import quote


class MisreadReview(Exception):
    """The body is a review after all, but not one that this route could decode."""


class BareManifests:
    def __init__(self, query: bytes, engine: Engine, registry: Registry, cluster: Cluster) -> None:
        self._query = dict(parse_qsl(query.decode(errors="replace")))
        self._judge = DocumentJudge(engine, cluster, namespace=self._query.get("namespace", ""))
        self._registry = registry

    def reply(self, route: str, body: bytes) -> Json:
        result_of = {"validate": self._validate, "mutate": self._mutate, "convert": self._convert}
        documents = _documents(body)
        results = []
        for document in documents:
            try:
                results.append(result_of[route](document))
            except WouldBlock:
                continue  # The other documents name their reads too, to be fetched together.
        if len(results) < len(documents):
            raise WouldBlock
        return {"allowed": all(result["allowed"] for result in results), "results": results}

    def _validate(self, document: Document) -> Json:
        verdict = self._judge.judge(document)
        return _result(document.value, verdict, "rule") | verdict.details

    def _mutate(self, document: Document) -> Json:
        obj, judge = document.value, self._judge
        mutation = judge.engine.mutate(judge.request(document), judge.cluster)
        patched = jsonpatch.apply_patch(obj, mutation.patch)
        return {**_result(obj, mutation, "mutator"), "patch": mutation.patch, "object": patched}

    def _convert(self, document: Document) -> Json:
        obj, version = document.value, self._wanted_version()
        table = self._registry.find(obj["apiVersion"], obj["kind"])
        if table is None or version not in (table.old_version, table.new_version):
            return {**_result(obj, Verdict(applied=False), "conversion"), "object": obj}
        converted = table.convert(obj, f"{table.group}/{version}", known=self._registry)
        left_out = [
            Finding("conversion", Severity.WARN, Field.of(remark.path), remark.message)
            for remark in converted.remarks
        ]
        return {**_result(obj, Verdict(left_out), "conversion"), "object": converted.object}

    def _wanted_version(self) -> str:
        """`?to=` holds a version, alone or with a group."""
        versions = {
            spelling: version
            for table in self._registry
            for version in (table.new_version, table.old_version)
            for spelling in (version, f"{table.group}/{version}")
        }
        wanted = self._query.get("to")
        if wanted not in versions:
            given = "no version was given" if wanted is None else f"{quote(wanted)} is no version"
            choices = " or ".join(f"?to={version}" for version in dict.fromkeys(versions.values()))
            raise BadRequest(f"{given}; add {choices}")
        return versions[wanted]


def _documents(body: bytes) -> list[Document]:
    try:
        documents = read_manifests(body)
    except ReadError as error:
        raise BadRequest(str(error)) from error
    if not documents:
        raise BadRequest(
            "the body holds no manifest; send YAML or JSON with apiVersion and kind, "
            "as in: curl --data-binary @file.yaml"
        )
    for document in documents:
        if (kind := document.value["kind"]) in ("AdmissionReview", "ConversionReview"):
            raise MisreadReview(kind)
    return documents


def _result(obj: Json, verdict: Verdict, what: str) -> Json:
    result = {
        "kind": obj["kind"],
        "name": text_at(NAME, obj),
        "allowed": verdict.allowed,
        "findings": [
            {
                "rule": finding.rule,
                "severity": finding.severity,
                "field": str(finding.field),
                "message": finding.message,
            }
            for finding in verdict.findings
        ],
    }
    if not verdict.applied:
        result["note"] = f"no {what} applied to {obj['kind']} in {obj['apiVersion']}"
    return result
