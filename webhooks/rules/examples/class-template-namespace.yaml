failing:
  apiVersion: cluster.x-k8s.io/v1beta1
  kind: ClusterClass
  metadata: {name: small, namespace: edge}
  spec:
    infrastructure:
      ref:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixClusterTemplate
        name: small
        namespace: core
passing:
  apiVersion: cluster.x-k8s.io/v1beta1
  kind: ClusterClass
  metadata: {name: small, namespace: edge}
  spec:
    infrastructure:
      ref:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: NutanixClusterTemplate
        name: small
