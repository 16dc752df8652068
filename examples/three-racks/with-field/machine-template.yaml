# The same mapping as a field, for CRDs that have it. The released ones do not.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3MachineTemplate
metadata:
  name: control-plane-with-field
  namespace: edge
spec:
  failureDomainDataTemplates:
    - failureDomain: rack-1
      dataTemplate: {name: rack-1-network}
    - failureDomain: rack-2
      dataTemplate: {name: rack-2-network}
    - failureDomain: rack-3
      dataTemplate: {name: rack-3-network}
  template:
    spec:
      image:
        url: https://images.example.com/node.qcow2
        checksum: https://images.example.com/node.qcow2.sha256sum
        checksumType: sha256
        diskFormat: qcow2
      dataTemplate:
        name: default-network
