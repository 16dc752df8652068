apiVersion: v1
kind: Service
{{ include "keelhook.metadata" (list . "keelhook") }}
spec:
  selector:
    app.kubernetes.io/name: keelhook
  ports:
    - name: https
      port: {{ .Values.service.port }}
      {{- /* By name, so that old and new replicas both serve while the port changes. */}}
      targetPort: https
---
# No selector can name the API server, so only the port is limited.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "keelhook.metadata" (list . "keelhook") }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: keelhook
  policyTypes: [Ingress]
  ingress:
    - ports:
        - protocol: TCP
          port: {{ include "keelhook.port" . }}
