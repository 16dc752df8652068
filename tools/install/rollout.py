"""How far the Deployment's pods have come, and what holds them up."""

from collections.abc import Iterator
from dataclasses import dataclass

from keelhook.app.cluster.client import ApiError, Client, path_of
from keelhook.manifests.kinds import DEPLOYMENT, kind_of
from keelhook.manifests.names import NAME
from keelhook.objects.paths import Json
from keelhook.tools.install.selectors import spell_selector

_POD = kind_of("v1", "Pod")
_NOT_PULLED = {"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}
_ON_THE_WAY = {"ContainerCreating", "PodInitializing"}


@dataclass(frozen=True)
class Holdup:
    cause: str
    #: Waiting is unlikely to mend it.
    is_wrong_image: bool = False


@dataclass(frozen=True)
class Rollout:
    image: str
    ready: int
    #: No replica of an earlier template is left. Without a controller, there never was one.
    is_complete: bool
    holdup: Holdup | None


def read_rollout(client: Client, namespace: str) -> Rollout | None:
    """None if there is no Deployment."""
    deployment = client.get(path_of(DEPLOYMENT, NAME, namespace))
    if deployment is None:
        return None
    status, generation = deployment.get("status", {}), deployment["metadata"]["generation"]
    image = _ours(deployment["spec"]["template"]["spec"]["containers"]).get("image", "")
    is_observed = status.get("observedGeneration", generation) == generation
    holdups = [
        *(each for pod in _pods(client, deployment) for each in _pod_holdups(pod, image)),
        *(_controller_holdups(status) if is_observed else ()),
    ]
    return Rollout(
        image=image,
        ready=status.get("readyReplicas", 0),
        is_complete=is_observed and status.get("replicas", 0) == status.get("updatedReplicas", 0),
        holdup=max(holdups, key=lambda each: each.is_wrong_image, default=None),
    )


def _pods(client: Client, deployment: Json) -> list[Json]:
    path = path_of(_POD, None, deployment["metadata"]["namespace"])
    query = {"labelSelector": spell_selector(deployment["spec"]["selector"])}
    try:
        pods = client.request("GET", path, query=query)["items"]
    except ApiError as error:
        if error.status != 403:
            raise
        return []  # The Deployment's own conditions tell the same, but later.
    return [pod for pod in pods if not pod["metadata"].get("deletionTimestamp")]


def _pod_holdups(pod: Json, image: str) -> Iterator[Holdup]:
    if _ours(pod["spec"]["containers"]).get("image") != image:
        return  # It is about to be replaced.
    name, status = f"pod {pod['metadata']['name']}", pod.get("status", {})
    for condition in status.get("conditions", []):
        if condition.get("reason") == "Unschedulable":
            yield Holdup(f"{name} cannot be scheduled: {condition.get('message')}")
    container = _ours(status.get("containerStatuses", []))
    if not container or container.get("ready"):
        return
    waiting = container["state"].get("waiting", {})
    ended = container["state"].get("terminated") or container.get("lastState", {}).get("terminated")
    if waiting.get("reason") in _NOT_PULLED:
        cause = waiting.get("message") or waiting["reason"]
        yield Holdup(f'the image "{image}" cannot be pulled: {cause}', is_wrong_image=True)
    elif ended and ended.get("reason") == "StartError":
        cause = ended.get("message")
        yield Holdup(f'the image "{image}" cannot run `keelhook`: {cause}', is_wrong_image=True)
    elif ended and "running" not in container["state"]:
        yield Holdup(f"{name} keeps ending: {ended.get('reason')}, status {ended['exitCode']}")
    elif waiting and waiting.get("reason") not in _ON_THE_WAY:
        yield Holdup(f"{name} cannot start: {waiting.get('message') or waiting.get('reason')}")


def _controller_holdups(status: Json) -> Iterator[Holdup]:
    for condition in status.get("conditions", []):
        if (condition["type"], condition["status"]) in {
            ("ReplicaFailure", "True"),
            ("Progressing", "False"),
        }:
            yield Holdup(condition.get("message") or condition["type"])


def _ours(containers: list[Json]) -> Json:
    return next((each for each in containers if each["name"] == NAME), {})
