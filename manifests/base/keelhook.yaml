apiVersion: v1
kind: Namespace
metadata:
  name: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keelhook
  labels:
    app.kubernetes.io/name: keelhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: keelhook
subjects:
- kind: ServiceAccount
  name: keelhook
  namespace: keelhook-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keelhook
  labels:
    app.kubernetes.io/name: keelhook
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
- apiGroups:
  - controlplane.cluster.x-k8s.io
  resources:
  - awsmanagedcontrolplanes
  - rosacontrolplanes
  verbs:
  - get
  - list
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsclusters
  - azureclusters
  - azuremanagedcontrolplanes
  - metal3dataclaims
  - metal3machines
  - metal3machinetemplates
  - openstackclusters
  - vsphereclusters
  verbs:
  - get
  - list
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsclustercontrolleridentities
  - awsclusterroleidentities
  - awsclusterstaticidentities
  - azureclusteridentities
  - metal3datatemplates
  - openstackclusteridentities
  - vsphereclusteridentities
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ipam.cluster.x-k8s.io
  resources:
  - globalinclusterippools
  - inclusterippools
  verbs:
  - get
  - list
- apiGroups:
  - ipam.metal3.io
  resources:
  - ippools
  verbs:
  - get
  - list
- apiGroups:
  - metal3.io
  resources:
  - baremetalhosts
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  verbs:
  - get
  - watch
  - patch
  resourceNames:
  - keelhook
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
  - watch
  resourceNames:
  - keelhook-hand-back
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keelhook
  namespace: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: keelhook
subjects:
- kind: ServiceAccount
  name: keelhook
  namespace: keelhook-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keelhook
  namespace: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - patch
  resourceNames:
  - keelhook-last-good
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
  - create
  - patch
  - update
  resourceNames:
  - keelhook-tls
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: keelhook
  namespace: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
---
apiVersion: v1
kind: Secret
metadata:
  name: keelhook-tls
  namespace: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: keelhook-last-good
  namespace: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: keelhook
  namespace: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
  annotations:
    keelhook.io/install: '{"version":2,"mode":"enforce","conversion":false,"extraKinds":[]}'
data:
  config.yaml: |
    apiVersion: keelhook.io/v1
    kind: Configuration
---
apiVersion: v1
kind: Service
metadata:
  name: keelhook
  namespace: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
spec:
  selector:
    app.kubernetes.io/name: keelhook
  ports:
  - name: https
    port: 443
    targetPort: https
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: keelhook
  namespace: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: keelhook
  policyTypes:
  - Ingress
  ingress:
  - ports:
    - protocol: TCP
      port: 9443
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: keelhook
  namespace: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: keelhook
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: keelhook
  namespace: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: keelhook
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/name: keelhook
    spec:
      serviceAccountName: keelhook
      enableServiceLinks: false
      tolerations:
      - key: node-role.kubernetes.io/control-plane
        effect: NoSchedule
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: keelhook
        matchLabelKeys:
        - pod-template-hash
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: keelhook
        image: keelhook:0.2.0
        command:
        - keelhook
        - serve
        args:
        - '--host=::'
        - --port=9443
        - --config=/etc/keelhook/config/config.yaml
        - --cert-secret=$(POD_NAMESPACE)/keelhook-tls
        - --cert-host=keelhook.$(POD_NAMESPACE).svc
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: KEELHOOK_LAST_GOOD_CONFIG
          value: $(POD_NAMESPACE)/keelhook-last-good
        ports:
        - name: https
          containerPort: 9443
        startupProbe:
          httpGet:
            path: /healthz
            port: https
            scheme: HTTPS
          periodSeconds: 1
          timeoutSeconds: 2
          failureThreshold: 120
        readinessProbe:
          httpGet:
            path: /readyz
            port: https
            scheme: HTTPS
          periodSeconds: 1
          timeoutSeconds: 2
          failureThreshold: 2
        livenessProbe:
          httpGet:
            path: /healthz
            port: https
            scheme: HTTPS
          periodSeconds: 10
          timeoutSeconds: 2
          failureThreshold: 6
        resources:
          requests:
            cpu: 100m
            memory: 192Mi
          limits:
            memory: 1Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        - name: config
          mountPath: /etc/keelhook/config
          readOnly: true
      volumes:
      - name: config
        configMap:
          name: keelhook
      - name: tmp
        emptyDir:
          medium: Memory
          sizeLimit: 16Mi
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: keelhook
  labels:
    app.kubernetes.io/name: keelhook
  annotations:
    keelhook.io/install: '{"version":2,"mode":"enforce","conversion":false,"extraKinds":[]}'
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: keelhook
  labels:
    app.kubernetes.io/name: keelhook
  annotations:
    keelhook.io/install: '{"version":2,"mode":"enforce","conversion":false,"extraKinds":[]}'
