"""Refreshes the shipped table of providers' versions from the CRDs of one release.

    python -m keelhook.tools.remaining.refresh Proxmox v0.9.0 FOLDER

Give a provider's releases in order, since the table keeps when each version came and went.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import typer
import yaml
from msgspec.structs import replace

from keelhook.conversion.provider_versions import SHIPPED, KindFamily, read_families
from keelhook.objects.documents.sources import load_objects
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json, items_at
from keelhook.tools.remaining.contracts import labelled_contract, served_by

_HEADER = "# Written by `python -m keelhook.tools.remaining.refresh`.\n"


def refresh(provider: str, release: str, folder: Path, table: Path = SHIPPED) -> None:
    """Take the provider's kinds from the CRDs in FOLDER. Other kinds stay as they are."""
    kinds = {(it.group, it.kinds[0]): it for it in _one_for_each_kind(read_families(table))}
    objects = load_objects([folder])
    declared = _declared_contract(objects, release)
    # Beside CRDs there are often patches of them, which serve no version.
    crds = [it for it in objects if it["kind"] == "CustomResourceDefinition" and served_by(it)]
    if not crds:
        raise UserError(f"{folder}: there is no CustomResourceDefinition in it")
    for crd in crds:
        group, kind = crd["spec"]["group"], crd["spec"]["names"]["kind"]
        contract = labelled_contract(crd) or declared
        new = KindFamily(provider, release, group, (kind,), served_by(crd), release, contract)
        kinds[group, kind] = _following(kinds[group, kind], new) if (group, kind) in kinds else new
    table.write_text(table_text(kinds.values()), encoding="utf-8")


def table_text(kinds: Iterable[KindFamily]) -> str:
    """Kinds with the same facts share a document."""
    alike: dict[bytes, list[str]] = defaultdict(list)
    for each in sorted(kinds, key=lambda it: (it.provider.casefold(), it.group, it.kinds)):
        alike[msgspec.json.encode(replace(each, kinds=()))] += each.kinds
    documents = (msgspec.json.decode(facts) | {"kinds": names} for facts, names in alike.items())
    text = yaml.safe_dump_all(documents, sort_keys=False, default_flow_style=None, width=80)
    return _HEADER + text


def _one_for_each_kind(families: Iterable[KindFamily]) -> Iterator[KindFamily]:
    return (replace(family, kinds=(kind,)) for family in families for kind in family.kinds)


def _following(old: KindFamily, new: KindFamily) -> KindFamily:
    if old.provider != new.provider:
        raise UserError(f"{old.kinds[0]}.{old.group} is of {old.provider}, not of {new.provider}")
    gone = old.dropped | dict.fromkeys(old.served, new.release)
    return replace(
        new,
        since=old.since if old.newest == new.newest else new.release,
        contract=new.contract or old.contract,
        dropped={version: since for version, since in gone.items() if version not in new.served},
    )


def _declared_contract(objects: Iterable[Json], release: str) -> str:
    """From clusterctl's metadata.yaml, if the folder has it."""
    for series in (each for obj in objects for each in items_at(obj, "releaseSeries")):
        if release.startswith(f"v{series.get('major')}.{series.get('minor')}."):
            return str(series.get("contract", ""))
    return ""


if __name__ == "__main__":
    try:
        typer.run(refresh)
    except UserError as error:
        sys.exit(str(error))
