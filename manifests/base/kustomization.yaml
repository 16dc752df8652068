# keelhook.yaml is generated: keelhook manifests > manifests/base/keelhook.yaml
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - keelhook.yaml
