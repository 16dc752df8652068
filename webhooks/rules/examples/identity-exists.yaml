failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSCluster
  metadata: {name: shop, namespace: edge}
  spec:
    identityRef: {kind: AWSClusterStaticIdentity, name: stageing}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSCluster
  metadata: {name: shop, namespace: edge}
  spec:
    identityRef: {kind: AWSClusterStaticIdentity, name: staging}
cluster:
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSClusterStaticIdentity
    metadata: {name: staging}
    spec:
      secretRef: staging
      allowedNamespaces:
        list: [edge]
