# The mapping as an annotation, which works with every CAPM3 release.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3MachineTemplate
metadata:
  name: control-plane
  namespace: edge
  annotations:
    keelhook.io/failure-domain-data-templates: |
      - failureDomain: rack-1
        dataTemplate: {name: rack-1-network}
      - failureDomain: rack-2
        dataTemplate: {name: rack-2-network}
      - failureDomain: rack-3
        dataTemplate: {name: rack-3-network}
spec:
  template:
    spec:
      image:
        url: https://images.example.com/node.qcow2
        checksum: https://images.example.com/node.qcow2.sha256sum
        checksumType: sha256
        diskFormat: qcow2
      dataTemplate:
        name: default-network
