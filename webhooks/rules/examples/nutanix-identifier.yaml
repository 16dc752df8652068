failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: NutanixFailureDomain
  metadata: {name: rack-1, namespace: edge}
  spec:
    prismElementCluster: {type: uuid, name: pe-1}
    subnets:
      - {type: name, name: nodes}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: NutanixFailureDomain
  metadata: {name: rack-1, namespace: edge}
  spec:
    prismElementCluster: {type: name, name: pe-1}
    subnets:
      - {type: name, name: nodes}
