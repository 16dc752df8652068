failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    metaData:
      dnsServersFromPool:
        - {key: resolver, name: nodes, apiGroup: ipam.metal3.io, kind: IPPool}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    metaData:
      strings:
        - {key: resolver, value: 192.0.2.53}
cluster:
  - apiVersion: ipam.metal3.io/v1alpha1
    kind: IPPool
    metadata: {name: nodes, namespace: edge}
    spec: {namePrefix: nodes}
