stored:
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: Metal3MachineTemplate
    metadata: {name: workers, namespace: edge}
    spec:
      failureDomainDataTemplates:
        - {failureDomain: rack-1, dataTemplate: {name: $(CLUSTER_NAME)-rack-1}}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: Metal3DataTemplate
    metadata:
      name: shop-rack-1
      namespace: edge
      labels: {clusterctl.cluster.x-k8s.io/move: ""}
    spec: {clusterName: shop}
failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Machine
  metadata:
    name: worker-0
    namespace: edge
    annotations:
      cluster.x-k8s.io/cloned-from-name: workers
      cluster.x-k8s.io/cloned-from-groupkind: Metal3MachineTemplate.infrastructure.cluster.x-k8s.io
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Machine
  metadata:
    name: worker-0
    namespace: edge
    labels: {cluster.x-k8s.io/cluster-name: shop}
    annotations:
      cluster.x-k8s.io/cloned-from-name: workers
      cluster.x-k8s.io/cloned-from-groupkind: Metal3MachineTemplate.infrastructure.cluster.x-k8s.io
