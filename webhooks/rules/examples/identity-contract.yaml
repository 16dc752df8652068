failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AcmeClusterStaticIdentity
  metadata: {name: production}
  spec:
    secretRef: production
    allowedNamespaces:
      list: [edge]
      selector:
        matchLabels: {team: shop}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AcmeClusterStaticIdentity
  metadata: {name: production}
  spec:
    secretRef: production
    allowedNamespaces:
      selector:
        matchLabels: {team: shop}
