failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    metaData:
      strings:
        - {key: site, value: lund}
        - {key: site, value: b2}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    metaData:
      strings:
        - {key: site, value: lund}
        - {key: room, value: b2}
