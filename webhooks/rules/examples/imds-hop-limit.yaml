failing:
  apiVersion: karpenter.hypershift.openshift.io/v1
  kind: OpenshiftEC2NodeClass
  metadata: {name: workers}
  spec:
    metadataOptions: {httpPutResponseHopLimit: 0}
passing:
  apiVersion: karpenter.hypershift.openshift.io/v1
  kind: OpenshiftEC2NodeClass
  metadata: {name: workers}
  spec:
    metadataOptions: {httpPutResponseHopLimit: 1}
