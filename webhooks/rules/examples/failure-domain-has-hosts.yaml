failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: workers, namespace: edge}
  spec:
    failureDomainDataTemplates:
      - {failureDomain: rack1, dataTemplate: {name: rack-1-network}}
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
cluster:
  - apiVersion: metal3.io/v1alpha1
    kind: BareMetalHost
    metadata:
      name: host-1
      namespace: edge
      labels: {infrastructure.cluster.x-k8s.io/failure-domain: rack-1}
