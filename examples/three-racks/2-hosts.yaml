# One host in each rack. The label is all that placement reads.
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: host-1
  namespace: edge
  labels:
    infrastructure.cluster.x-k8s.io/failure-domain: rack-1
spec:
  online: false
  bootMACAddress: "52:54:00:00:01:01"
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: host-2
  namespace: edge
  labels:
    infrastructure.cluster.x-k8s.io/failure-domain: rack-2
spec:
  online: false
  bootMACAddress: "52:54:00:00:02:01"
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: host-3
  namespace: edge
  labels:
    infrastructure.cluster.x-k8s.io/failure-domain: rack-3
spec:
  online: false
  bootMACAddress: "52:54:00:00:03:01"
