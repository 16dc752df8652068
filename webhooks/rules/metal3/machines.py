"""Metal3Machine and Metal3MachineTemplate."""

from collections.abc import Iterator
from functools import partial

from keelhook.objects.fields import SPEC, TEMPLATE_SPEC, Field
from keelhook.webhooks.model.checks import stays_in_namespace, variable_in
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason, one_of
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.kinds import METAL3_MACHINE, METAL3_MACHINE_TEMPLATE
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.selectors import LabelSelector
from keelhook.webhooks.model.urls import url_problem
from keelhook.webhooks.model.views import Reference, View
from keelhook.webhooks.model.wording import quote

_IMAGE = Field.at("image")
_URL = _IMAGE / "url"
_CHECKSUM = _IMAGE / "checksum"
_CHECKSUM_TYPE = _IMAGE / "checksumType"
_DISK_FORMAT = _IMAGE / "diskFormat"
_CLEANING_MODE = Field.at("automatedCleaningMode")
_DATA_TEMPLATE_NAMESPACE = Field.at("dataTemplate.namespace")
_USER_DATA_NAMESPACE = Field.at("userData.namespace")
_META_DATA_NAMESPACE = Field.at("metaData.namespace")
_NETWORK_DATA_NAMESPACE = Field.at("networkData.namespace")

_CHECKSUM_TYPES = ("md5", "sha256", "sha512")
_DISK_FORMATS = ("raw", "qcow2", "vdi", "vmdk", "live-iso")
_CLEANING_MODES = ("metadata", "disabled")


class Image(View):
    url: str = ""
    checksum: str = ""
    checksum_type: str = ""
    disk_format: str = ""

    @property
    def needs_checksum(self) -> bool:
        return self.disk_format != "live-iso" and not _is_oci(self.url)


class CustomDeploy(View):
    method: str = ""


class Metal3MachineSpec(View):
    image: Image | None = None
    custom_deploy: CustomDeploy | None = None
    automated_cleaning_mode: str = ""
    data_template: Reference | None = None
    user_data: Reference | None = None
    meta_data: Reference | None = None
    network_data: Reference | None = None
    host_selector: LabelSelector | None = None
    failure_domain: str = ""


def data_template_stays_in_namespace(
    spec: Metal3MachineSpec, context: Context
) -> Iterator[Fault | NotChecked]:
    """A machine may only use a data template from its own namespace.

    A data template hands out addresses from its namespace's pools and decides which networks a
    host joins. Another namespace's would put the host on another tenant's network.
    """
    wanted = spec.data_template
    if wanted and wanted.namespace and wanted.namespace != context.request.namespace:
        yield from stays_in_namespace(
            _DATA_TEMPLATE_NAMESPACE, wanted.namespace, wanted.name, context
        )


def secrets_stay_in_namespace(
    spec: Metal3MachineSpec, context: Context
) -> Iterator[Fault | NotChecked]:
    """`userData`, `metaData` and `networkData` name Secrets of the machine's own namespace.

    Their contents are written to the host's disk, where its owner can read them. CAPM3 refuses
    such a machine but accepts its template, and then refuses every machine made from it.
    """
    if secret := spec.user_data:
        yield from stays_in_namespace(_USER_DATA_NAMESPACE, secret.namespace, secret.name, context)
    if secret := spec.meta_data:
        yield from stays_in_namespace(_META_DATA_NAMESPACE, secret.namespace, secret.name, context)
    if secret := spec.network_data:
        yield from stays_in_namespace(
            _NETWORK_DATA_NAMESPACE, secret.namespace, secret.name, context
        )


def image_can_be_deployed(spec: Metal3MachineSpec, context: Context) -> Iterator[Fault]:
    """A machine needs an image with a valid URL and a checksum, or a custom deploy method.

    Without them the host is claimed and then fails to provision. A live ISO and an `oci://`
    image need no checksum. With `customDeploy.method` the image is not looked at.
    """
    if spec.custom_deploy and spec.custom_deploy.method:
        return
    image = spec.image
    if image is None or not (image.url or image.checksum):
        message = "there is no image; give its url and checksum, or set customDeploy.method"
        unfilled = variable_in(context.part, "customDeploy")
        yield Fault(_IMAGE, message, Reason.REQUIRED, unfilled or None)
        return
    url, checksum = image.url, image.checksum
    if not url:
        yield Fault(_URL, "the image has no URL; say where to download it", Reason.REQUIRED)
    elif problem := url_problem(url):
        yield Fault(_URL, f"{quote(url)} is not a valid URL; {problem}")
    if image.disk_format == "live-iso":
        return
    if checksum.startswith(("http://", "https://")):
        if problem := url_problem(checksum):
            yield Fault(_CHECKSUM, f"{quote(checksum)} is not a valid URL; {problem}")
    elif not checksum and image.needs_checksum:
        message = "the image has no checksum; give one, or the URL of a checksum file"
        # These two decide whether one is needed.
        yield Fault(_CHECKSUM, message, Reason.REQUIRED, f"{image.disk_format} {url}")


def oci_image_has_no_checksum(spec: Metal3MachineSpec, context: Context) -> Iterator[Fault]:
    """An `oci://` image should carry no checksum.

    The registry's digest already vouches for it. Older CAPM3 releases demand a checksum and
    newer ones refuse it, so this object may stop being accepted after an upgrade.
    """
    image = spec.image
    if image is None or not _is_oci(image.url):
        return
    for where, value in ((_CHECKSUM, image.checksum), (_CHECKSUM_TYPE, image.checksum_type)):
        if value:
            fix = "newer CAPM3 releases refuse it, so drop it when you upgrade"
            yield Fault(where, f"{quote(value)} is set for an oci:// image; {fix}")


def values_are_supported(spec: Metal3MachineSpec, context: Context) -> Iterator[Fault]:
    """The checksum type, disk format and cleaning mode are values that Metal3 knows.

    They are case-sensitive. The CRD's schema says the same, but files have no such guard.
    """
    if image := spec.image:
        if image.checksum_type and image.checksum_type not in _CHECKSUM_TYPES:
            yield from one_of(_CHECKSUM_TYPE, image.checksum_type, _CHECKSUM_TYPES)
        if image.disk_format and image.disk_format not in _DISK_FORMATS:
            yield from one_of(_DISK_FORMAT, image.disk_format, _DISK_FORMATS)
    if spec.automated_cleaning_mode and spec.automated_cleaning_mode not in _CLEANING_MODES:
        yield from one_of(_CLEANING_MODE, spec.automated_cleaning_mode, _CLEANING_MODES)


def _is_oci(url: str) -> bool:
    return url[:6].lower() == "oci://"


MACHINE_SPECS = (Target(METAL3_MACHINE, SPEC), Target(METAL3_MACHINE_TEMPLATE, TEMPLATE_SPEC))
machine_rule = partial(
    Rule, view=Metal3MachineSpec, targets=MACHINE_SPECS, inputs=Inputs.of(Metal3MachineSpec)
)

RULES = (
    machine_rule("metal3-data-template-namespace", check=data_template_stays_in_namespace),
    machine_rule("metal3-secret-namespace", check=secrets_stay_in_namespace),
    machine_rule("metal3-image", check=image_can_be_deployed),
    machine_rule("metal3-oci-checksum", check=oci_image_has_no_checksum, mode=Mode.WARN),
    machine_rule("metal3-machine-values", check=values_are_supported),
)
