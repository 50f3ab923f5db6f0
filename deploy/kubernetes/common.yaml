apiVersion: apps/v1
kind: Deployment
metadata: {name: every-stage}
spec:
  selector: {matchLabels: {app: stancestream}}
  template:
    metadata:
      labels: {app: stancestream}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      # The Service would add STANCESTREAM_* variables, and an unknown one is an error.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: config, configMap: {name: stancestream}}]
      containers:
        - name: stancestream
          image: stancestream
          env:
            - {name: STANCESTREAM_CONFIG, value: /config/stancestream.yaml}
            - {name: GOMEMLIMIT, value: 800MiB}
          envFrom: [{secretRef: {name: stancestream}}]
          volumeMounts: [{name: config, mountPath: /config}]
          ports: [{name: metrics, containerPort: 9464}]
          startupProbe: {httpGet: {path: /healthz, port: metrics}, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}}
          resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 1Gi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
