failing:
  apiVersion: karpenter.hypershift.openshift.io/v1
  kind: OpenshiftEC2NodeClass
  metadata: {name: workers}
  spec:
    metadataOptions: {access: None, httpPutResponseHopLimit: 2}
passing:
  apiVersion: karpenter.hypershift.openshift.io/v1
  kind: OpenshiftEC2NodeClass
  metadata: {name: workers}
  spec:
    metadataOptions: {access: HTTPEndpoint, httpPutResponseHopLimit: 2}
