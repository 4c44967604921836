# A fleet on one machine, with the default packs in Audit. docs/guides/installing.md shows the .env that it needs.
name: gleaner

x-gleaner: &gleaner
  build: .
  # A kubeconfig is readable only by its owner.
  user: ${HOST_USER:-1000:1000}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  restart: unless-stopped
  stop_grace_period: 40s

x-bus: &bus
  HOME: /tmp
  GLEANER_BROKERS: kafka:9092

x-database: &database
  GLEANER_DATABASE_URL: postgres://gleaner@postgres/gleaner
  GLEANER_DATABASE_PASSWORD: &password ${GLEANER_DATABASE_PASSWORD:?set it in .env to the output of openssl rand -hex 24}

x-backup-key: &backup-key
  GLEANER_BACKUP_KEY: ${GLEANER_BACKUP_KEY:?set it in .env to the output of openssl rand -base64 32}

x-kubeconfig: &kubeconfig
  type: bind
  source: ${HOST_KUBECONFIG:?set it in .env to the path of a kubeconfig, or of a folder of them}
  target: /etc/gleaner/kubeconfig
  read_only: true
  bind: { create_host_path: false }

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: 'false'
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ['kafka:/var/lib/kafka/data']

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: gleaner
      POSTGRES_PASSWORD: *password
    volumes: ['postgres:/var/lib/postgresql/data']

  # The services wait for Kafka and Postgres by themselves. `depends_on` makes them stop before those do.
  planner:
    <<: *gleaner
    command: [planner, '--listen=0.0.0.0:7420']
    depends_on: [kafka, postgres]
    ports: ['127.0.0.1:7420:7420']
    environment:
      <<: [*bus, *database]
      GLEANER_SERVER: http://127.0.0.1:7420
      GLEANER_TOKEN: ${GLEANER_TOKEN:?set it in .env to the output of openssl rand -hex 24}

  watcher:
    <<: *gleaner
    command: [watcher, '--listen=0.0.0.0:7421', --kubeconfig=/etc/gleaner/kubeconfig, --all-contexts]
    depends_on: [kafka]
    ports: ['127.0.0.1:7421:7421']
    environment:
      <<: [*bus, *backup-key]
    volumes: [*kubeconfig]

  executor:
    <<: *gleaner
    command: [executor, '--listen=0.0.0.0:7422', --kubeconfig=/etc/gleaner/kubeconfig, --all-contexts]
    depends_on: [kafka, postgres]
    ports: ['127.0.0.1:7422:7422']
    environment:
      <<: [*bus, *database, *backup-key]
    volumes: [*kubeconfig]

volumes:
  kafka:
  postgres:
