failing:
  apiVersion: karpenter.hypershift.openshift.io/v1
  kind: OpenshiftEC2NodeClass
  metadata: {name: workers}
  spec:
    metadataOptions: {httpPutResponseHopLimit: 2}
passing:
  apiVersion: karpenter.hypershift.openshift.io/v1
  kind: OpenshiftEC2NodeClass
  metadata: {name: workers}
  spec:
    metadataOptions: {httpPutResponseHopLimit: 1}
configuration:
  imds: {maxHopLimit: 1}
