# One machine's Kafka, Redis and seealso. Kafka and Redis have no passwords, so every port stays on loopback.
# With SEEALSO_SHARE=1 and a SEEALSO_TOKEN, `seealso` becomes the first of three workers.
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
      # Workers need transactions, which by default need three brokers.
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

  seealso: &server
    build: .
    restart: unless-stopped
    command: ["seealso", "serve", "--host", "0.0.0.0", "--port", "8400"]
    ports:
      - "127.0.0.1:8400:8400"
    environment: &environment
      SEEALSO_KAFKA: kafka:19092
      SEEALSO_REDIS: redis://redis:6379/0
      # An empty value counts as unset.
      SEEALSO_TOKEN: ${SEEALSO_TOKEN:-}
      SEEALSO_SIGNING_KEY: ${SEEALSO_SIGNING_KEY:-}
      SEEALSO_GHOST_SECRET: ${SEEALSO_GHOST_SECRET:-}
      SEEALSO_STRAPI_SECRET: ${SEEALSO_STRAPI_SECRET:-}
      SEEALSO_JSON: ${SEEALSO_JSON:-}
      SEEALSO_SHARE: ${SEEALSO_SHARE:-0}
      SEEALSO_TAKE_OVER: ${SEEALSO_TAKE_OVER:-0}
      SEEALSO_TAKE_OVER_FROM: ${SEEALSO_TAKE_OVER_FROM:-}
      SEEALSO_ADVERTISE: http://seealso:8400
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

  worker-2: &worker
    <<: *server
    # The variable that makes `seealso` share also starts these, so they never run beside a server that does not.
    deploy:
      replicas: ${SEEALSO_SHARE:-0}
    ports:
      - "127.0.0.1:8402:8400"
    environment:
      <<: *environment
      SEEALSO_ADVERTISE: http://worker-2:8400
    volumes:
      - worker-2:/data
    depends_on:
      seealso:
        condition: service_healthy

  worker-3:
    <<: *worker
    ports:
      - "127.0.0.1:8403:8400"
    environment:
      <<: *environment
      SEEALSO_ADVERTISE: http://worker-3:8400
    volumes:
      - worker-3:/data

volumes:
  kafka:
  redis:
  seealso:
  worker-2:
  worker-3:
