# v1beta2 calls image.format "diskFormat".
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3MachineTemplate
metadata:
  name: old-workers
  namespace: default
spec:
  template:
    spec:
      dataTemplate:
        name: default-network
      image:
        url: http://images.example/node.raw
        checksum: http://images.example/node.raw.sha256sum
        format: raw
