"""Says where in its file each finding is, and shows the line unless it may hold a Secret."""

from keelhook.objects.confidential import without_passwords
from keelhook.objects.documents.document import Document, FieldPath
from keelhook.objects.documents.text import Source
from keelhook.objects.fields import API_VERSION, KIND, NAME, Field, text_at
from keelhook.objects.paths import Json
from keelhook.tools.report.model import Place, ReportedFinding, Result
from keelhook.webhooks.model.verdict import Verdict

_EXCERPT_WIDTH = 160
_LONGEST_URL = 1000


def located(
    verdict: Verdict, namespace: str, file: str, document: Document, at: FieldPath = ()
) -> Result:
    """`at` is where the judged object stands in the document."""
    positions = [
        (finding.position or document.locate((*at, *finding.field.path)), finding)
        for finding in verdict.findings
    ]
    obj = Field.of(at).read(document.value)
    findings = tuple(
        ReportedFinding.of(finding, place_of(obj, file, document, *position))
        for position, finding in sorted(positions, key=lambda pair: pair[0])
    )
    return result_of(obj, namespace, findings, Place(file, *document.locate(())))


def result_of(
    obj: Json, namespace: str, entries: tuple[ReportedFinding, ...], place: Place
) -> Result:
    api_version, kind, name = (text_at(field, obj) for field in (API_VERSION, KIND, NAME))
    return Result(api_version, kind, namespace, name, entries, place)


def place_of(obj: Json, file: str, document: Document, line: int, column: int) -> Place:
    """For a finding about `obj`, in the document that holds it or patches it."""
    # A Secret must not reach a CI log, not even from a line that it shares in minified JSON.
    shared = line == document.line and line in document.source.lines_with_secrets
    if shared or text_at(KIND, obj).casefold() in ("secret", "secretlist") or "stringData" in obj:
        return Place(file, line, column)
    return place_in(file, document.source, line, column)


def place_in(file: str, source: Source, line: int, column: int) -> Place:
    # Minified JSON is one line, however large.
    first = 1 if column < _EXCERPT_WIDTH else column - _EXCERPT_WIDTH // 4
    excerpt = source.line_text(line, first, first + _EXCERPT_WIDTH)
    around = source.line_text(line, max(first - _LONGEST_URL, 1), first + _LONGEST_URL)
    if without_passwords(around) != around:
        return Place(file, line, column)
    return Place(file, line, column, excerpt, column - first)
