failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Data
  metadata: {name: worker-0, namespace: edge}
  spec:
    index: 3
    template: {name: nodes}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Data
  metadata: {name: nodes-3, namespace: edge}
  spec:
    index: 3
    template: {name: nodes}
