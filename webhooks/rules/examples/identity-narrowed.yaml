failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSClusterStaticIdentity
  metadata: {name: production}
  spec:
    secretRef: production
    allowedNamespaces:
      list: [core]
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSClusterStaticIdentity
  metadata: {name: production}
  spec:
    secretRef: production
    allowedNamespaces:
      list: [edge]
old:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSClusterStaticIdentity
  metadata: {name: production}
  spec:
    secretRef: production
    allowedNamespaces:
      list: [core, edge]
cluster:
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSCluster
    metadata: {name: shop, namespace: edge}
    spec:
      identityRef: {kind: AWSClusterStaticIdentity, name: production}
