"""NutanixMachine and NutanixMachineTemplate."""

from collections.abc import Iterator
from typing import Any

import pydantic

from keelhook.objects.fields import ROOT, Field
from keelhook.objects.quantities import GIB, parse_quantity
from keelhook.webhooks.model.checks import repeats, variable_in
from keelhook.webhooks.model.faults import Fault, Mode, Reason, one_of
from keelhook.webhooks.model.rule import Context, Rule
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import either, quote
from keelhook.webhooks.rules.nutanix.common import MACHINE, MACHINE_TEMPLATE, missing

_IMAGE = Field.at("image")
_DISKS = Field.at("dataDisks")
_GPUS = Field.at("gpus")

_ADAPTERS = ("SCSI", "IDE", "PCI", "SATA", "SPAPR")
_CD_ADAPTERS = ("IDE", "PCI")
_PLACEHOLDERS = ("PLACEHOLDER", "placeholder-image", "00000000-0000-0000-0000-000000000000")


class Device(View):
    device_type: str = "Disk"
    adapter_type: str = ""
    device_index: int = 0


class Disk(View):
    disk_size: Any = None
    device_properties: Device | None = None


class Gpu(View):
    type: str = ""
    name: str = ""
    device_id: int | None = pydantic.Field(default=None, alias="deviceID")


class NutanixMachineSpec(View):
    image: Any = None
    image_lookup: Any = None
    boot_type: str = ""
    vcpu_sockets: int | None = None
    vcpus_per_socket: int | None = None
    memory_size: Any = None
    system_disk_size: Any = None
    data_disks: list[Disk] = []
    gpus: list[Gpu] = []


def sizes_reach_the_minimum(spec: NutanixMachineSpec, context: Context) -> Iterator[Fault]:
    """A machine has a CPU, 2Gi of memory, a 20Gi system disk, and data disks of 1Gi, or more.

    CAPX refuses to create a smaller one. Sizes are Kubernetes quantities: `2048Mi` is enough
    memory, but `2G` is only 2,000,000,000 bytes.
    """
    counts = {"vcpuSockets": spec.vcpu_sockets, "vcpusPerSocket": spec.vcpus_per_socket}
    for name, count in counts.items():
        if count is None:
            yield from missing(ROOT / name, "there is no count; use 1 or more", context)
        elif count < 1:
            yield Fault(ROOT / name, f"{count} is too few; use 1 or more")
    yield from _size_faults(ROOT / "memorySize", spec.memory_size, 2, context)
    yield from _size_faults(ROOT / "systemDiskSize", spec.system_disk_size, 20, context)
    for index, disk in enumerate(spec.data_disks):
        yield from _size_faults(_DISKS.item(index) / "diskSize", disk.disk_size, 1, context)


def _size_faults(where: Field, size: Any, least_gib: int, context: Context) -> Iterator[Fault]:
    fix = f'use "{least_gib}Gi" or more'
    if size is None:
        yield from missing(where, f"there is no size; {fix}", context)
    elif (amount := parse_quantity(size)) is None:
        yield Fault(where, f"{quote(size)} is not a quantity; {fix}")
    elif amount < least_gib * GIB:
        yield Fault(where, f"{quote(size)} is too small; {fix}")


def machine_can_boot(spec: NutanixMachineSpec, context: Context) -> Iterator[Fault]:
    """A machine has one of `image` and `imageLookup`, and boots as `legacy` or `uefi`.

    The CRD's schema says the same, but files and older CRDs have no such guard.
    """
    if spec.image is None and spec.image_lookup is None:
        yield from missing(_IMAGE, "there is no image; set image or imageLookup", context)
    elif spec.image is not None and spec.image_lookup is not None:
        message = "image and imageLookup exclude each other; keep one"
        yield Fault(ROOT / "imageLookup", message, Reason.FORBIDDEN)
    if spec.boot_type:
        yield from one_of(ROOT / "bootType", spec.boot_type, ("legacy", "uefi"))


