failing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: NutanixCluster
  metadata: {name: shop, namespace: edge}
  spec:
    failureDomains:
      - name: Rack_1
        controlPlane: true
        cluster: {type: name, name: pe-1}
        subnets:
          - {type: name, name: nodes}
passing:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: NutanixCluster
  metadata: {name: shop, namespace: edge}
  spec:
    failureDomains:
      - name: rack-1
        controlPlane: true
        cluster: {type: name, name: pe-1}
        subnets:
          - {type: name, name: nodes}
