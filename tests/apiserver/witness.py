"""Keelhook's webhooks twice over, with and without their conditions, at a server that takes notes.

So the API server itself says which writes it skips, and what it would have sent for them.
"""

import base64
import json
from datetime import UTC, datetime

from keelhook.app.http.judge import Judge
from keelhook.certs.keyring import Keyring
from keelhook.certs.renewal import renew
from keelhook.conversion import METAL3
from keelhook.manifests.registrations import (
    API_VERSION,
    MUTATING,
    VALIDATING,
    Enforcement,
    guarding_webhooks,
)
from keelhook.webhooks.model.cluster import NoCluster
from tests.support.webhook_server import WebhookServer

_ROUTES = {MUTATING: "mutate", VALIDATING: "validate"}
#: These tell which webhook is the write's own, and skip nothing.
_ROUTING = ("old-clients", "new-clients")


class Witness:
    """It allows every write unchanged, so faulty objects get stored too. It also converts."""

    def __init__(self, folder, catalog, settings):
        self._catalog, self._settings = catalog, settings
        self.judge = Judge(settings, catalog, METAL3)
        self._seen = []
        files = renew(Keyring(), {"127.0.0.1"}, datetime.now(UTC), bundle_trusted=False).files()
        self._ca = base64.b64encode(files["ca.crt"]).decode()
        (folder / "pair.pem").write_bytes(files["tls.key"] + files["tls.crt"])
        self._server = WebhookServer(self._answer, folder / "pair.pem")

    def close(self):
        self._server.close()

    @property
    def conversion(self):
        """A CRD's `spec.conversion`."""
        webhook = {"clientConfig": self._address("convert"), "conversionReviewVersions": ["v1"]}
        return {"strategy": "Webhook", "webhook": webhook}

    def registrations(self, served):
        for kind, route in _ROUTES.items():
            derived = guarding_webhooks(kind, self._catalog, self._settings, Enforcement(), served)
            webhooks = [self._webhook(each, "sent", route) for each in derived]
            # A kind that is sent only on a condition of its own is not promised to be judged.
            for each in (each for each in derived if "-some." not in each["name"]):
                routing = [c for c in each["matchConditions"] if c["name"] in _ROUTING]
                webhooks.append(self._webhook(each | {"matchConditions": routing}, "all", route))
            typed = {"apiVersion": API_VERSION, "kind": kind}
            yield typed | {"metadata": {"name": "witness"}, "webhooks": webhooks}

    def take(self):
        """Since the last call: the routes that were sent a review, and by route those skipped."""
        seen, self._seen = self._seen, []
        sent = {route for side, route, _ in seen if side == "sent"}
        return sent, {route: body for _, route, body in seen if route not in sent}

    def _webhook(self, webhook, side, route):
        return webhook | {
            "name": f"{side}.{webhook['name']}",
            "admissionReviewVersions": ["v1"],
            "clientConfig": self._address(f"{side}/{route}"),
            # Otherwise a condition that errs would go unnoticed.
            "failurePolicy": "Fail",
            "timeoutSeconds": 30,
        }

    def _address(self, path):
        return {"url": f"{self._server.url}/{path}", "caBundle": self._ca}

    def _answer(self, path, body):
        if path == "/convert":
            return self.judge.answer("convert", body, b"", NoCluster()).body
        _, side, route = path.split("/")
        self._seen.append((side, route, body))
        review = json.loads(body)
        review["response"] = {"uid": review.pop("request")["uid"], "allowed": True}
        return json.dumps(review).encode()
