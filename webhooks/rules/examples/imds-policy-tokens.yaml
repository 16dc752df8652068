failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSMachineTemplate
  metadata: {name: workers, namespace: edge}
  spec:
    template:
      spec: {instanceType: m7i.large}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSMachineTemplate
  metadata: {name: workers, namespace: edge}
  spec:
    template:
      spec:
        instanceType: m7i.large
        instanceMetadataOptions: {httpTokens: required}
configuration:
  imds: {requireIMDSv2: true}
