failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataClaim
  metadata: {name: worker-0, namespace: edge}
  spec:
    template: {name: storage}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataClaim
  metadata: {name: worker-0, namespace: edge}
  spec:
    template: {name: nodes, namespace: edge}
old:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataClaim
  metadata: {name: worker-0, namespace: edge}
  spec:
    template: {name: nodes}
