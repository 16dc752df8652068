failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSClusterRoleIdentity
  metadata: {name: deployer}
  spec:
    roleARN: arn:aws:iam::111122223333:role/deployer
    allowedNamespaces:
      list: [edge]
    sourceIdentityRef: {kind: AWSClusterRoleIdentity, name: deployer}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSClusterRoleIdentity
  metadata: {name: deployer}
  spec:
    roleARN: arn:aws:iam::111122223333:role/deployer
    allowedNamespaces:
      list: [edge]
    sourceIdentityRef: {kind: AWSClusterControllerIdentity, name: default}
