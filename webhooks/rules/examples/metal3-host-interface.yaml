failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    metaData:
      fromHostInterfaces:
        - {key: mac, interface: eth0, fromBootMAC: true}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    metaData:
      fromHostInterfaces:
        - {key: mac, fromBootMAC: true}
