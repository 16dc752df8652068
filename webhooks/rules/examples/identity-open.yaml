failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSClusterStaticIdentity
  metadata: {name: production}
  spec:
    secretRef: production
    allowedNamespaces: {}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSClusterStaticIdentity
  metadata: {name: production}
  spec:
    secretRef: production
    allowedNamespaces:
      list: [edge]
