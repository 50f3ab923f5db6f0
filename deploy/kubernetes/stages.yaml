# A source has one reader, so the old one stops before the new one starts.
apiVersion: apps/v1
kind: Deployment
metadata: {name: stancestream-ingest}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {stage: ingest}}
  template:
    metadata: {labels: {stage: ingest}}
    spec: {containers: [{name: stancestream, args: [ingest]}]}
---
# A worker refuses to join others that have another detector, so a rolling update could never finish.
apiVersion: apps/v1
kind: Deployment
metadata: {name: stancestream-detect}
spec:
  replicas: 2
  strategy: {type: Recreate}
  selector: {matchLabels: {stage: detect}}
  template:
    metadata: {labels: {stage: detect}}
    spec: {containers: [{name: stancestream, args: [detect]}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: stancestream-serve}
spec:
  selector: {matchLabels: {stage: serve}}
  template:
    metadata: {labels: {stage: serve}}
    spec: {containers: [{name: stancestream, args: [serve, --listen, ":8377"]}]}
---
apiVersion: v1
kind: Service
metadata: {name: stancestream}
spec:
  selector: {app: stancestream, stage: serve}
  # The dashboard is most wanted when something is down.
  publishNotReadyAddresses: true
  ports: [{name: dashboard, port: 8377}]
