failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    networkData:
      networks:
        ipv4:
          - {id: public, link: eth0}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    networkData:
      networks:
        ipv4:
          - id: public
            link: eth0
            fromPoolRef: {name: public}
