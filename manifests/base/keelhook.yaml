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
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  verbs:
  - get
  - patch
  resourceNames:
  - keelhook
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
  name: keelhook
  namespace: keelhook-system
  labels:
    app.kubernetes.io/name: keelhook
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
    targetPort: 9443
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
        ports:
        - name: https
          containerPort: 9443
        startupProbe:
          httpGet:
            path: /healthz
            port: https
            scheme: HTTPS
          periodSeconds: 1
          timeoutSeconds: 3
          failureThreshold: 120
        readinessProbe:
          httpGet:
            path: /readyz
            port: https
            scheme: HTTPS
          periodSeconds: 2
          timeoutSeconds: 3
          failureThreshold: 2
        livenessProbe:
          httpGet:
            path: /healthz
            port: https
            scheme: HTTPS
          periodSeconds: 10
          timeoutSeconds: 3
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
webhooks:
- name: validate.keelhook.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - v1beta2
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - clusterclasses
    - clusters
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - awsmanagedcontrolplanetemplates
    - rosacontrolplanes
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - v1beta2
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - awsmanagedcontrolplanes
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - openstackclusteridentities
    - openstackfloatingippools
    - openstackservers
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - azureclusteridentities
    - azureclusters
    - azureclustertemplates
    - azuremanagedcontrolplanes
    - azuremanagedcontrolplanetemplates
    - nutanixclustertemplates
    - nutanixfailuredomains
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - v1beta1
    - v1alpha4
    operations:
    - CREATE
    - UPDATE
    resources:
    - nutanixclusters
    - nutanixmachines
    - nutanixmachinetemplates
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - awsmachinepools
    - awsmachines
    - awsmachinetemplates
    - awsmanagedmachinepools
    - metal3clusters
    - metal3clustertemplates
    - metal3dataclaims
    - metal3datas
    - metal3datatemplates
    - metal3machines
    - metal3machinetemplates
    - metal3remediations
    - metal3remediationtemplates
    - rosanetworks
    - rosaroleconfigs
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - v1beta2
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - awsclustercontrolleridentities
    - awsclusterroleidentities
    - awsclusters
    - awsclusterstaticidentities
    - awsclustertemplates
    - openstackclusters
    - openstackclustertemplates
    - openstackmachines
    - openstackmachinetemplates
    - vsphereclusteridentities
    - vsphereclusters
    - vsphereclustertemplates
  - apiGroups:
    - karpenter.hypershift.openshift.io
    apiVersions:
    - v1
    - v1beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - openshiftec2nodeclasses
  - apiGroups:
    - karpenter.k8s.aws
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - ec2nodeclasses
  matchPolicy: Equivalent
  matchConditions:
  - name: more-than-removing-finalizers
    expression: '!(request.operation == ''UPDATE'' && has(oldObject.metadata.finalizers) && (!has(object.metadata.finalizers) || (size(object.metadata.finalizers) < size(oldObject.metadata.finalizers) && object.metadata.finalizers.all(f, f in oldObject.metadata.finalizers))) && size(object) == size(oldObject) && object.all(k, k == ''metadata'' || (k in oldObject && object[k] == oldObject[k])) && [object.metadata, oldObject.metadata].all(side, side.all(k, k in [''finalizers'', ''managedFields'', ''generation'', ''resourceVersion''] || (k in object.metadata && k in oldObject.metadata && object.metadata[k] == oldObject.metadata[k]))))'
  failurePolicy: Fail
  sideEffects: None
  timeoutSeconds: 10
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: keelhook-system
      name: keelhook
      path: /validate
      port: 443
- name: probe.keelhook.io
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    resources:
    - configmaps
    operations:
    - CREATE
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: default
  objectSelector:
    matchLabels:
      keelhook.io/probe: 3fdf7c202a26ede9
  matchConditions:
  - name: probe
    expression: request.dryRun && object.data.call == 'true'
  failurePolicy: Fail
  sideEffects: None
  timeoutSeconds: 5
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: keelhook-system
      name: keelhook
      path: /validate
      port: 443
