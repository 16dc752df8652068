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
          - {id: nic1, type: phy, macAddress: {fromHostInterface: eno2}}
      networks:
        ipv4:
          - {id: path-a, link: nic0, ipAddressFromIPPool: disks-a}
          - {id: path-b, link: nic1, ipAddressFromIPPool: disks-a}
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
          - {id: nic1, type: phy, macAddress: {fromHostInterface: eno2}}
      networks:
        ipv4:
          - {id: path-a, link: nic0, ipAddressFromIPPool: disks-a}
          - {id: path-b, link: nic1, ipAddressFromIPPool: disks-b}
cluster:
  - apiVersion: ipam.metal3.io/v1alpha1
    kind: IPPool
    metadata: {name: disks-a, namespace: edge}
    spec: {namePrefix: disks-a}
  - apiVersion: ipam.metal3.io/v1alpha1
    kind: IPPool
    metadata: {name: disks-b, namespace: edge}
    spec: {namePrefix: disks-b}
