"""A client of the tests' API server that sends and returns plain JSON."""

import json
import ssl
import subprocess
import time

import httpx

_PATCH_TYPES = {dict: "application/merge-patch+json", list: "application/json-patch+json"}


class Refused(Exception):
    """The API server's Status: `.code`, `.message`, and `.causes` as `field: message` lines."""

    def __init__(self, response):
        self.code = response.status_code
        self.status = response.json() if response.text.startswith("{") else {}
        self.message = self.status.get("message", response.text)
        self.causes = [
            f"{cause.get('field')}: {cause.get('message')}"
            for cause in (self.status.get("details") or {}).get("causes", [])
        ]
        super().__init__(f"{self.code}: {self.message}")


class Api:
    """Objects are named by an object, of which only apiVersion, kind and metadata count.

    Other keyword arguments are query parameters, such as `dryRun="All"`.
    """

    def __init__(self, control_plane):
        self._plane = control_plane
        self._resources = {}
        #: The warnings of the latest response.
        self.warnings = []
        self.http = httpx.Client(
            base_url=control_plane.url,
            verify=ssl.create_default_context(cafile=control_plane.ca_file),
            headers={"Authorization": f"Bearer {control_plane.token}", "User-Agent": "tests"},
            timeout=60,
            # The pool may close a surplus connection that another thread has just been given.
            limits=httpx.Limits(max_keepalive_connections=None, keepalive_expiry=None),
            trust_env=False,
        )

    def request(self, method, path, body=None, *, content_type="application/json", **query):
        response = self.http.request(
            method,
            path,
            content=None if body is None else json.dumps(body),
            params=query,
            headers={"Content-Type": content_type},
        )
        self.warnings = [
            json.loads(header.split(" ", 2)[2]) for header in response.headers.get_list("warning")
        ]
        if response.is_error:
            raise Refused(response)
        return response.json()

    def create(self, obj, **query):
        return self.request("POST", self.collection_path(obj), obj, **query)

    def get(self, obj, *, version=None, **query):
        return self.request("GET", self.path(obj, version=version), **query)

    def list(self, obj, *, version=None, **query):
        """The objects of its kind in its namespace, or in all if it names none."""
        path = self.collection_path(obj, version=version, default_namespace=None)
        return self.request("GET", path, **query)["items"]

    def replace(self, obj, *, subresource=None, **query):
        return self.request("PUT", self.path(obj, subresource=subresource), obj, **query)

    def patch(self, obj, patch, *, version=None, subresource=None, **query):
        """A merge patch, or a JSON patch if it is a list."""
        path = self.path(obj, version=version, subresource=subresource)
        return self.request("PATCH", path, patch, content_type=_PATCH_TYPES[type(patch)], **query)

    def apply(self, obj, manager="tests", *, force=False, subresource=None, **query):
        return self.request(
            "PATCH",
            self.path(obj, subresource=subresource),
            obj,
            content_type="application/apply-patch+yaml",
            fieldManager=manager,
            force=force,
            **query,
        )

    def delete(self, obj, **query):
        return self.request("DELETE", self.path(obj), **query)

    def kubectl(self, *arguments, stdin=None):
        """The finished process, whatever its status. `stdin` is text or an object."""
        plane = self._plane
        where = [f"--kubeconfig={plane.kubeconfig}", f"--cache-dir={plane.folder / 'kubectl'}"]
        return subprocess.run(
            [plane.programs["kubectl"], *where, *arguments],
            input=json.dumps(stdin) if isinstance(stdin, dict) else stdin or "",
            capture_output=True,
            text=True,
            timeout=120,
        )

    def path(self, obj, *, version=None, subresource=None):
        path = f"{self.collection_path(obj, version=version)}/{obj['metadata']['name']}"
        return f"{path}/{subresource}" if subresource else path

    def collection_path(self, obj, *, version=None, default_namespace="default"):
        group, _, own_version = obj["apiVersion"].rpartition("/")
        root = f"/apis/{group}/" if group else "/api/"
        root += version or own_version
        resource = self._resource(root, obj["kind"])
        namespace = obj.get("metadata", {}).get("namespace") or default_namespace
        scope = f"/namespaces/{namespace}" if resource["namespaced"] and namespace else ""
        return f"{root}{scope}/{resource['name']}"

    def _resource(self, root, kind):
        if (root, kind) not in self._resources:
            for resource in self.request("GET", root)["resources"]:
                if "/" not in resource["name"]:
                    self._resources[root, resource["kind"]] = resource
        return self._resources[root, kind]


def eventually(check, seconds=30):
    """The first true result of `check`, which may fail assertions or be refused until then."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            result = check()
            assert result, f"{check.__name__} still gives {result!r} after {seconds} s"
        except (AssertionError, Refused, httpx.TransportError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
        else:
            return result
