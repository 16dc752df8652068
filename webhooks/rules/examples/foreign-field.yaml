failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Machine
  metadata: {name: worker-0, namespace: edge}
  spec:
    image: {url: "http://images.example/node.raw", checksum: "http://images.example/node.sum", format: raw}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Machine
  metadata: {name: worker-0, namespace: edge}
  spec:
    image: {url: "http://images.example/node.raw", checksum: "http://images.example/node.sum", diskFormat: raw}
