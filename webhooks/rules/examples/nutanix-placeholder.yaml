failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: NutanixMachine
  metadata: {name: worker-0, namespace: edge}
  spec:
    image: {type: name, name: placeholder-image}
    vcpuSockets: 2
    vcpusPerSocket: 1
    memorySize: 4Gi
    systemDiskSize: 40Gi
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: NutanixMachine
  metadata: {name: worker-0, namespace: edge}
  spec:
    image: {type: name, name: ubuntu}
    vcpuSockets: 2
    vcpusPerSocket: 1
    memorySize: 4Gi
    systemDiskSize: 40Gi
