failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: workers, namespace: edge}
  spec:
    template:
      spec:
        customDeploy: {method: install_coreos}
        userData: {name: cloud-init, namespace: core}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: workers, namespace: edge}
  spec:
    template:
      spec:
        customDeploy: {method: install_coreos}
        userData: {name: cloud-init}