- name: validate-some.baremetalhosts.metal3.io.keelhook.io
  rules:
  - apiGroups:
    - metal3.io
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - baremetalhosts
  matchPolicy: Equivalent
  matchConditions:
  - name: worth-judging
    expression: (has(object.spec) && has(object.spec.consumerRef) && has(object.spec.consumerRef.kind) && object.spec.consumerRef.kind == 'Metal3Machine' && has(object.spec.consumerRef.namespace) && !(object.spec.consumerRef.namespace in ['', request.namespace]) && !(request.operation == 'UPDATE' && has(oldObject.spec) && has(oldObject.spec.consumerRef) && oldObject.spec.consumerRef == object.spec.consumerRef))
  - name: more-than-removing-finalizers
    expression: '!(request.operation == ''UPDATE'' && has(oldObject.metadata.finalizers) && (!has(object.metadata.finalizers) || (size(object.metadata.finalizers) < size(oldObject.metadata.finalizers) && object.metadata.finalizers.all(f, f in oldObject.metadata.finalizers))) && size(object) == size(oldObject) && object.all(k, k == ''metadata'' || (k in oldObject && object[k] == oldObject[k])) && [object.metadata, oldObject.metadata].all(side, side.all(k, k in [''finalizers'', ''managedFields'', ''generation'', ''resourceVersion''] || (k in object.metadata && k in oldObject.metadata && object.metadata[k] == oldObject.metadata[k]))))'
  failurePolicy: Fail
  sideEffects: None
  timeoutSeconds: 10
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: keelhook-system
      name: keelhook
      path: /validate
      port: 443
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: keelhook
  labels:
    app.kubernetes.io/name: keelhook
webhooks:
- name: mutate.keelhook.io
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    resources:
    - awsmachines
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - metal3clusters
    - metal3datas
    - metal3machines
    - metal3remediationtemplates
  matchPolicy: Equivalent
  matchConditions:
  - name: more-than-removing-finalizers
    expression: '!(request.operation == ''UPDATE'' && has(oldObject.metadata.finalizers) && (!has(object.metadata.finalizers) || (size(object.metadata.finalizers) < size(oldObject.metadata.finalizers) && object.metadata.finalizers.all(f, f in oldObject.metadata.finalizers))) && size(object) == size(oldObject) && object.all(k, k == ''metadata'' || (k in oldObject && object[k] == oldObject[k])) && [object.metadata, oldObject.metadata].all(side, side.all(k, k in [''finalizers'', ''managedFields'', ''generation'', ''resourceVersion''] || (k in object.metadata && k in oldObject.metadata && object.metadata[k] == oldObject.metadata[k]))))'
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: keelhook-system
      name: keelhook
      path: /mutate
      port: 443
- name: mutate-old-clients.keelhook.io
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - UPDATE
    resources:
    - metal3clusters/status
    - metal3clustertemplates/status
    - metal3dataclaims/status
    - metal3datas/status
    - metal3datatemplates/status
    - metal3machines/status
    - metal3machinetemplates/status
    - metal3remediations/status
    - metal3remediationtemplates/status
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - metal3clustertemplates
    - metal3dataclaims
    - metal3datatemplates
    - metal3machinetemplates
    - metal3remediations
  matchPolicy: Equivalent
  matchConditions:
  - name: old-clients
    expression: request.requestKind.version == 'v1beta1'
  - name: more-than-removing-finalizers
    expression: '!(request.operation == ''UPDATE'' && has(oldObject.metadata.finalizers) && (!has(object.metadata.finalizers) || (size(object.metadata.finalizers) < size(oldObject.metadata.finalizers) && object.metadata.finalizers.all(f, f in oldObject.metadata.finalizers))) && size(object) == size(oldObject) && object.all(k, k == ''metadata'' || (k in oldObject && object[k] == oldObject[k])) && [object.metadata, oldObject.metadata].all(side, side.all(k, k in [''finalizers'', ''managedFields'', ''generation'', ''resourceVersion''] || (k in object.metadata && k in oldObject.metadata && object.metadata[k] == oldObject.metadata[k]))))'
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: keelhook-system
      name: keelhook
      path: /mutate
      port: 443
- name: mutate-optional-new-clients.keelhook.io
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - UPDATE
    resources:
    - metal3machines/status
  matchPolicy: Equivalent
  matchConditions:
  - name: new-clients
    expression: request.requestKind.version != 'v1beta1'
  - name: more-than-removing-finalizers
    expression: '!(request.operation == ''UPDATE'' && has(oldObject.metadata.finalizers) && (!has(object.metadata.finalizers) || (size(object.metadata.finalizers) < size(oldObject.metadata.finalizers) && object.metadata.finalizers.all(f, f in oldObject.metadata.finalizers))) && size(object) == size(oldObject) && object.all(k, k == ''metadata'' || (k in oldObject && object[k] == oldObject[k])) && [object.metadata, oldObject.metadata].all(side, side.all(k, k in [''finalizers'', ''managedFields'', ''generation'', ''resourceVersion''] || (k in object.metadata && k in oldObject.metadata && object.metadata[k] == oldObject.metadata[k]))))'
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: keelhook-system
      name: keelhook
      path: /mutate
      port: 443
- name: probe.keelhook.io
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    resources:
    - configmaps
    operations:
    - CREATE
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: default
  objectSelector:
    matchLabels:
      keelhook.io/probe: 3362bfa1a8c17f05
  matchConditions:
  - name: probe
    expression: request.dryRun && object.data.call == 'true'
  failurePolicy: Fail
  sideEffects: None
  timeoutSeconds: 5
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      namespace: keelhook-system
      name: keelhook
      path: /mutate
      port: 443
