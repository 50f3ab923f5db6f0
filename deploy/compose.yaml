# Set CLICKHOUSE_PASSWORD and DASHBOARD_TOKEN, then: docker compose up --build --scale detect=2
name: stancestream

x-stage: &stage
  image: stancestream:local
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  volumes: ["./stancestream.yaml:/etc/stancestream.yaml:ro"]
  environment: &environment
    STANCESTREAM_CONFIG: /etc/stancestream.yaml
    STANCESTREAM_CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?choose a password}
  depends_on: &servers
    kafka: {condition: service_healthy}
    clickhouse: {condition: service_healthy}

services:
  ingest:
    <<: *stage
    command: [ingest]
  detect:
    <<: *stage
    command: [detect]
    depends_on:
      <<: *servers
      vllm: {condition: service_healthy}
  serve:
    <<: *stage
    command: [serve, --listen, ":8377"]
    ports: ["127.0.0.1:8377:8377"]
    environment:
      <<: *environment
      STANCESTREAM_DASHBOARD_TOKEN: ${DASHBOARD_TOKEN:?choose a token of 16 characters or more}

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:9092"]
      start_period: 1m
  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    restart: unless-stopped
    volumes: ["clickhouse:/var/lib/clickhouse"]
    ulimits: {nofile: 262144}
    environment:
      CLICKHOUSE_USER: stancestream
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?choose a password}
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      start_period: 1m
  vllm:
    image: vllm/vllm-openai:v0.11.0
    restart: unless-stopped
    command: [--model, Qwen/Qwen3-4B-Instruct-2507, --max-model-len, "8192"]
    ipc: host
    volumes: ["models:/root/.cache/huggingface"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/health"]
      start_period: 20m

volumes: {kafka: {}, clickhouse: {}, models: {}}
