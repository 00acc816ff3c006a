{{- $values := include "tictactoe-operator.values" . | fromJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    {{- range $key, $each := (omit $values.labels "app.kubernetes.io/name") }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
    app.kubernetes.io/name: tictactoe-operator
  name: tictactoe-operator
  namespace: {{ toJson $.Release.Namespace }}
spec:
  progressDeadlineSeconds: 600
  replicas: {{ toJson $values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: tictactoe-operator
  strategy:
    rollingUpdate:
      maxSurge: "25%"
      maxUnavailable: "25%"
    type: RollingUpdate
  template:
    metadata:
      {{- if $values.podAnnotations }}
      annotations:
        {{- range $key, $each := $values.podAnnotations }}
        {{ toJson $key }}: {{ toJson $each }}
        {{- end }}
      {{- end }}
      labels:
        {{- range $key, $each := (omit $values.labels "app.kubernetes.io/name") }}
        {{ toJson $key }}: {{ toJson $each }}
        {{- end }}
        app.kubernetes.io/name: tictactoe-operator
    spec:
      automountServiceAccountToken: true
      containers:
        - args:
            - "--leader-elect"
            - {{ toJson (print "--log-level=" $values.logLevel) }}
            {{- if and $values.watchNamespaces $values.namespaceArguments }}
            {{- range $key, $each := $values.namespaceArguments }}
            - {{ toJson $each }}
            {{- end }}
            {{- end }}
            {{- range $key, $each := $values.enableArguments }}
            - {{ toJson $each }}
            {{- end }}
            {{- range $key, $each := $values.settingArguments }}
            - {{ toJson $each }}
            {{- end }}
            {{- range $key, $each := $values.labels }}
            - {{ toJson (print "--label=" $key "=" $each) }}
            {{- end }}
            {{- range $key, $each := $values.propagateLabels }}
            - {{ toJson (print "--propagate-label=" $each) }}
            {{- end }}
            {{- if $values.assignedUser }}
            - "--assigned-user"
            {{- end }}
            {{- range $key, $each := $values.childPodsArguments }}
            - {{ toJson $each }}
            {{- end }}
          image: {{ toJson $values.image }}
          imagePullPolicy: {{ toJson $values.imagePullPolicy }}
          lifecycle:
            preStop:
              exec:
                command:
                  - node
                  - "-e"
                  - "setTimeout(process.exit, 5000); (function poll() { net.connect(8081, '127.0.0.1', process.exit).on('error', () => setTimeout(poll, 100)); })();"
          livenessProbe:
            failureThreshold: 3
            httpGet:
              path: /healthz
              port: 8081
              scheme: HTTP
            initialDelaySeconds: 10
            timeoutSeconds: 3
          name: operator
          ports:
            - containerPort: 8080
              name: metrics
            - containerPort: 8081
              name: probes
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /readyz
              port: 8081
              scheme: HTTP
            periodSeconds: 5
            timeoutSeconds: 3
          {{- if or $values.resources.limits $values.resources.requests }}
          resources:
            {{- if $values.resources.limits }}
            limits:
              {{- range $key, $each := $values.resources.limits }}
              {{ toJson $key }}: {{ toJson $each }}
              {{- end }}
            {{- end }}
            {{- if $values.resources.requests }}
            requests:
              {{- range $key, $each := $values.resources.requests }}
              {{ toJson $key }}: {{ toJson $each }}
              {{- end }}
            {{- end }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            privileged: false
            readOnlyRootFilesystem: true
            {{- if not $values.assignedUser }}
            runAsGroup: 65532
            {{- end }}
            runAsNonRoot: true
            {{- if not $values.assignedUser }}
            runAsUser: 65532
            {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- if or $values.env $values.watchesOwnNamespace }}
          env:
            {{- range $key, $each := $values.env }}
            - {{ toJson $each }}
            {{- end }}
            {{- if $values.watchesOwnNamespace }}
            - name: OPERATOR_NAMESPACE
              valueFrom:
                fieldRef:
                  apiVersion: v1
                  fieldPath: metadata.namespace
            {{- end }}
          {{- end }}
          {{- if $values.volumeMounts }}
          volumeMounts:
            {{- range $key, $each := $values.volumeMounts }}
            - {{ toJson $each }}
            {{- end }}
          {{- end }}
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      securityContext:
        fsGroupChangePolicy: Always
        {{- if not $values.assignedUser }}
        runAsGroup: 65532
        {{- end }}
        runAsNonRoot: true
        {{- if not $values.assignedUser }}
        runAsUser: 65532
        {{- end }}
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: tictactoe-operator
      setHostnameAsFQDN: false
      terminationGracePeriodSeconds: 30
      {{- if $values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range $key, $each := $values.topologySpreadConstraints }}
        - {{ toJson $each }}
        {{- end }}
      {{- end }}
      {{- if $values.imagePullSecrets }}
      imagePullSecrets:
        {{- range $key, $each := $values.imagePullSecrets }}
        - {{ toJson $each }}
        {{- end }}
      {{- end }}
      {{- if $values.nodeSelector }}
      nodeSelector:
        {{- range $key, $each := $values.nodeSelector }}
        {{ toJson $key }}: {{ toJson $each }}
        {{- end }}
      {{- end }}
      {{- if $values.tolerations }}
      tolerations:
        {{- range $key, $each := $values.tolerations }}
        - {{ toJson $each }}
        {{- end }}
      {{- end }}
      {{- if $values.affinity }}
      affinity: {{ toJson $values.affinity }}
      {{- end }}
      {{- if $values.priorityClassName }}
      priorityClassName: {{ toJson $values.priorityClassName }}
      {{- end }}
      {{- if $values.volumes }}
      volumes:
        {{- range $key, $each := $values.volumes }}
        - {{ toJson $each }}
        {{- end }}
      {{- end }}
