failing:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata: {name: shop, namespace: edge}
  spec:
    topology:
      version: v1.34.0
      classRef: {name: small, namespace: core}
passing:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata: {name: shop, namespace: edge}
  spec:
    topology:
      version: v1.34.0
      classRef: {name: small, namespace: catalog}
configuration:
  clusterClasses:
    allowedNamespaces: [catalog]
