# Needs three secrets, in the environment or in a .env file, whose other settings the service gets
# too. See docs/operating.md.
name: inventory

services:
  api:
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 15s
    ports:
      - "${INVENTORY_PUBLISH:-127.0.0.1:8000}:8000"
    env_file:
      - path: .env
        required: false
    environment:
      INVENTORY_ADMIN_KEY: ${INVENTORY_ADMIN_KEY:?make one with openssl rand -hex 24}
      INVENTORY_DATABASE_URL: postgresql://inventory:${POSTGRES_PASSWORD:?}@postgres/inventory
      INVENTORY_REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy

  # Holds nothing that Postgres lacks, so it has no volume and saves nothing.
  redis:
    image: redis:8
    restart: unless-stopped
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?make one with openssl rand -hex 24}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30

  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: inventory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
    volumes:
      - ledger:/var/lib/postgresql
    healthcheck:
      # Over TCP, which stays closed while the image is still setting the database up.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "inventory"]
      interval: 2s
      retries: 30

volumes:
  ledger:
