cluster:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: metal3machinetemplates.infrastructure.cluster.x-k8s.io}
    spec:
      versions:
        - name: v1beta2
          schema:
            openAPIV3Schema:
              properties:
                spec:
                  properties:
                    template:
                      properties:
                        spec:
                          properties:
                            image: {properties: {url: {type: string}, diskFormat: {type: string}}}
failing:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: ClusterClass
  metadata: {name: racks, namespace: edge}
  spec:
    infrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: Metal3ClusterTemplate, name: racks}
    controlPlane:
      templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: racks}
    patches:
      - name: raw-images
        definitions:
          - selector:
              apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
              kind: Metal3MachineTemplate
              matchResources: {controlPlane: true}
            jsonPatches:
              - {op: add, path: /spec/template/spec/image/format, value: raw}
passing:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: ClusterClass
  metadata: {name: racks, namespace: edge}
  spec:
    infrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: Metal3ClusterTemplate, name: racks}
    controlPlane:
      templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: racks}
    patches:
      - name: raw-images
        definitions:
          - selector:
              apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
              kind: Metal3MachineTemplate
              matchResources: {controlPlane: true}
            jsonPatches:
              - {op: add, path: /spec/template/spec/image/diskFormat, value: raw}
