"""A conversion webhook on loopback, which stands where CAPM3's would be."""

import base64
import json

from tests.support.webhook_server import WebhookServer


class Converter:
    """`convert(obj, api_version)` gives each object. `cert_dir` is that of a LocalWebhook."""

    def __init__(self, cert_dir, convert):
        self._convert = convert
        self._server = WebhookServer(self._answer, cert_dir / "tls.crt", cert_dir / "tls.key")
        config = {
            "url": f"{self._server.url}/convert",
            "caBundle": base64.b64encode((cert_dir / "ca.crt").read_bytes()).decode(),
        }
        webhook = {"clientConfig": config, "conversionReviewVersions": ["v1"]}
        #: A CRD's `spec.conversion`.
        self.conversion = {"strategy": "Webhook", "webhook": webhook}

    def close(self):
        self._server.close()

    def _answer(self, _path, body):
        review = json.loads(body)
        asked = review.pop("request")
        converted = [self._convert(obj, asked["desiredAPIVersion"]) for obj in asked["objects"]]
        response = {"uid": asked["uid"], "convertedObjects": converted}
        review["response"] = response | {"result": {"status": "Success"}}
        return json.dumps(review).encode()
