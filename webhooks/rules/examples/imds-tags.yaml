failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSMachineTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    template:
      spec:
        instanceType: m7i.large
        instanceMetadataOptions: {httpTokens: required, instanceMetadataTags: enabled}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSMachineTemplate
  metadata: {name: nodes, namespace: edge}
  spec:
    template:
      spec:
        instanceType: m7i.large
        instanceMetadataOptions: {httpTokens: required}
