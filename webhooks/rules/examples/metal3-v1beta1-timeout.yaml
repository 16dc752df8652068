failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: Metal3Remediation
  metadata: {name: worker-0, namespace: edge}
  spec:
    strategy: {type: Reboot, timeout: 5 minutes}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: Metal3Remediation
  metadata: {name: worker-0, namespace: edge}
  spec:
    strategy: {type: Reboot, timeout: 5m}
