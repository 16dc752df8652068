failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSClusterStaticIdentity
  metadata: {name: production}
  spec:
    secretRef: production
    allowedNamespaces:
      selector:
        matchExpressions:
          - key: team
            operator: in
            values: [shop]
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSClusterStaticIdentity
  metadata: {name: production}
  spec:
    secretRef: production
    allowedNamespaces:
      selector:
        matchExpressions:
          - key: team
            operator: In
            values: [shop]
