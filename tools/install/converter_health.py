"""Who converts each CRD, and whether that works."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from keelhook.app.cluster.client import Client
from keelhook.app.registrations import converters
from keelhook.conversion import Table
from keelhook.manifests.names import INJECT_CA_FROM, address_of
from keelhook.manifests.records import ConverterRecord, InstallRecord
from keelhook.objects.errors import UserError
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.install import crds
from keelhook.tools.install.certificate_health import CertificateCheckup
from keelhook.tools.install.diagnosis import Diagnosis, Level
from keelhook.tools.install.probe import why_unconverted, why_unlisted
from keelhook.tools.install.remedies import Remedies


@dataclass(frozen=True, kw_only=True)
class ConverterCheckup:
    client: Client
    record: InstallRecord
    remedies: Remedies
    certificate: CertificateCheckup
    keelhook_answers: bool

    def examine(
        self, found: Mapping[Kind, Json], tables: Mapping[Kind, Table]
    ) -> Iterator[Diagnosis]:
        endpoint, converts = self.remedies.endpoint, False
        for kind, crd in found.items():
            if kind in tables and converters.converted_by_keelhook(crd, endpoint):
                converts = True
                yield self._ours(kind, crd, tables[kind])
            elif kind in tables:
                yield self._anothers(kind, crd, tables[kind])
        if converts:
            yield from self._hazards()

    def _ours(self, kind: Kind, crd: Json, table: Table) -> Diagnosis:
        converted = f"{kind.name} is converted by Keelhook"
        if fault := self._own_fault(kind, crd, table):
            return Diagnosis(Level.PROBLEM, f"{converted}, but {fault[0]}", fault[1])
        error = why_unlisted(self.client, kind, table)
        if error is None:
            return Diagnosis(Level.OK, converted)
        if error.status == 403:
            message = f"{converted}, but its stored objects were not checked: {error}"
            return Diagnosis(Level.WARNING, message, "run this as a user who may list them")
        message = f"{converted}, but listing it in {table.old_version} fails: {error}"
        return Diagnosis(Level.PROBLEM, message, self.remedies.see_log)

    def _own_fault(self, kind: Kind, crd: Json, table: Table) -> tuple[str, str] | None:
        endpoint, take = self.remedies.endpoint, self.remedies.take_over
        config = converters.converter_of(crd) or {}
        injector = crd["metadata"].get("annotations", {}).get(INJECT_CA_FROM)
        if address_of(config) != endpoint.address(converters.CONVERT_PATH):
            return f"at an old address, {converters.describe_address(config)}", take
        if injector != endpoint.annotations.get(INJECT_CA_FROM):
            return f"its {INJECT_CA_FROM} would bring in another CA, or none", take
        if self.certificate.is_stale(config):
            return "its caBundle is stale", take
        if unknown := crds.unknown_versions(crd, table):
            remedy = "upgrade Keelhook, or run `keelhook uninstall --conversion`"
            return f"Keelhook cannot convert {', '.join(unknown)}", remedy
        if not self.keelhook_answers:
            return "Keelhook does not answer", "mend the webhooks, as above"
        if complaint := why_unconverted(self.client, kind, table):
            return f"conversion fails: {complaint}", self.remedies.see_log
        return None

    def _anothers(self, kind: Kind, crd: Json, table: Table) -> Diagnosis:
        config, take = converters.converter_of(crd), self.remedies.take_over
        converter = converters.describe_address(config) if config else "nobody"
        by = f"{kind.name} is converted by {converter}"
        if reason := crds.why_not_convertible(crd, table):
            untried = ", which was not tried" if config else ""
            return Diagnosis(Level.OK, f"{by}{untried}: {reason}")
        if self.record.conversion or ConverterRecord.on(crd):
            message = f"{by}, not by Keelhook; it was upgraded or added since the install"
            return Diagnosis(Level.PROBLEM, message, take)
        if config is None:
            if self.record.enforcement.observe:
                return Diagnosis(Level.OK, by)
            message = f"{by}, so {table.old_version} clients lose fields"
            return Diagnosis(Level.WARNING, message, take)
        if converters.has_placeholder_bundle(config):
            remedy = f"have cert-manager inject that converter's CA, or {take}"
            return Diagnosis(Level.PROBLEM, f"{by}, but its caBundle holds no certificate", remedy)
        try:
            complaint = why_unconverted(self.client, kind, table)
        except UserError as error:
            remedy = "run this as a user who may create them"
            return Diagnosis(Level.WARNING, f"{by}, which was not tried: {error}", remedy)
        if complaint:
            remedy = f"revive that converter, or {take}"
            return Diagnosis(Level.PROBLEM, f"{by}, but conversion fails: {complaint}", remedy)
        return Diagnosis(Level.OK, by)

    def _hazards(self) -> Iterator[Diagnosis]:
        if self.remedies.endpoint.url:
            yield Diagnosis(Level.WARNING, crds.UPGRADE_HAZARD, crds.UPGRADE_ADVICE)
        # The chart records conversion exactly when it has the hook that hands the CRDs back.
        elif (tool := self.remedies.tool) and not self.record.conversion:
            message = f"if {tool} removes Keelhook, the CRDs are left with a dead converter"
            yield Diagnosis(Level.WARNING, message, "run `keelhook uninstall --conversion` first")
