# The addresses are those of compose.yaml. Secrets come from the environment.
kafka: kafka:9092
clickhouse: http://stancestream@clickhouse:8123
model:
  url: http://vllm:8000/v1
  concurrency: 64
log: json
metrics: :9464
bluesky: true
targets:
  - nuclear power
