# One machine's Kafka, Redis and seealso. Kafka and Redis have no passwords, so every port stays on loopback.
name: seealso

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports:
      - "127.0.0.1:9092:9092"
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      # HOST is for producers on this machine, INSIDE for the other containers.
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A topic that a producer made by accident would drop content after a week.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: ["CMD", "/opt/kafka/bin/kafka-topics.sh", "--bootstrap-server", "kafka:19092", "--list"]
      interval: 15s
      timeout: 15s
      retries: 5
      start_period: 60s

  redis:
    image: redis:8
    restart: unless-stopped
    command: ["redis-server", "--appendonly", "yes"]
    ports:
      - "127.0.0.1:6379:6379"
    volumes:
      - redis:/data
    healthcheck:
      test: ["CMD", "redis-cli", "-e", "-p", "6379", "ping"]
      interval: 5s
      timeout: 3s
      retries: 5

  seealso:
    build: .
    restart: unless-stopped
    command: ["seealso", "serve", "--host", "0.0.0.0", "--port", "8400"]
    ports:
      - "127.0.0.1:8400:8400"
    environment:
      SEEALSO_KAFKA: kafka:19092
      SEEALSO_REDIS: redis://redis:6379/0
      SEEALSO_TOKEN: ${SEEALSO_TOKEN:-}
    volumes:
      - seealso:/data
    depends_on:
      kafka:
        condition: service_healthy
      redis:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import httpx; assert httpx.get("http://127.0.0.1:8400/healthz", trust_env=False).json()["ok"]
      interval: 10s
      timeout: 5s
      retries: 3
      start_period: 120s

volumes:
  kafka:
  redis:
  seealso:
