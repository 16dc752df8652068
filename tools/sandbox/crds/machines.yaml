# Practice CRDs: enough of Metal3's shape to try Keelhook, and no use in a real cluster.
# They set no bounds or enums, so every refusal is Keelhook's. One List lets them share anchors.
apiVersion: v1
kind: List
items:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: metal3machines.infrastructure.cluster.x-k8s.io}
    spec:
      group: infrastructure.cluster.x-k8s.io
      scope: Namespaced
      names: {kind: Metal3Machine, plural: metal3machines, shortNames: [m3m]}
      versions:
        - name: v1beta2
          served: true
          storage: true
          subresources: {status: {}}
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec: &machine
                  type: object
                  properties:
                    <<: &machine-in-both
                      automatedCleaningMode: &text {type: string}
                      customDeploy: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
                      failureDomain: *text
                      hostSelector: *open
                      metaData: &reference {type: object, properties: {name: *text, namespace: *text}}
                      networkData: *reference
                      providerID: *text
                      userData: *reference
                    dataTemplate: *reference
                    image:
                      type: object
                      properties: {url: *text, checksum: *text, checksumType: *text, diskFormat: *text}
                status:
                  type: object
                  properties:
                    <<: &status-in-both
                      addresses: &open-list {type: array, items: *open}
                      conditions: *open-list
                      lastUpdated: *text
                      metaData: *reference
                      networkData: *reference
                      userData: *reference
                    deprecated: *open
                    failureDomain: *text
                    initialization: {type: object, properties: {provisioned: {type: boolean}}}
                    renderedData: *reference
        - name: v1beta1
          served: true
          storage: false
          subresources: {status: {}}
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec: &old-machine
                  type: object
                  properties:
                    <<: *machine-in-both
                    dataTemplate: &old-reference
                      type: object
                      properties:
                        apiVersion: *text
                        fieldPath: *text
                        kind: *text
                        name: *text
                        namespace: *text
                        resourceVersion: *text
                        uid: *text
                    image:
                      type: object
                      properties: {url: *text, checksum: *text, checksumType: *text, format: *text}
                status:
                  type: object
                  properties:
                    <<: *status-in-both
                    failureMessage: *text
                    failureReason: *text
                    phase: *text
                    ready: {type: boolean}
                    renderedData: *old-reference
                    v1beta2: *open
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: metal3machinetemplates.infrastructure.cluster.x-k8s.io}
    spec:
      group: infrastructure.cluster.x-k8s.io
      scope: Namespaced
      names: {kind: Metal3MachineTemplate, plural: metal3machinetemplates, shortNames: [m3mt]}
      versions:
        - name: v1beta2
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties:
                    failureDomainDataTemplates:
                      type: array
                      items:
                        type: object
                        properties: {failureDomain: *text, dataTemplate: *reference}
                    nodeReuse: {type: boolean}
                    template: {type: object, properties: {metadata: *open, spec: *machine}}
        - name: v1beta1
          served: true
          storage: false
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties:
                    nodeReuse: {type: boolean}
                    template: {type: object, properties: {spec: *old-machine}}
