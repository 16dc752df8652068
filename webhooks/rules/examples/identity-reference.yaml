failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AcmeCluster
  metadata: {name: shop, namespace: edge}
  spec:
    identityRef:
      kind: Secret
      name: credentials
      namespace: core
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AcmeCluster
  metadata: {name: shop, namespace: edge}
  spec:
    identityRef: {kind: Secret, name: credentials}
