failing:
  apiVersion: karpenter.hypershift.openshift.io/v1
  kind: OpenshiftEC2NodeClass
  metadata: {name: workers}
  spec:
    metadataOptions: {httpTokens: required}
passing:
  apiVersion: karpenter.hypershift.openshift.io/v1
  kind: OpenshiftEC2NodeClass
  metadata: {name: workers}
  spec:
    metadataOptions: {httpTokens: Required}
