"""A conversion webhook on loopback, which stands where CAPM3's would be."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Converter:
    """`convert(obj, api_version)` gives each object. `cert_dir` is that of a LocalWebhook."""

    def __init__(self, cert_dir, convert):
        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                asked = review.pop("request")
                converted = [convert(obj, asked["desiredAPIVersion"]) for obj in asked["objects"]]
                response = {"uid": asked["uid"], "convertedObjects": converted}
                review["response"] = response | {"result": {"status": "Success"}}
                body = json.dumps(review).encode()
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cert_dir / "tls.crt", cert_dir / "tls.key")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        config = {
            "url": f"https://127.0.0.1:{self._server.server_port}/convert",
            "caBundle": base64.b64encode((cert_dir / "ca.crt").read_bytes()).decode(),
        }
        webhook = {"clientConfig": config, "conversionReviewVersions": ["v1"]}
        #: A CRD's `spec.conversion`.
        self.conversion = {"strategy": "Webhook", "webhook": webhook}
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
