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
        bonds:
          - id: bond0
            bondMode: active-backup
            macAddress: {fromHostInterface: eno1}
            bondLinks: [nic0]
            parameters: [{name: mii_mon}]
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
        bonds:
          - id: bond0
            bondMode: active-backup
            macAddress: {fromHostInterface: eno1}
            bondLinks: [nic0]
            parameters: [{name: miimon}]
