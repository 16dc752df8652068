failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Machine
  metadata: {name: worker-0, namespace: edge}
  spec:
    image:
      url: https://images.example.com/node.raw
      checksum: ''
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Machine
  metadata: {name: worker-0, namespace: edge}
  spec:
    image:
      url: https://images.example.com/node.raw
      checksum: https://images.example.com/node.raw.sha256sum
