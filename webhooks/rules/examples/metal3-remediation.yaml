failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Remediation
  metadata: {name: worker-0, namespace: edge}
  spec:
    strategy: {type: Reboot, timeoutSeconds: 30}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Remediation
  metadata: {name: worker-0, namespace: edge}
  spec:
    strategy: {type: Reboot, timeoutSeconds: 300}
