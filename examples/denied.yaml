# Two mistakes: rack-1 is mapped twice, and rack-2 borrows another tenant's data template.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3MachineTemplate
metadata:
  name: workers
  namespace: default
spec:
  failureDomainDataTemplates:
    - failureDomain: rack-1
      dataTemplate: {name: rack-1}
    - failureDomain: rack-2
      dataTemplate: {name: rack-2, namespace: tenant-b}
    - failureDomain: rack-1
      dataTemplate: {name: rack-3}
  template:
    spec:
      dataTemplate: {name: rack-1}
      image:
        url: http://images.example/node.raw
        checksum: http://images.example/node.raw.sha256sum
