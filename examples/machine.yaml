# Cloned from the template in three-racks/, and assigned to rack-2.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3Machine
metadata:
  name: new-machine
  namespace: edge
  annotations:
    cluster.x-k8s.io/cloned-from-name: control-plane
    cluster.x-k8s.io/cloned-from-groupkind: Metal3MachineTemplate.infrastructure.cluster.x-k8s.io
spec:
  failureDomain: rack-2
  dataTemplate:
    name: default-network
  image:
    url: http://images.example/node.raw
    checksum: http://images.example/node.raw.sha256sum
