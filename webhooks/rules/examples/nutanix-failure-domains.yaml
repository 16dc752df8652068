failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: NutanixCluster
  metadata: {name: shop, namespace: edge}
  spec:
    controlPlaneFailureDomains:
      - {name: rack-1}
      - {name: rack-1}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: NutanixCluster
  metadata: {name: shop, namespace: edge}
  spec:
    controlPlaneFailureDomains:
      - {name: rack-1}
      - {name: rack-2}
