failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    networkData:
      links:
        ethernets:
          - {id: nic0, type: phy, macAddress: {fromHostInterface: eno1}}
      networks:
        ipv4:
          - id: nodes
            link: nic0
            ipAddressFromIPPool: nodes
            routes:
              - {network: 198.51.100.0, gateway: {string: 192.0.2.1}}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    networkData:
      links:
        ethernets:
          - {id: nic0, type: phy, macAddress: {fromHostInterface: eno1}}
      networks:
        ipv4:
          - id: nodes
            link: nic0
            ipAddressFromIPPool: nodes
            routes:
              - {network: 198.51.100.0, prefix: 24, gateway: {string: 192.0.2.1}}
cluster:
  - apiVersion: ipam.metal3.io/v1alpha1
    kind: IPPool
    metadata: {name: nodes, namespace: edge}
    spec: {namePrefix: nodes}
