failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: workers, namespace: edge}
  spec:
    failureDomainDataTemplates:
      - {failureDomain: rack-1, dataTemplate: {name: rack-1-network}}
      - {failureDomain: rack-2, dataTemplate: {name: rack-2-network}}
      - {failureDomain: rack-3, dataTemplate: {name: rack-3-network}}
      - {failureDomain: rack-4, dataTemplate: {name: rack-4-network}}
      - {failureDomain: rack-5, dataTemplate: {name: rack-5-network}}
      - {failureDomain: rack-6, dataTemplate: {name: rack-6-network}}
      - {failureDomain: rack-7, dataTemplate: {name: rack-7-network}}
      - {failureDomain: rack-8, dataTemplate: {name: rack-8-network}}
      - {failureDomain: rack-9, dataTemplate: {name: rack-9-network}}
      - {failureDomain: rack-10, dataTemplate: {name: rack-10-network}}
      - {failureDomain: rack-11, dataTemplate: {name: rack-11-network}}
      - {failureDomain: rack-12, dataTemplate: {name: rack-12-network}}
      - {failureDomain: rack-13, dataTemplate: {name: rack-13-network}}
      - {failureDomain: rack-14, dataTemplate: {name: rack-14-network}}
      - {failureDomain: rack-15, dataTemplate: {name: rack-15-network}}
      - {failureDomain: rack-16, dataTemplate: {name: rack-16-network}}
      - {failureDomain: rack-17, dataTemplate: {name: rack-17-network}}
      - {failureDomain: rack-18, dataTemplate: {name: rack-18-network}}
      - {failureDomain: rack-19, dataTemplate: {name: rack-19-network}}
      - {failureDomain: rack-20, dataTemplate: {name: rack-20-network}}
      - {failureDomain: rack-21, dataTemplate: {name: rack-21-network}}
      - {failureDomain: rack-22, dataTemplate: {name: rack-22-network}}
      - {failureDomain: rack-23, dataTemplate: {name: rack-23-network}}
      - {failureDomain: rack-24, dataTemplate: {name: rack-24-network}}
      - {failureDomain: rack-25, dataTemplate: {name: rack-25-network}}
      - {failureDomain: rack-26, dataTemplate: {name: rack-26-network}}
      - {failureDomain: rack-27, dataTemplate: {name: rack-27-network}}
      - {failureDomain: rack-28, dataTemplate: {name: rack-28-network}}
      - {failureDomain: rack-29, dataTemplate: {name: rack-29-network}}
      - {failureDomain: rack-30, dataTemplate: {name: rack-30-network}}
      - {failureDomain: rack-31, dataTemplate: {name: rack-31-network}}
      - {failureDomain: rack-32, dataTemplate: {name: rack-32-network}}
      - {failureDomain: rack-33, dataTemplate: {name: rack-33-network}}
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
