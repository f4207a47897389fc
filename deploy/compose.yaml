# GYRE_TOKEN=... POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up --build
# With GPU=cuda12 and `--profile gpu`, also set GYRE_QUEUES=dagster to leave solves to the GPU.
name: gyre

x-environment: &environment
  DAGSTER_HOME: /opt/gyre/project/var/cluster
  GYRE_POSTGRES_URL: postgresql+psycopg2://gyre:${POSTGRES_PASSWORD:?}@postgres/gyre
  GYRE_CELERY_BROKER: redis://redis

x-gyre: &gyre
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args: {GPU: "${GPU:-}", OLD_CPU: "${OLD_CPU:-}", REVISION: "${REVISION:-}"}
  environment: *environment
  # Keys for weather services, and consoles' secrets.
  env_file: [{path: secrets.env, required: false}]
  volumes: [project:/opt/gyre/project]
  init: true
  restart: unless-stopped
  healthcheck: {disable: true}
  # The webserver creates Dagster's tables, which two processes must not do at once.
  depends_on:
    webserver: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  service:
    <<: *gyre
    command: [gyre, serve, --refresh-site, --host, 0.0.0.0, --port, "8600"]
    environment: {<<: *environment, GYRE_TOKEN: "${GYRE_TOKEN:?}"}
    ports: ["8600:8600"]
    healthcheck: {disable: false}

  webserver:
    <<: *gyre
    command: [dagster-webserver, --workspace, workspace.yaml, --host, 0.0.0.0, --port, "3000"]
    ports: ["127.0.0.1:3000:3000"]  # it has no login, and can run any stage
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:3000/server_info')"]
      interval: 10s
      start_period: 60s
    depends_on:
      postgres: {condition: service_healthy}

  daemon:
    <<: *gyre
    command: [dagster-daemon, run, --workspace, workspace.yaml]

  worker:
    <<: *gyre
    command: [celery, -A, gyre_assets.engine.cluster, worker, --concurrency, "1", --queues, "${GYRE_QUEUES:-dagster,gpu}"]
    deploy: {replicas: 2}

  gpu-worker:
    <<: *gyre
    profiles: [gpu]
    command: [celery, -A, gyre_assets.engine.cluster, worker, --concurrency, "1", --queues, gpu]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  postgres:
    image: postgres:15
    environment: {POSTGRES_USER: gyre, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?}"}
    volumes: [postgres:/var/lib/postgresql/data]
    restart: unless-stopped
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, gyre], interval: 5s}

  redis:
    image: redis:7
    command: [redis-server, --appendonly, "yes"]
    volumes: [redis:/data]
    restart: unless-stopped
    healthcheck: {test: [CMD, redis-cli, ping], interval: 5s}

volumes: {project: {}, postgres: {}, redis: {}}
