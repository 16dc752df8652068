failing:
  apiVersion: karpenter.hypershift.openshift.io/v1
  kind: OpenshiftEC2NodeClass
  metadata: {name: workers}
  spec:
    metadataOptions: {httpEndpoint: disabled}
passing:
  apiVersion: karpenter.hypershift.openshift.io/v1
  kind: OpenshiftEC2NodeClass
  metadata: {name: workers}
  spec:
    metadataOptions: {access: None}
