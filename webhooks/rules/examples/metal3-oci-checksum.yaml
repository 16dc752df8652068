failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Machine
  metadata: {name: worker-0, namespace: edge}
  spec:
    image:
      url: oci://registry.example.com/node:1.34
      checksum: https://images.example.com/node.sha256sum
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Machine
  metadata: {name: worker-0, namespace: edge}
  spec:
    image:
      url: oci://registry.example.com/node:1.34
      checksum: ''
