failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: shop-workers, namespace: edge}
  spec:
    template:
      spec:
        image: {url: "https://images.example/node.raw", checksum: "https://images.example/node.sha256"}
        dataTemplate: {name: depot-workers}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: shop-workers, namespace: edge}
  spec:
    template:
      spec:
        image: {url: "https://images.example/node.raw", checksum: "https://images.example/node.sha256"}
        dataTemplate: {name: shop-workers}
cluster:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineDeployment
    metadata: {name: shop-workers, namespace: edge}
    spec:
      clusterName: shop
      template:
        spec:
          infrastructureRef: {kind: Metal3MachineTemplate, name: shop-workers}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: Metal3DataTemplate
    metadata: {name: depot-workers, namespace: edge}
    spec: {clusterName: depot}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: Metal3DataTemplate
    metadata: {name: shop-workers, namespace: edge}
    spec: {clusterName: shop}
