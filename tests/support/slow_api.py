"""A relay to the tests' real API server that can delay or throttle chosen calls."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class SlowApi(ThreadingHTTPServer):
    """`before(path)` runs ahead of each call. It may wait, or return a Retry-After for a 429."""

    request_queue_size = 256

    def __init__(self, api, kubeconfig):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream = api.http
        self.before = lambda path: None
        #: `instead(path)` may give the status and body of a proxy's own reply.
        self.instead = lambda path: None
        self.paths = []
        cluster = {"server": f"http://127.0.0.1:{self.server_port}"}
        config = {
            "clusters": [{"name": "slow", "cluster": cluster}],
            "users": [{"name": "slow", "user": {}}],
            "contexts": [{"name": "slow", "context": {"cluster": "slow", "user": "slow"}}],
            "current-context": "slow",
        }
        kubeconfig.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", **config}))
        self.kubeconfig = kubeconfig
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        retry_after = self.server.before(self.path)
        with suppress(OSError, httpx.HTTPError, RuntimeError):
            if retry_after is not None:
                self.reply(429, [b"Too many requests, please try again later."], retry_after)
                return
            if own := self.server.instead(self.path):
                self.reply(own[0], [own[1]])
                return
            headers = {key: self.headers[key] or "*/*" for key in ("Accept", "Content-Type")}
            upstream = self.server.upstream
            with upstream.stream(self.command, self.path, content=body, headers=headers) as answer:
                self.reply(answer.status_code, answer.iter_bytes())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def reply(self, status, pieces, retry_after=None):
        self.send_response(status)
        self.send_header("Transfer-Encoding", "chunked")
        if retry_after is not None:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()
        for piece in filter(None, pieces):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")
