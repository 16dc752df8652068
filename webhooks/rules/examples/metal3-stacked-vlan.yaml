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
        vlans:
          - {id: outer, vlanID: 100, vlanLink: nic0, macAddress: {fromHostInterface: eno1}}
          - {id: inner, vlanID: 210, vlanLink: outer, macAddress: {fromHostInterface: eno1}}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    networkData:
      links:
        ethernets:
          - {id: eno1, type: phy, macAddress: {fromHostInterface: eno1}}
        vlans:
          - {id: outer, vlanID: 100, vlanLink: eno1, macAddress: {fromHostInterface: eno1}}
          - {id: inner, vlanID: 210, vlanLink: outer, macAddress: {fromHostInterface: eno1}}
