# What a control plane provider clones from the template. Only for trying placement by hand.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3Machine
metadata:
  name: control-plane-1
  namespace: edge
  annotations:
    cluster.x-k8s.io/cloned-from-name: control-plane
    cluster.x-k8s.io/cloned-from-groupkind: Metal3MachineTemplate.infrastructure.cluster.x-k8s.io
spec:
  failureDomain: rack-1
  image:
    url: https://images.example.com/node.qcow2
    checksum: https://images.example.com/node.qcow2.sha256sum
    checksumType: sha256
    diskFormat: qcow2
  dataTemplate:
    name: default-network
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3Machine
metadata:
  name: control-plane-2
  namespace: edge
  annotations:
    cluster.x-k8s.io/cloned-from-name: control-plane
    cluster.x-k8s.io/cloned-from-groupkind: Metal3MachineTemplate.infrastructure.cluster.x-k8s.io
spec:
  failureDomain: rack-2
  image:
    url: https://images.example.com/node.qcow2
    checksum: https://images.example.com/node.qcow2.sha256sum
    checksumType: sha256
    diskFormat: qcow2
  dataTemplate:
    name: default-network
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3Machine
metadata:
  name: control-plane-3
  namespace: edge
  annotations:
    cluster.x-k8s.io/cloned-from-name: control-plane
    cluster.x-k8s.io/cloned-from-groupkind: Metal3MachineTemplate.infrastructure.cluster.x-k8s.io
spec:
  failureDomain: rack-3
  image:
    url: https://images.example.com/node.qcow2
    checksum: https://images.example.com/node.qcow2.sha256sum
    checksumType: sha256
    diskFormat: qcow2
  dataTemplate:
    name: default-network
