# docker compose up demo    a simulated estate, on http://127.0.0.1:8081
# docker compose up -d      the daemon and Postgres, on http://127.0.0.1:8080
#
# The daemon needs a .env file; see docs/deploying.md. No variable is marked as required here,
# since that would stop the demo too.
name: zonedrift

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # The daemon may take ten seconds, which is all that the default allows.
  stop_grace_period: 15s

services:
  zonedrift:
    <<: *confined
    build: {context: ., dockerfile: deploy/Dockerfile, target: daemon}
    command: [serve, --config=/etc/zonedrift/zonedrift.toml, "--listen=0.0.0.0:8080"]
    env_file:
      - {path: .env, required: false}
    environment:
      DATABASE_URL: postgres://zonedrift:${POSTGRES_PASSWORD:-}@postgres:5432/zonedrift
    # The folder, since a mounted file would miss an editor's replacing it.
    volumes: ["./config:/etc/zonedrift:ro"]
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      postgres: {condition: service_healthy}
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: zonedrift
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new database listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=zonedrift]
      interval: 5s
      start_period: 30s
    restart: unless-stopped

  demo:
    <<: *confined
    profiles: [demo]
    build: {context: ., dockerfile: deploy/Dockerfile, target: demo}
    command: [demo, "--listen=0.0.0.0:8081", --no-auth]
    tmpfs: [/tmp]
    ports: ["127.0.0.1:8081:8081"]

volumes:
  postgres:
