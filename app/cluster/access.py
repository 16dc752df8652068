"""The SubjectAccessReview that asks whether a user may read an object."""

from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import ObjectKey, User

PATH = "/apis/authorization.k8s.io/v1/subjectaccessreviews"


def review(user: User, key: ObjectKey) -> Json:
    attributes = {
        "verb": "get",
        "group": key.kind.group,
        "resource": key.kind.plural,
        "name": key.name,
        "namespace": key.namespace or "",
    }
    who = {"user": user.name, "groups": user.groups, "uid": user.uid, "extra": dict(user.extra)}
    return {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {**who, "resourceAttributes": attributes},
    }


def is_allowed(reply: Json) -> bool:
    return reply["status"]["allowed"] is True
