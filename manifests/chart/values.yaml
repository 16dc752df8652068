image:
  # No image is published. Build one with `make image`, and push it where your nodes can pull it.
  repository: keelhook
  # Empty means the chart's appVersion. A digest may follow, as in TAG@sha256:...
  tag: ""
  pullPolicy: ""
imagePullSecrets: []

# A trial that cannot block or change a write: only the validator is registered, it fails open,
# and every rule that would deny warns.
observe: false

# A label selector for the namespaces to guard. Empty guards all of them.
namespaceSelector: {}

# Become the converter of the Metal3 CRDs. Hooks take them over after an install or upgrade, and
# hand them back before an uninstall or when this is turned off. A CRD that had no converter
# before is then left with none again, so fields that differ between its versions can be lost.
conversion: false

# The configuration file (docs/configuration.md), without its apiVersion and kind.
configuration: {}

certManager:
  # Have cert-manager issue the certificate. Otherwise the replicas issue their own.
  enabled: false
# PEM certificates. If set, only callers that they certify may send admission reviews.
clientCA: ""

replicaCount: 2
# There is no CPU limit, because throttling a webhook slows every write that it guards.
resources:
  requests:
    cpu: 100m
    memory: 192Mi
  limits:
    memory: 1Gi
# More arguments for `keelhook serve`.
extraArgs: []

priorityClassName: ""
nodeSelector: {}
affinity: {}
tolerations:
  - key: node-role.kubernetes.io/control-plane
    effect: NoSchedule
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    # A management cluster may have a single node.
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        app.kubernetes.io/name: keelhook
    matchLabelKeys: [pod-template-hash]

# For every object, pods included.
commonLabels: {}
podLabels: {}
podAnnotations: {}

service:
  port: 443
# The port on which each replica listens.
port: 9443
# For an API server that cannot reach pods, as on EKS with another CNI. Each replica then needs a
# node of its own on which `port` is free, and the namespace must allow privileged pods.
hostNetwork: false

audit:
  # When to run `keelhook audit --apply-reports`, such as "17 * * * *". Empty means never.
  # It needs the PolicyReport CRDs.
  schedule: ""

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap with the Grafana dashboard. Grafana's sidecar finds it by its label.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
