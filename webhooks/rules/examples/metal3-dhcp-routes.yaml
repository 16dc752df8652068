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
        ipv4DHCP:
          - id: nodes
            link: nic0
            routes:
              - {network: 10.0.0.0, prefix: 8, gateway: {string: 192.0.2.1}}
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
        ipv4DHCP:
          - id: nodes
            link: nic0
