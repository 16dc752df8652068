failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    networkData:
      links:
        ethernets:
          - {id: nic0, type: phy, macAddress: {fromHostInterface: enp175s0f1np1}}
        vlans:
          - {id: nodes, vlanID: 210, vlanLink: nic0, macAddress: {fromHostInterface: enp175s0f1np1}}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    clusterName: shop
    networkData:
      links:
        ethernets:
          - {id: nic0, name: uplink, type: phy, macAddress: {fromHostInterface: enp175s0f1np1}}
        vlans:
          - {id: nodes, vlanID: 210, vlanLink: nic0, macAddress: {fromHostInterface: enp175s0f1np1}}
