# Two mistakes: rack-1 is mapped twice, and rack-2 borrows another tenant's data template.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3MachineTemplate
metadata:
  name: workers
  namespace: edge
spec:
  failureDomainDataTemplates:
    - failureDomain: rack-1
      dataTemplate: {name: rack-1-network}
    - failureDomain: rack-2
      dataTemplate: {name: rack-2-network, namespace: tenant-b}
    - failureDomain: rack-1
      dataTemplate: {name: rack-3-network}
  template:
    spec:
      dataTemplate: {name: default-network}
      image:
        url: http://images.example/node.raw
        checksum: http://images.example/node.raw.sha256sum
