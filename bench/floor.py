"""The floor: uvicorn with Keelhook's settings, parsing the review and sending a fixed answer."""

import sys

import msgspec
import uvicorn

ANSWER = (
    b'{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview",'
    b'"response":{"uid":"fixed","allowed":true}}'
)
HEADERS = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(ANSWER))]


async def app(scope, receive, send):
    body, more = b"", True
    while more:
        message = await receive()
        body += message.get("body", b"")
        more = message.get("more_body", False)
    msgspec.json.decode(body or b"{}")
    await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
    await send({"type": "http.response.body", "body": ANSWER})


if __name__ == "__main__":
    port, cert_dir = sys.argv[1:]
    uvicorn.run(
        app,
        host="127.0.0.1",
        port=int(port),
        http="httptools",
        loop="uvloop",
        lifespan="off",
        ssl_certfile=f"{cert_dir}/tls.crt",
        ssl_keyfile=f"{cert_dir}/tls.key",
        timeout_keep_alive=120,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
    )
