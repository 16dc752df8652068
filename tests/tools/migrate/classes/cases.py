"""A class for each sort of patch that converts, and variables that turn its patches on and off."""

from tests.tools.migrate.classes.building import (
    API_SERVER,
    ARGS,
    CONFIG,
    ON_MACHINES,
    ON_WORKERS,
    SPEC,
    add,
    api_server,
    cluster_class,
    patch,
    remove,
    replace,
)
from tests.tools.migrate.classes.topology import combinations

A, B, C = "{{ .a }}", "{{- if .b -}} true {{- else -}} false {{- end -}}", '{{ eq .c "on" }}'
CLUSTERS = combinations(
    a=["true", "false"],
    b=[True, False],
    c=["on", ""],
    level=["2"],
    wait=["1h2m3s"],
    flags=[{"z": "1", "y": "a: b", "on": ""}],
    builtin=[{"cluster": {"name": "edge"}}],
    **{"odd-name": [[{"text": 'a "b" #c'}]]},
)
TWO_ARGS = {"control_plane": api_server(extraArgs={"m": "1", "d": "{{ ds.name }}"})}
TIMEOUT = f"{API_SERVER}/timeoutForControlPlane"
KUBELET = f"{SPEC}/joinConfiguration/nodeRegistration/kubeletExtraArgs"
FILE = {"path": "/a", "content": "b"}
EMPTY_BY_DEFAULT = {"c": {"type": "string", "default": ""}}
CLUSTER_WITH_EMPTY_VARIABLE = """---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: edge}
spec: {topology: {class: demo, version: v1.33.1, variables: [{name: c, value: ""}]}}
"""
OPTIONAL_ARGUMENTS = """\
extraArgs:
  a: x  # always
  {{- if .b }}
  m: "{{ .level }}"
  {{- else }}
  m: other
  {{- end }}
  {{- if .c }}
  "z": x
  {{- end }}
certSANs: [a]
"""


def kubelet(**arguments):
    return {"joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": arguments}}}


