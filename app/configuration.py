"""Read the configuration file, and follow its changes."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from keelhook.objects.documents.reader import Document, ReadError, read_documents
from keelhook.objects.errors import UserError
from keelhook.objects.fields import Field
from keelhook.webhooks.catalog import BUILT_IN
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.faults import Mode
from keelhook.webhooks.model.settings import API_VERSION, EVERY_RULE, Settings
from keelhook.webhooks.model.wording import either, nearest, quote

_log = logging.getLogger(__name__)

Problem = tuple[tuple[str | int, ...], str]


def load_settings(path: Path | None, catalog: Catalog = BUILT_IN) -> Settings:
    """The file's settings, or the defaults with no file. Raises UserError with every problem."""
    return Settings() if path is None else parse_settings(_read(path), str(path), catalog)


def parse_settings(data: bytes, source: str, catalog: Catalog = BUILT_IN) -> Settings:
    try:
        documents = read_documents(data)
    except ReadError as error:
        raise UserError(f"{source}: {error}") from error
    if len(documents) != 1 or not isinstance(documents[0].value, dict):
        raise UserError(
            f"{source}: expected one mapping that starts with apiVersion: {API_VERSION}"
        )
    document = documents[0]
    if problems := [*_problems(document, catalog)]:
        raise UserError(
            "\n".join(
                f"{source}:{document.locate(path)[0]}: {Field.of(path)}: {message}"
                for path, message in problems
            )
        )
    return Settings.model_validate(document.value)


class RefusedSettings(NamedTuple):
    #: Empty if the file could not be read.
    text: bytes
    reason: str


class SettingsFile:
    """The last good settings of a file that may change."""

    def __init__(self, path: Path, catalog: Catalog = BUILT_IN) -> None:
        self._path = path
        self._catalog = catalog
        self._settings: Settings | None = None
        #: The text that the settings came from.
        self.good: bytes | None = None
        #: Set while the file holds something else.
        self.refusal: RefusedSettings | None = None
        self._load()

    @property
    def settings(self) -> Settings:
        """Raises UserError if there never were any: the defaults might admit too much."""
        if self._settings is None:
            assert self.refusal
            raise UserError(self.refusal.reason)
        return self._settings

    def fall_back(self, read_last_good: Callable[[], bytes | None]) -> None:
        """Starts from another's copy, if the file is of no use and the copy is."""
        if self.refusal is None or (text := read_last_good()) is None:
            return
        try:
            self._settings, self.good = parse_settings(text, "its copy", self._catalog), text
        except UserError as error:
            _log.error("the last good configuration is of no use either: %s", error)
        else:
            reason = self.refusal.reason
            _log.error("the configuration is invalid; starting on the last good one: %s", reason)

    def reload(self) -> bool:
        """Whether there are new settings. Contents are compared: a ConfigMap swaps symlinks."""
        before = self.good, self.refusal
        self._load()
        if (self.good, self.refusal) == before:
            return False
        if self.refusal:
            reason = self.refusal.reason
            _log.error("the configuration is invalid; keeping the last good one: %s", reason)
        else:
            _log.info("reloaded the configuration")
        return self.good != before[0]

    def _load(self) -> None:
        text = b""
        try:
            text = _read(self._path)
            if text and self.refusal and text == self.refusal.text:
                return
            if text != self.good:
                self._settings = parse_settings(text, str(self._path), self._catalog)
            self.good, self.refusal = text, None
        except UserError as error:
            self.refusal = RefusedSettings(text, str(error))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read the configuration {path}: {error.strerror}") from error


def _problems(document: Document, catalog: Catalog) -> Iterator[Problem]:
    if "apiVersion" not in document.value:
        yield ("apiVersion",), f'is missing; add "apiVersion: {API_VERSION}"'
    for repeated in document.repeated_keys:
        yield repeated.path, "is given twice; keep one"
    yield from _unknown_keys(document.value, Settings, ())
    try:
        settings = Settings.model_validate(document.value)
    except ValidationError as error:
        yield from (
            (details["loc"], _describe(details))
            for details in error.errors()
            if details["type"] != "extra_forbidden"
        )
    else:
        yield from _meaningless(settings, catalog)


def _describe(details: ErrorDetails) -> str:
    if details["type"] == "enum":
        return f"{quote(details['input'])} is not a mode; use {either(Mode)}"
    if details["type"] == "missing":
        return "is missing"
    if details["type"] == "too_short":
        return "is empty; list at least one"
    if details["type"] in ("model_type", "dict_type"):
        return f"{quote(details['input'])} should be a mapping"
    return f"{quote(details['input'])} {details['msg'].removeprefix('Input ')}"


def _unknown_keys(value: Any, annotation: Any, path: tuple[str | int, ...]) -> Iterator[Problem]:
    """Walks the models, since a selector is a view that would ignore a misspelt key."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _unknown_keys(item, annotation, (*path, index))
        return
    model = _model_in(annotation)
    if model is None or not isinstance(value, dict):
        return
    known = {field.alias or name: field.annotation for name, field in model.model_fields.items()}
    for key, child in value.items():
        if key in known:
            yield from _unknown_keys(child, known[key], (*path, key))
        else:
            meant = nearest(key, known)
            fix = f"did you mean {quote(meant)}?" if meant else f"use {either(known)}"
            yield (*path, key), f"unknown key; {fix}"


def _model_in(annotation: Any) -> type[BaseModel] | None:
    for candidate in get_args(annotation) or (annotation,):
        if isinstance(candidate, type) and issubclass(candidate, BaseModel):
            return candidate
    return None


def _meaningless(settings: Settings, catalog: Catalog) -> Iterator[Problem]:
    classes = settings.cluster_classes
    if classes.model_fields_set and classes.allowed_namespaces is None:
        # Deleting the last entry must not open every namespace.
        message = "has no value; write [] to share no class, or remove the key to share all"
        yield ("clusterClasses", "allowedNamespaces"), message
    for rule_id in settings.rules:
        yield from _unknown_rule(("rules", rule_id), rule_id, catalog)
    for index, entry in enumerate(settings.namespaces):
        where = Field.at("namespaces").item(index)
        if entry.selector is not None:
            for fault in entry.selector.faults(where / "selector"):
                yield fault.field.path, fault.message
        elif not entry.names:
            yield where.path, 'matches no namespace; give "names" or a "selector"'
        for rule_id in entry.rules:
            yield from _unknown_rule((*where.path, "rules", rule_id), rule_id, catalog)
    for index, exemption in enumerate(settings.exemptions):
        if not any(exemption.users + exemption.groups) or "" in exemption.users:
            yield ("exemptions", index), 'names nobody; give "users" or "groups"'
        for position, rule_id in enumerate(exemption.rules):
            yield from _unknown_rule(("exemptions", index, "rules", position), rule_id, catalog)


def _unknown_rule(path: tuple[str | int, ...], rule_id: str, catalog: Catalog) -> Iterator[Problem]:
    if rule_id != EVERY_RULE and rule_id not in catalog.by_id:
        yield path, catalog.why_no_rule(rule_id)
