# Our three stages. Put your servers' addresses in stancestream.yaml and your image below, then:
#   kubectl create secret generic stancestream --from-literal=STANCESTREAM_CLICKHOUSE_PASSWORD=... --from-literal=STANCESTREAM_DASHBOARD_TOKEN=...
#   kubectl apply -k deploy
resources: [kubernetes/stages.yaml]
patches: [{path: kubernetes/common.yaml, target: {kind: Deployment}}]
configMapGenerator: [{name: stancestream, files: [stancestream.yaml]}]
images: [{name: stancestream, newName: stancestream, newTag: local}]