CONVERTED = {
    "an argument first, last and between": cluster_class(
        patch(add(f"{ARGS}/a", "x"), when=A),
        patch(add(f"{ARGS}/z", variable="level"), when=B),
        patch(add(f"{ARGS}/g", template="{{- .level }}-x{{ .c -}}\n"), when=C),
        patch(add(f"{ARGS}/h", variable="odd-name[0].text")),
        **TWO_ARGS,
    ),
    "an argument that several patches set": cluster_class(
        patch(add(f"{ARGS}/m", "a"), when=A),
        patch(replace(f"{ARGS}/m", "b"), when=B),
        patch(add(f"{ARGS}/e", template="{{ if .b }}\nyes-b\n{{ else }}\nno-b\n{{ end }}\n")),
        **TWO_ARGS,
    ),
    "arguments that are removed": cluster_class(
        patch(remove(f"{ARGS}/m"), when=A), patch(add(f"{ARGS}/f", ""), when=B), **TWO_ARGS
    ),
    "the last argument is removed": cluster_class(
        patch(remove(f"{ARGS}/m"), remove(f"{ARGS}/d"), add(f"{CONFIG}/verbosity", 1), when=A),
        **TWO_ARGS,
    ),
    "arguments in a placeholder": cluster_class(
        patch(add(f"{ARGS}/b", "x"), when=A),
        patch(add(f"{ARGS}/c", "x"), when=B),
        patch(add(f"{ARGS}/a", "x"), when=C),
        control_plane=api_server(extraArgs={}),
    ),
    "a whole map, then an entry": cluster_class(
        patch(add(ARGS, {"y": "1", "b": "2"}), when=A),
        patch(add(f"{ARGS}/c", "3"), when=B),
        **TWO_ARGS,
    ),
    "a map from a variable": cluster_class(patch(add(ARGS, variable="flags")), **TWO_ARGS),
    "a map in a template": cluster_class(
        patch(add(API_SERVER, template='extraArgs:\n  z: "{{ .level }}"\n  b: x\n')),
        patch(add(f"{ARGS}/a", "x"), when=A),
        **TWO_ARGS,
    ),
    "arguments that a template prints under conditions": cluster_class(
        patch(add(API_SERVER, template=OPTIONAL_ARGUMENTS)),
        patch(add(ARGS, template="{{ if .b }}\na: x\n{{ end }}\nz: x\n"), when=A),
        **TWO_ARGS,
    ),
    "workers whose templates differ": cluster_class(
        patch(add(f"{KUBELET}/m", "x"), add(f"{SPEC}/verbosity", 2), when=A, selector=ON_WORKERS),
        small=kubelet(a="1"),
        large=kubelet(z="1"),
    ),
    "a list that several optional patches may start": cluster_class(
        patch(add(f"{CONFIG}/files", [])),
        *(patch(add(f"{CONFIG}/files/-", FILE | {"owner": when}), when=when) for when in (A, B, C)),
    ),
    "a placeholder that is sure to be filled": cluster_class(
        patch(add(f"{CONFIG}/files", [])),
        patch(add(f"{CONFIG}/files/0", FILE | {"append": False}), when=A),
        patch(add(f"{CONFIG}/files/-", template="path: /b\nappend: false\nowner: {{ .c }}x\n")),
    ),
    "an empty list that clears the template's": cluster_class(
        patch(add(f"{CONFIG}/files", []), when=A),
        control_plane={"kubeadmConfigSpec": {"files": [FILE], "verbosity": 1}},
    ),
    "a parent that was implied": cluster_class(
        patch(add(f"{CONFIG}/clusterConfiguration/dns/imageTag", "v1"), when=A),
        patch(add(f"{API_SERVER}/certSANs", ["a"]), when=B),
        control_plane={"kubeadmConfigSpec": {"clusterConfiguration": {}, "verbosity": 1}},
    ),
    "renamed paths": cluster_class(
        patch(replace(f"{SPEC}/rolloutStrategy/rollingUpdate/maxSurge", 0), when=A),
        patch(add(f"{SPEC}/rolloutBefore", {"certificatesExpiryDays": 21}), when=B),
        patch(add(f"{SPEC}/remediationStrategy", template="maxRetry: 2\nretryPeriod: 1m\n")),
    ),
    "durations": cluster_class(
        patch(add(TIMEOUT, "5m"), when=A),
        patch(add(TIMEOUT, variable="wait"), when=B),
        patch(add(TIMEOUT, template="{{ .level }}s"), when=C),
        patch(add(f"{SPEC}/remediationStrategy", {"maxRetry": 1})),
        patch(add(f"{SPEC}/remediationStrategy/retryPeriod", template="90s")),
        patch(add(f"{SPEC}/machineTemplate", {"nodeDrainTimeout": "10s"})),
        patch(add(f"{SPEC}/machineTemplate/nodeDeletionTimeout", template="{{ .wait }}"), when=C),
        patch(add(f"{SPEC}/machineTemplate/nodeVolumeDetachTimeout", template="{{ .level }}s")),
        **TWO_ARGS,
    ),
    "a block that held a field which has moved out": cluster_class(
        patch(replace(API_SERVER, {"certSANs": ["a"]}), when=A),
        control_plane=api_server(timeoutForControlPlane="5m", certSANs=["b"]),
    ),
    "a variable that is empty by default": cluster_class(
        patch(add(f"{CONFIG}/clusterConfiguration/imageRepository", variable="c"), when=A),
        schemas=EMPTY_BY_DEFAULT,
        **TWO_ARGS,
    ),
    "a variable that a Cluster leaves empty": cluster_class(
        patch(add(f"{CONFIG}/clusterConfiguration/imageRepository", variable="c")),
        schemas={"c": {"type": "string", "default": "registry.example"}},
        **TWO_ARGS,
    )
    + CLUSTER_WITH_EMPTY_VARIABLE,
    "a name that the Cluster already gives": cluster_class(
        patch(add(f"{CONFIG}/clusterConfiguration/clusterName", variable="builtin.cluster.name")),
        **TWO_ARGS,
    ),
    "a Metal3 template that loses its placeholders": cluster_class(
        patch(
            replace(f"{SPEC}/image/url", "http://a/b"),
            replace(f"{SPEC}/image/checksum", variable="level"),
            add(f"{SPEC}/image/format", "raw"),
            selector=ON_MACHINES,
        ),
        machine={"image": {"url": "", "checksum": ""}},
    ),
}
