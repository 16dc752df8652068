# Practice CRDs that take any fields.
apiVersion: v1
kind: List
items:
  - &crd
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: metal3datatemplates.infrastructure.cluster.x-k8s.io}
    spec:
      group: infrastructure.cluster.x-k8s.io
      scope: Namespaced
      names: {kind: Metal3DataTemplate, plural: metal3datatemplates, shortNames: [m3dt]}
      versions: &metal3-versions
        - &version
          name: v1beta2
          served: true
          storage: true
          subresources: {status: {}}
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
                status: *open
        - {<<: *version, name: v1beta1, storage: false}
  - <<: *crd
    metadata: {name: metal3dataclaims.infrastructure.cluster.x-k8s.io}
    spec:
      group: infrastructure.cluster.x-k8s.io
      scope: Namespaced
      names: {kind: Metal3DataClaim, plural: metal3dataclaims, shortNames: [m3dc]}
      versions: *metal3-versions
  - <<: *crd
    metadata: {name: baremetalhosts.metal3.io}
    spec:
      group: metal3.io
      scope: Namespaced
      names: {kind: BareMetalHost, plural: baremetalhosts, shortNames: [bmh]}
      versions:
        - {<<: *version, name: v1alpha1}
  - <<: *crd
    metadata: {name: openshiftec2nodeclasses.karpenter.hypershift.openshift.io}
    spec:
      group: karpenter.hypershift.openshift.io
      scope: Cluster
      names: {kind: OpenshiftEC2NodeClass, plural: openshiftec2nodeclasses}
      versions:
        - {<<: *version, name: v1}
        - {<<: *version, name: v1beta1, storage: false}
