# A whole cluster in v1beta1. Try: keelhook convert --to v1beta2 --diff THIS_FILE
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: edge
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [10.244.0.0/16]
  controlPlaneRef:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta1
    kind: KubeadmControlPlane
    name: edge
  infrastructureRef:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: Metal3Cluster
    name: edge
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3Cluster
metadata:
  name: edge
spec:
  controlPlaneEndpoint:
    host: 192.0.2.10
    port: 6443
  noCloudProvider: true
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata:
  name: edge
spec:
  replicas: 3
  version: v1.34.0
  machineTemplate:
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: Metal3MachineTemplate
      name: edge-nodes
    nodeDrainTimeout: 10m
  # There is no spare host to surge to.
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
  kubeadmConfigSpec:
    clusterConfiguration:
      networking:
        podSubnet: 10.244.0.0/16
      apiServer:
        extraArgs:
          profiling: "false"
          audit-log-maxage: "30" # days
    initConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.name }}"
        kubeletExtraArgs:
          node-labels: metal3.io/uuid={{ ds.meta_data.uuid }}
    joinConfiguration:
      controlPlane: {}
      nodeRegistration:
        name: "{{ ds.meta_data.name }}"
        kubeletExtraArgs:
          node-labels: metal3.io/uuid={{ ds.meta_data.uuid }}
    files:
    - path: /etc/sysctl.d/forwarding.conf
      append: false
      content: |
        net.ipv4.ip_forward = 1
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: edge-workers
spec:
  clusterName: edge
  replicas: 5
  selector:
    matchLabels:
      pool: edge-workers
  template:
    metadata:
      labels:
        pool: edge-workers
    spec:
      clusterName: edge
      version: v1.34.0
      nodeDrainTimeout: 10m # databases are slow to leave
      bootstrap:
        configRef:
          apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
          kind: KubeadmConfigTemplate
          name: edge-workers
      infrastructureRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: Metal3MachineTemplate
        name: edge-nodes
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata:
  name: edge-workers
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.name }}"
          kubeletExtraArgs:
            node-labels: metal3.io/uuid={{ ds.meta_data.uuid }}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineHealthCheck
metadata:
  name: edge-workers
spec:
  clusterName: edge
  selector:
    matchLabels:
      pool: edge-workers
  maxUnhealthy: 40%
  nodeStartupTimeout: 30m
  unhealthyConditions:
  - type: Ready
    status: Unknown
    timeout: 5m
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3MachineTemplate
metadata:
  name: edge-nodes
spec:
  template:
    spec:
      dataTemplate:
        name: edge-nodes
      image:
        url: https://images.example.com/node.raw
        checksum: https://images.example.com/node.raw.sha256sum
        checksumType: sha256
        format: raw
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3DataTemplate
metadata:
  name: edge-nodes
spec:
  clusterName: edge
  metaData:
    objectNames:
    - key: name
      object: machine
