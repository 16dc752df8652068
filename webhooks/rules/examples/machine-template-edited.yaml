failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: workers, namespace: edge}
  spec:
    template:
      spec:
        customDeploy: {method: install_coreos}
        dataTemplate: {name: storage}
        automatedCleaningMode: metadata
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: workers, namespace: edge}
  spec:
    template:
      spec:
        customDeploy: {method: install_coreos}
        dataTemplate: {name: nodes}
        automatedCleaningMode: disabled
old:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: workers, namespace: edge}
  spec:
    template:
      spec:
        customDeploy: {method: install_coreos}
        dataTemplate: {name: nodes}
        automatedCleaningMode: metadata
