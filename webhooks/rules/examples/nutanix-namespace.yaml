failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: NutanixCluster
  metadata: {name: shop, namespace: edge}
  spec:
    prismCentral:
      address: prism.example.com
      port: 9440
      credentialRef: {kind: Secret, name: prism, namespace: core}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: NutanixCluster
  metadata: {name: shop, namespace: edge}
  spec:
    prismCentral:
      address: prism.example.com
      port: 9440
      credentialRef: {kind: Secret, name: prism}
