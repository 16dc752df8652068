failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: workers, namespace: edge}
  spec:
    failureDomainDataTemplates:
      - {failureDomain: "", dataTemplate: {name: rack-1-network}}
    template:
      spec:
        customDeploy: {method: install_coreos}
        dataTemplate: {name: default-network}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: workers, namespace: edge}
  spec:
    failureDomainDataTemplates:
      - {failureDomain: rack-1, dataTemplate: {name: rack-1-network}}
    template:
      spec:
        customDeploy: {method: install_coreos}
        dataTemplate: {name: default-network}
