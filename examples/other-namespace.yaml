# One mistake: the template borrows another tenant's data template. It fits CAPM3's released CRDs.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3MachineTemplate
metadata:
  name: workers
  namespace: edge
spec:
  template:
    spec:
      dataTemplate: {name: default-network, namespace: core}
      image:
        url: http://images.example/node.raw
        checksum: http://images.example/node.raw.sha256sum
