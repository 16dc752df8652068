crd:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: metal3machines.infrastructure.cluster.x-k8s.io}
  spec:
    group: infrastructure.cluster.x-k8s.io
    names: {kind: Metal3Machine, plural: metal3machines}
    versions:
      - name: v1beta2
        served: true
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                properties:
                  customDeploy: {type: object, properties: {method: {type: string}}}
                  providerID: {type: string, minLength: 1}
failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Machine
  metadata: {name: worker-0, namespace: edge}
  spec:
    customDeploy: {method: install_coreos}
    providerId: metal3://edge/host-1
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3Machine
  metadata: {name: worker-0, namespace: edge}
  spec:
    customDeploy: {method: install_coreos}
    providerID: metal3://edge/host-1
