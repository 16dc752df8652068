failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: NutanixMachine
  metadata: {name: worker-0, namespace: edge}
  spec:
    image: {type: name, name: ubuntu}
    vcpuSockets: 2
    vcpusPerSocket: 1
    memorySize: 4Gi
    systemDiskSize: 40Gi
    gpus:
      - {type: name, deviceID: 8757}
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
    gpus:
      - {type: deviceID, deviceID: 8757}