def devices_can_be_attached(spec: NutanixMachineSpec, context: Context) -> Iterator[Fault]:
    """Each data disk has a place of its own on a suitable adapter, and each GPU is identified.

    Otherwise CAPX fails to create the virtual machine. A CD-ROM takes IDE or PCI. Index 0 means
    any free place, so it may repeat.
    """
    devices = [disk.device_properties or Device() for disk in spec.data_disks]
    for index, device in enumerate(devices):
        yield from _device_faults(_DISKS.item(index) / "deviceProperties", device)
    places = [(one.adapter_type, one.device_index) if one.device_index else None for one in devices]
    for index, first in repeats(places):
        where = _DISKS.item(index, places[index]) / "deviceProperties" / "deviceIndex"
        taken = f"{devices[index].device_index} is taken by item {first} on the same adapter"
        yield Fault(where, f"{taken}; use another, or 0 for any", Reason.DUPLICATE)
    for index, gpu in enumerate(spec.gpus):
        if gpu.type:
            yield from one_of(_GPUS.item(index) / "type", gpu.type, ("name", "deviceID"))
        if not gpu.name and gpu.device_id is None:
            where, message = _GPUS.item(index), "no GPU is named; set name or deviceID"
            written = where.read(context.part)
            yield from missing(where, message, context, variable_in(written, "deviceID"))


def _device_faults(where: Field, device: Device) -> Iterator[Fault]:
    adapter = device.adapter_type
    yield from one_of(where / "deviceType", device.device_type, ("Disk", "CDRom"))
    if adapter and device.device_type == "CDRom" and adapter not in _CD_ADAPTERS:
        message = f"{quote(adapter)} takes no CD-ROM; use {either(_CD_ADAPTERS)}"
        yield Fault(where / "adapterType", message, Reason.NOT_SUPPORTED)
    elif adapter:
        yield from one_of(where / "adapterType", adapter, _ADAPTERS)
    if device.device_index < 0:
        yield Fault(where / "deviceIndex", f"{device.device_index} is negative; use 0 or more")


def gpu_matches_its_type(spec: NutanixMachineSpec, context: Context) -> Iterator[Fault]:
    """A GPU should be identified by the field that its `type` names.

    CAPX does not check, so the other field decides which GPU is attached.
    """
    for index, gpu in enumerate(spec.gpus):
        given = {"name": bool(gpu.name), "deviceID": gpu.device_id is not None}
        if given.get(gpu.type) is False and any(given.values()):
            message = f"the type is {quote(gpu.type)}, but that is not set; set it, or change type"
            yield Fault(_GPUS.item(index) / "type", message)


def image_is_no_placeholder(spec: NutanixMachineSpec, context: Context) -> Iterator[Fault]:
    """A NutanixMachine should not carry its template's placeholder image.

    It means that a ClusterClass patch was missed. Templates may hold placeholders.
    """
    for key in ("name", "uuid"):
        if (value := (ROOT / key).read(spec.image)) in _PLACEHOLDERS:
            fix = "have the ClusterClass patch in a real image"
            yield Fault(_IMAGE / key, f"{quote(value)} is a placeholder; {fix}")


_MACHINES = (MACHINE, MACHINE_TEMPLATE)

RULES = (
    Rule("nutanix-sizes", NutanixMachineSpec, sizes_reach_the_minimum, _MACHINES),
    Rule("nutanix-boot", NutanixMachineSpec, machine_can_boot, _MACHINES),
    Rule("nutanix-devices", NutanixMachineSpec, devices_can_be_attached, _MACHINES),
    Rule("nutanix-gpu-type", NutanixMachineSpec, gpu_matches_its_type, _MACHINES, mode=Mode.WARN),
    Rule(
        "nutanix-placeholder",
        NutanixMachineSpec,
        image_is_no_placeholder,
        (MACHINE,),
        mode=Mode.WARN,
    ),
)
